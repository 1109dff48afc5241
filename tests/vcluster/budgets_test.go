package vcluster

import (
	"fmt"
	"math"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/vtranslate/vtranslate/tests/e2e/harness"
)

// The preference would put every pod on node-1, so an even spread is the constraint's doing.
const spreading = `topologySpreadConstraints: [{maxSkew: 1, topologyKey: topology.kubernetes.io/zone,
  whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}, matchLabelKeys: [pod-template-hash]}],
  affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 100,
  preference: {matchFields: [{key: metadata.name, operator: In, values: [node-1]}]}}]}},`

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

// beforeAndAfter adds the plugin to a vcluster that already has a budget and a spreading Deployment.
func (w *world) beforeAndAfter(t *testing.T) {
	w.service.SetRules(t, manualsRules(t))
	w.virtual.CreateNamespace(t, "drained")
	w.virtual.CreateNamespace(t, "spread")
	w.virtual.Apply(t, "drained", deployment(3, "")+"\n---"+budget("maxUnavailable: 1"))
	w.virtual.Apply(t, "spread", deployment(6, spreading))

	alone := w.launch(t, t.TempDir(), nil)
	awaitLog(t, alone, syncerLeads)
	copies := w.awaitRunning(t, "drained", 3)
	harness.Eventually(t, "the disruption controller has given up", func() error {
		allowed := meta.FindStatusCondition(w.hostBudget(t, "drained").Status.Conditions, policyv1.DisruptionAllowedCondition)
		return harness.Equal(allowed != nil && allowed.Reason == policyv1.SyncFailedReason, true)
	})
	harness.ExpectBudgetRefusal(t, w.host.Evict(t, &copies[0]))
	w.awaitSyncError(t, "spread", "matchLabelKeys")
	harness.Expect(t, "the spreading pods on the host", len(w.copiesOf(t, "spread")), 0)
	alone.Kill()

	w.start(t, nil)
	w.drainOne(t, "drained", 3)
	var nodes []string
	for _, pod := range w.awaitRunning(t, "spread", 6) {
		nodes = append(nodes, pod.Spec.NodeName)
	}
	harness.Expect(t, "their nodes", slices.Sorted(slices.Values(nodes)), slices.Sorted(slices.Values(slices.Repeat(sharedNodes, 2))))
}

func (w *world) budgets(t *testing.T) {
	w.service.SetRules(t, manualsRules(t))
	w.start(t, nil)
	history := w.host.Record(t, tenant.Namespace,
		corev1.SchemeGroupVersion.WithResource("pods"), policyv1.SchemeGroupVersion.WithResource("poddisruptionbudgets"))
	// A neighbour with the same labels, which vcluster's own selector would count.
	w.virtual.CreateNamespace(t, "neighbour")
	w.virtual.Apply(t, "neighbour", deployment(1, ""))
	w.awaitRunning(t, "neighbour", 1)

	const namespace = "scaled"
	w.virtual.CreateNamespace(t, namespace)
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
	w.service.SetRules(t, manualsRules(t))
	w.service.SetFlags(t, "--max-request-size", "64Ki")
	defer w.service.SetFlags(t)
	w.start(t, nil)
	w.virtual.CreateNamespace(t, namespace)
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
