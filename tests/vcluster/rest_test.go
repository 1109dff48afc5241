package vcluster

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/vtranslate/vtranslate/tests/e2e/harness"
)

// followed is the virtual namespace in which a follower creates a Service.
const followed = "followed"

// expectRest takes something that starts vcluster anew, and after which no copy that there was must have been written.
func (w *world) expectRest(t *testing.T, onHost *harness.History, what string, start func()) {
	t.Helper()
	statusVersion := func() string {
		status, err := w.host.CoreV1().ConfigMaps(tenant.Namespace).Get(t.Context(), statusName, metav1.GetOptions{})
		harness.Check(t, err)
		return status.ResourceVersion
	}
	// The harness applies a Service at each start, so for these only the changes count.
	counted := []string{"pods", "poddisruptionbudgets", "networkpolicies"}
	writes, changes, version := w.awaitQuiet(t, counted...), len(onHost.Changes()), statusVersion()
	start()
	w.vcluster.AwaitLog(t, "The copies follow the rules")
	harness.Expect(t, "the writes after "+what, w.awaitQuiet(t, counted...)-writes, 0)
	harness.Expect(t, "the status after "+what, statusVersion(), version)
	for _, change := range onHost.Changes()[changes:] {
		if namespace := virtualNamespaceOf(change); namespace != "" && namespace != followed {
			t.Fatalf("%s has changed the %s %s", what, change.Object.GetKind(), change.Object.GetName())
		}
	}
}

// followThenLead starts one of two replicas. A machine has no port for the other, which is only the holder of the Lease.
func (w *world) followThenLead(t *testing.T, more settings) {
	leaseHeldBy := func(holder string) {
		w.host.Apply(t, tenant.Namespace, fmt.Sprintf(`{apiVersion: coordination.k8s.io/v1, kind: Lease,
  metadata: {name: vcluster-%s-controller}, spec: {holderIdentity: %q, leaseDurationSeconds: 3600}}`, tenant.Name, holder))
	}
	leaseHeldBy("the-other-replica")
	values := settings{"controlPlane.statefulSet.highAvailability": map[string]any{"replicas": int64(2), "retryPeriod": int64(1)}}
	maps.Copy(values, more)
	w.launch(t, values)

	// A follower's proxy makes a Service's copy, with the keys that the leader has stored.
	namespace := w.newNamespace(t, followed)
	harness.Eventually(t, "the follower serves", func() error {
		_, err := w.vcluster.Proxy.CoreV1().Services(namespace).List(t.Context(), metav1.ListOptions{})
		return err
	})
	w.createService(t, namespace, "web", map[string]string{nameKey: "shop"})
	copied, err := w.host.CoreV1().Services(tenant.Namespace).Get(t.Context(), hostName(namespace, "web"), metav1.GetOptions{})
	harness.Check(t, err)
	harness.Expect(t, "the keys of a follower's Service", spellingIn(copied.Spec.Selector), "isolated")
	harness.Expect(t, "the follower has led", strings.Contains(w.vcluster.Log(), "Acquired leadership"), false)

	leaseHeldBy("")
	w.vcluster.AwaitLog(t, "Acquired leadership")
}
