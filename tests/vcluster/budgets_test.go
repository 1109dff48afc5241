package vcluster

import (
	"fmt"
	"math"
	"testing"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/vtranslate/vtranslate/tests/e2e/harness"
)

func deployment(replicas int, spec string) string {
	return fmt.Sprintf(`
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec: {replicas: %d, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {%s %s}}}`, replicas, spec, containers)
}

func budget(limit string) string {
	return `
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: web}
spec: {selector: {matchLabels: {app: web}}, ` + limit + "}"
}

func (w *world) budgets(t *testing.T) {
	w.service.SetRules(t, vclustersLabels)
	w.start(t, nil)
	history := w.host.Record(t, tenant.Namespace,
		corev1.SchemeGroupVersion.WithResource("pods"), policyv1.SchemeGroupVersion.WithResource("poddisruptionbudgets"))
	// A neighbour with the same labels, which vcluster's own selector would count.
	w.newNamespace(t, "neighbour")
	w.virtual.Apply(t, "neighbour", deployment(1, ""))
	w.awaitRunning(t, "neighbour", 1)

	const namespace = "scaled"
	w.newNamespace(t, namespace)
	w.virtual.Apply(t, namespace, budget("maxUnavailable: 1"))
	harness.Expect(t, "maxUnavailable", w.hostBudget(t, namespace).Spec.MaxUnavailable, nil)
	for _, replicas := range []int{3, 8, 3} {
		w.virtual.Apply(t, namespace, deployment(replicas, ""))
		w.drainOne(t, namespace, replicas)
	}
	harness.Expect(t, "the most pods that a drain could ever have taken", history.MostUnprotected(namespace), 1)

	for _, edit := range []struct {
		limit        string
		minAvailable int32
	}{{"minAvailable: 100%", 3}, {"maxUnavailable: 2", 1}, {"minAvailable: 2", 2}} {
		w.virtual.Apply(t, namespace, budget(edit.limit))
		harness.Eventually(t, "the host follows "+edit.limit, func() error {
			return harness.Equal(w.hostBudget(t, namespace).Spec.MinAvailable, new(intstr.FromInt32(edit.minAvailable)))
		})
	}

	w.service.SetRules(t, `
defaults:
  labels: {isolate: []}
  resources: [{group: policy, kind: PodDisruptionBudget, patches: [{path: spec.unhealthyPodEvictionPolicy, set: AlwaysAllow}]}]`)
	harness.Eventually(t, "the host follows the rules", func() error {
		return harness.Equal(w.hostBudget(t, namespace).Spec.UnhealthyPodEvictionPolicy, new(policyv1.AlwaysAllow))
	})

	for _, change := range history.Changes() {
		if spec, _ := change.Object.Object["spec"].(map[string]any); spec["maxUnavailable"] != nil {
			t.Fatalf("vcluster's own spec has reached the host: %v", spec)
		}
	}
}

func (w *world) uncomputable(t *testing.T) {
	const namespace = "uncomputable"
	w.service.SetRules(t, vclustersLabels)
	w.service.SetFlags(t, "--max-request-size", "64Ki")
	defer w.service.SetFlags(t)
	w.start(t, nil)
	w.newNamespace(t, namespace)
	w.virtual.Apply(t, namespace, budget("maxUnavailable: 1"))
	scale := func(replicas int, minAvailable int32) {
		w.virtual.Apply(t, namespace, deployment(replicas, ""))
		w.awaitRunning(t, namespace, replicas)
		harness.Eventually(t, "the host's budget follows", func() error {
			return harness.Equal(w.hostBudget(t, namespace).Spec.MinAvailable, new(intstr.FromInt32(minAvailable)))
		})
	}
	scale(10, 9)
	w.virtual.GiveBulkyOwners(t, namespace)
	w.awaitEvent(t, namespace, "BudgetUncomputable", "TOO_LARGE")
	scale(11, math.MaxInt32)
	scale(3, 2)
}

// drainOne expects the host to allow one eviction and no second, and the tenant to replace the pod.
func (w *world) drainOne(t *testing.T, namespace string, replicas int) {
	t.Helper()
	copies := w.awaitRunning(t, namespace, replicas)
	w.awaitReadyForTenant(t, namespace, replicas)
	w.host.AwaitBudget(t, tenant.Namespace, hostName(namespace, "web"), func(status policyv1.PodDisruptionBudgetStatus) error {
		return harness.Equal([]int{int(status.ExpectedPods), int(status.CurrentHealthy), int(status.DesiredHealthy), len(status.DisruptedPods)},
			[]int{replicas, replicas, replicas - 1, 0})
	})
	// No replacement gets ready between the two evictions.
	w.kubelet.WhilePaused(func() {
		if err := w.host.Evict(t, &copies[0]); err != nil {
			t.Fatalf("the first eviction: %v; the budget is now %v", err, w.hostBudget(t, namespace))
		}
		harness.ExpectBudgetRefusal(t, w.host.Evict(t, &copies[1]))
	})
	w.awaitRunning(t, namespace, replicas)
}

// awaitReadyForTenant lets vcluster catch up: until then it still writes to the pods and the budget on the host.
func (w *world) awaitReadyForTenant(t *testing.T, namespace string, replicas int) {
	t.Helper()
	harness.Eventually(t, "the tenant sees its pods ready", func() error {
		web, err := w.virtual.AppsV1().Deployments(namespace).Get(t.Context(), "web", metav1.GetOptions{})
		if err != nil {
			return err
		}
		return harness.Equal(int(web.Status.ReadyReplicas), replicas)
	})
}

func (w *world) hostBudget(t *testing.T, namespace string) (found *policyv1.PodDisruptionBudget) {
	t.Helper()
	harness.Eventually(t, "the host has the budget", func() (err error) {
		found, err = w.host.PolicyV1().PodDisruptionBudgets(tenant.Namespace).Get(t.Context(), hostName(namespace, "web"), metav1.GetOptions{})
		return err
	})
	return found
}
