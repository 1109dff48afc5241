package e2e

import (
	"fmt"
	"testing"

	"github.com/vtranslate/vtranslate/clients/go/vtranslatev1"
	"github.com/vtranslate/vtranslate/tests/e2e/harness"
)

// oneOnEachNode is what a chart installs, on the host and in each tenant alike.
func oneOnEachNode(replicas int) string {
	return fmt.Sprintf(`
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: etcd}
spec:
  replicas: %d
  podManagementPolicy: Parallel
  selector: {matchLabels: {app.kubernetes.io/name: etcd}}
  template:
    metadata: {labels: {app.kubernetes.io/name: etcd}}
    spec:
      %s
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              namespaceSelector: {}
              labelSelector: {matchLabels: {app.kubernetes.io/name: etcd}}`, replicas, containers)
}

func (w *world) antiAffinity(t *testing.T) {
	heading("1. The host runs a StatefulSet with one pod on each node, and each tenant installs the same one.")
	const namespace = "storage"
	w.host.CreateNamespace(t, namespace)
	w.host.Apply(t, namespace, oneOnEachNode(3))
	harness.Expect(t, "the host's own nodes", nodesOf(awaitReady(t, w.host, namespace, 3)), sharedNodes)

	w.service.SetRules(t, "defaults: {labels: {isolate: []}}")
	for _, tn := range w.tenants {
		tn.virtual.CreateNamespace(t, namespace)
		predicted := w.checkScheduling(t, tn, namespace, oneOnEachNode(3))
		harness.Expect(t, "the verdict", predicted.GetVerdict(), vtranslatev1.Verdict_VERDICT_NONE_FIT)
		expectGrade(t, predicted, "cross-tenant-anti-affinity", vtranslatev1.Grade_GRADE_CRITICAL)

		tn.virtual.Apply(t, namespace, oneOnEachNode(3))
		var reason string
		for i := range 3 {
			_, host := w.sidesOf(tn, pods, namespace, fmt.Sprint("etcd-", i))
			reason = awaitUnschedulable(t, host)
		}
		without("%s: 0 of 3 scheduled, as predicted: %s", tn.Name, reason)

		tn.virtual.Apply(t, namespace, oneOnEachNode(0))
		awaitReady(t, tn.virtual, namespace, 0)
		harness.Eventually(t, "the copies are gone", func() error { return harness.Equal(len(w.copiesOf(t, tn, namespace)), 0) })
	}

	w.service.SetRules(t, "")
	for _, tn := range w.tenants {
		predicted := w.checkScheduling(t, tn, namespace, oneOnEachNode(3))
		harness.Expect(t, "the verdict", predicted.GetVerdict(), vtranslatev1.Verdict_VERDICT_ALL_FIT)
		harness.Expect(t, "replicas that fit", predicted.GetReplicasThatFit(), 3)
		expectGrade(t, predicted, "cross-tenant-anti-affinity", vtranslatev1.Grade_GRADE_OK)
		// The tenant's own anti-affinity still holds.
		harness.Expect(t, "replicas that fit of four", w.checkScheduling(t, tn, namespace, oneOnEachNode(4)).GetReplicasThatFit(), 3)

		tn.virtual.Apply(t, namespace, oneOnEachNode(3))
		harness.Expect(t, "the tenant's nodes", nodesOf(awaitReady(t, tn.virtual, namespace, 3)), sharedNodes)
		with("%s: 3 of 3 ready, on %v, as predicted", tn.Name, sharedNodes)
	}
}
