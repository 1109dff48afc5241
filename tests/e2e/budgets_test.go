package e2e

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	vtranslate "github.com/vtranslate/vtranslate/clients/go"
	"github.com/vtranslate/vtranslate/tests/e2e/harness"
)

const oneAtATime = `
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: web}
spec: {maxUnavailable: 1, selector: {matchLabels: {app: web}}}`

var budgetNamespaces = []string{"blue", "green"}

func (w *world) budgets(t *testing.T) {
	heading("3. Two virtual namespaces each have a Deployment with maxUnavailable: 1, and the host is drained.")
	w.copiedBudgetBlocks(t)

	for _, tn := range w.tenants {
		history := w.host.Record(t, tn.Namespace, pods, budgets)
		for _, namespace := range budgetNamespaces {
			tn.virtual.CreateNamespace(t, namespace)
			tn.virtual.Apply(t, namespace, oneAtATime)
			_, host := w.sidesOf(tn, budgets, namespace, "web")
			host.await(t)
		}
		for _, replicas := range []int{3, 10, 3} {
			for _, namespace := range budgetNamespaces {
				tn.virtual.Apply(t, namespace, deployment(replicas))
			}
			w.drain(t, tn, replicas)
			with("%s at %2d replicas: one eviction allowed in each, the next refused, the pod replaced", tn.Name, replicas)
		}
		for _, namespace := range budgetNamespaces {
			harness.Expect(t, "the most pods that a drain could ever have taken in "+namespace, history.MostUnprotected(namespace), 1)
		}
		with("%s: at no moment of the scaling could a drain have taken two", tn.Name)
	}
}

func (w *world) drain(t *testing.T, tn *tenant, replicas int) {
	for _, namespace := range budgetNamespaces {
		awaitReady(t, tn.virtual, namespace, replicas)
		_, host := w.sidesOf(tn, budgets, namespace, "web")
		w.host.AwaitBudget(t, host.namespace, host.name, func(status policyv1.PodDisruptionBudgetStatus) error {
			return harness.Equal([]int{int(status.ExpectedPods), int(status.CurrentHealthy), int(status.DesiredHealthy), len(status.DisruptedPods)},
				[]int{replicas, replicas, replicas - 1, 0})
		})
	}
	evicted := map[string]string{}
	// No replacement gets ready between the two evictions.
	w.kubelet.WhilePaused(func() {
		for _, namespace := range budgetNamespaces {
			copies := w.copiesOf(t, tn, namespace)
			harness.Check(t, w.host.Evict(t, &copies[0]))
			harness.ExpectBudgetRefusal(t, w.host.Evict(t, &copies[1]))
			_, evicted[namespace], _ = vtranslate.VirtualName(&copies[0])
		}
	})
	for namespace, name := range evicted {
		place{tn.virtual, pods, namespace, name}.awaitGone(t)
		awaitReady(t, tn.virtual, namespace, replicas)
	}
}

// copiedBudgetBlocks writes what vcluster does: the budget as it is, over pods that a Service controls.
func (w *world) copiedBudgetBlocks(t *testing.T) {
	const namespace = "copied-budget"
	owner := w.host.AddTenant(t, vtranslate.Tenant{Namespace: namespace, Name: "copied"})
	w.host.Apply(t, namespace, oneAtATime)
	for i := range 3 {
		_, err := w.host.CoreV1().Pods(namespace).Create(t.Context(), &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{
				Name:            fmt.Sprint("web-", i),
				Labels:          map[string]string{"app": "web"},
				OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(owner, corev1.SchemeGroupVersion.WithKind("Service"))},
			},
			Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Image: "registry.example/app:1"}}},
		}, metav1.CreateOptions{})
		harness.Check(t, err)
	}
	ready := awaitReady(t, w.host, namespace, 3)
	var message string
	harness.Eventually(t, "the disruption controller has given up", func() error {
		budget, err := w.host.PolicyV1().PodDisruptionBudgets(namespace).Get(t.Context(), "web", metav1.GetOptions{})
		harness.Check(t, err)
		allowed := meta.FindStatusCondition(budget.Status.Conditions, policyv1.DisruptionAllowedCondition)
		if allowed == nil {
			return fmt.Errorf("its status is %v", budget.Status)
		}
		message = allowed.Message
		return harness.Equal(allowed.Reason, policyv1.SyncFailedReason)
	})
	harness.ExpectBudgetRefusal(t, w.host.Evict(t, &ready[0]))
	without("a copied budget refuses even the first eviction: %s", message)
}
