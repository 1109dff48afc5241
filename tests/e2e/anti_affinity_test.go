package e2e

import (
	"fmt"
	"testing"

	"github.com/vtranslate/vtranslate/clients/go/vtranslatev1"
	"github.com/vtranslate/vtranslate/tests/e2e/harness"
)

func (w *world) antiAffinity(t *testing.T) {
	heading("1. The host runs a StatefulSet with one pod on each node, and each tenant installs the same one.")
	const namespace = "storage"
	w.host.CreateNamespace(t, namespace)
	w.host.Apply(t, namespace, harness.OneOnEachNode(3))
	harness.Expect(t, "the host's own nodes", nodesOf(awaitReady(t, w.host, namespace, 3)), sharedNodes)

	w.service.SetRules(t, "defaults: {labels: {isolate: []}}")
	for _, tn := range w.tenants {
		tn.virtual.CreateNamespace(t, namespace)
		predicted := w.checkScheduling(t, tn, namespace, harness.OneOnEachNode(3))
		harness.Expect(t, "the verdict", predicted.GetVerdict(), vtranslatev1.Verdict_VERDICT_NONE_FIT)
		expectGrade(t, predicted, "cross-tenant-anti-affinity", vtranslatev1.Grade_GRADE_CRITICAL)

		tn.virtual.Apply(t, namespace, harness.OneOnEachNode(3))
		var reason string
		for i := range 3 {
			_, host := w.sidesOf(tn, pods, namespace, fmt.Sprint("etcd-", i))
			reason = awaitUnschedulable(t, host)
		}
		without("%s: 0 of 3 scheduled, as predicted: %s", tn.Name, reason)

		tn.virtual.Apply(t, namespace, harness.OneOnEachNode(0))
		awaitReady(t, tn.virtual, namespace, 0)
		harness.Eventually(t, "the copies are gone", func() error { return harness.Equal(len(w.copiesOf(t, tn, namespace)), 0) })
	}

	w.service.SetRules(t, "")
	for _, tn := range w.tenants {
		predicted := w.checkScheduling(t, tn, namespace, harness.OneOnEachNode(3))
		harness.Expect(t, "the verdict", predicted.GetVerdict(), vtranslatev1.Verdict_VERDICT_ALL_FIT)
		harness.Expect(t, "replicas that fit", predicted.GetReplicasThatFit(), 3)
		expectGrade(t, predicted, "cross-tenant-anti-affinity", vtranslatev1.Grade_GRADE_OK)
		// The tenant's own anti-affinity still holds.
		harness.Expect(t, "replicas that fit of four", w.checkScheduling(t, tn, namespace, harness.OneOnEachNode(4)).GetReplicasThatFit(), 3)

		tn.virtual.Apply(t, namespace, harness.OneOnEachNode(3))
		harness.Expect(t, "the tenant's nodes", nodesOf(awaitReady(t, tn.virtual, namespace, 3)), sharedNodes)
		with("%s: 3 of 3 ready, on %v, as predicted", tn.Name, sharedNodes)
	}
}
