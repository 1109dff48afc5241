package harness

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"

	vtranslate "github.com/vtranslate/vtranslate/clients/go"
)

// AwaitBudget waits until the disruption controller has counted a budget as it now is, with the wanted result.
func (c *Cluster) AwaitBudget(t testing.TB, namespace, name string, wanted func(policyv1.PodDisruptionBudgetStatus) error) {
	t.Helper()
	Eventually(t, "the disruption controller has counted "+name, func() error {
		budget, err := c.PolicyV1().PodDisruptionBudgets(namespace).Get(t.Context(), name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		if budget.Status.ObservedGeneration != budget.Generation {
			return fmt.Errorf("generation %d is not yet observed", budget.Generation)
		}
		return wanted(budget.Status)
	})
}

// ExpectBudgetRefusal ends the test unless a budget has refused an eviction.
func ExpectBudgetRefusal(t testing.TB, err error) {
	t.Helper()
	if !apierrors.HasStatusCause(err, policyv1.DisruptionBudgetCause) {
		t.Fatalf("the budget did not refuse the eviction: %v", err)
	}
}

// GiveBulkyOwners gives each pod of a namespace an owner of its own, with so long a name that those of three pods fit
// into a call of 64 KiB, and those of ten do not. The garbage collector does not know the kind, and leaves them be.
func (c *Cluster) GiveBulkyOwners(t testing.TB, namespace string) {
	t.Helper()
	pods, err := c.CoreV1().Pods(namespace).List(t.Context(), metav1.ListOptions{})
	Check(t, err)
	for _, pod := range pods.Items {
		patch := fmt.Appendf(nil, `{"metadata": {"ownerReferences": [{"apiVersion": "example.com/v1", "kind": "Bulk", "name": %q, "uid": %q}]}}`,
			strings.Repeat("x", 8<<10), "owner-of-"+pod.Name)
		_, err := c.CoreV1().Pods(namespace).Patch(t.Context(), pod.Name, types.StrategicMergePatchType, patch, metav1.PatchOptions{})
		Check(t, err)
	}
}

// MostUnprotected replays the host's pods and the one budget of a virtual namespace, and returns the widest gap
// that there ever was between the pods that were not terminating and minAvailable.
func (h *History) MostUnprotected(namespace string) int64 {
	var minAvailable, most int64
	var running []types.UID
	for _, change := range h.Changes() {
		object := change.Object
		if of, _, _ := vtranslate.VirtualName(object); of != namespace {
			continue
		}
		if object.GetKind() == "PodDisruptionBudget" {
			minAvailable, _, _ = unstructured.NestedInt64(object.Object, "spec", "minAvailable")
		} else {
			running = slices.DeleteFunc(running, func(uid types.UID) bool { return uid == object.GetUID() })
			if change.Type != watch.Deleted && object.GetDeletionTimestamp() == nil {
				running = append(running, object.GetUID())
			}
		}
		most = max(most, int64(len(running))-minAvailable)
	}
	return most
}
