package e2e

import (
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/vtranslate/vtranslate/clients/go/vtranslatev1"
	"github.com/vtranslate/vtranslate/tests/e2e/harness"
)

// The preference would put every pod on node-1, so an even spread is the constraint's doing.
var spreading = deployment(6,
	`topologySpreadConstraints: [{maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule, `+
		`labelSelector: {matchLabels: {app: web}}, matchLabelKeys: [pod-template-hash]}]`,
	`affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 100, `+
		`preference: {matchFields: [{key: metadata.name, operator: In, values: [node-1]}]}}]}}`)

func (w *world) spread(t *testing.T) {
	heading("4. A Deployment spreads over zones with matchLabelKeys.")
	const namespace = "spread"
	for _, tn := range w.tenants {
		tn.virtual.CreateNamespace(t, namespace)
		tn.virtual.Apply(t, namespace, spreading)
	}
	w.copiedConstraintIsRefused(t, w.tenants[0], namespace)

	twoOnEach := slices.Sorted(slices.Values(slices.Repeat(sharedNodes, 2)))
	for _, tn := range w.tenants {
		harness.Expect(t, "the nodes", nodesOf(awaitReady(t, tn.virtual, namespace, 6)), twoOnEach)
		answer := w.checkScheduling(t, tn, namespace, spreading)
		harness.Expect(t, "the verdict", answer.GetVerdict(), vtranslatev1.Verdict_VERDICT_ALL_FIT)
		expectGrade(t, answer, "pod-topology-spread-constraints", vtranslatev1.Grade_GRADE_OK)
		expectGrade(t, answer, "deployment-has-host-podantiaffinity", vtranslatev1.Grade_GRADE_OK)
		with("%s: the host accepts all 6, two land in each zone, and the check passes", tn.Name)
	}
}

// copiedConstraintIsRefused sends the host a constraint as the virtual API server stored it.
func (w *world) copiedConstraintIsRefused(t *testing.T, tn *tenant, namespace string) {
	var stored []corev1.Pod
	harness.Eventually(t, "the Deployment has its pods", func() error {
		stored = listPods(t, tn.virtual, namespace, "")
		return harness.Equal(len(stored), 6)
	})
	w.host.CreateNamespace(t, "copied-spread")
	_, err := w.host.CoreV1().Pods("copied-spread").Create(t.Context(), &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: "web", Labels: stored[0].Labels},
		Spec: corev1.PodSpec{
			Containers:                []corev1.Container{{Name: "main", Image: "registry.example/app:1"}},
			TopologySpreadConstraints: stored[0].Spec.TopologySpreadConstraints,
		},
	}, metav1.CreateOptions{})
	if !apierrors.IsInvalid(err) || !strings.Contains(err.Error(), "matchLabelKeys") {
		t.Fatalf("the host answered %v", err)
	}
	without("the host refuses a copied pod: %v", err)
}
