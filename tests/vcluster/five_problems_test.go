package vcluster

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/vtranslate/vtranslate/tests/e2e/harness"
)

// problem is shown in a virtual namespace of its name, which it still has when the plugin comes.
type problem struct {
	name          string
	before, after func(t *testing.T, namespace string)
}

// fiveProblems runs stock vcluster, and then adds the plugin. The rules are the built-in ones, but for dedicated nodes.
func (w *world) fiveProblems(t *testing.T) {
	problems := []problem{
		{"anti-affinity", w.theHostsPodsRepel, w.onlyTheTenantsPodsRepel},
		{"annotations", w.theHostsAnnotationIsLost, w.theHostsAnnotationStays},
		{"drained", w.theBudgetBlocksEveryEviction, func(t *testing.T, namespace string) { w.drainOne(t, namespace, 3) }},
		{"spread", w.spreadingPodsAreRefused, w.podsSpread},
		{"dedicated", w.anyoneGetsOntoADedicatedNode, w.nodesAreDedicated},
	}
	w.service.SetRules(t, "")
	for _, problem := range problems {
		w.newNamespace(t, problem.name)
	}
	w.startStock(t, nil)
	for _, problem := range problems {
		t.Run("before/"+problem.name, func(t *testing.T) { problem.before(t, problem.name) })
	}
	w.start(t, nil)
	w.awaitSettled(t)
	for _, problem := range problems {
		t.Run("after/"+problem.name, func(t *testing.T) { problem.after(t, problem.name) })
	}
}

func (w *world) theHostsPodsRepel(t *testing.T, namespace string) {
	w.host.CreateNamespace(t, namespace)
	w.host.Apply(t, namespace, harness.OneOnEachNode(3))
	harness.Eventually(t, "the host has a pod of its own on each node", func() error {
		own, err := w.host.CoreV1().Pods(namespace).List(t.Context(), metav1.ListOptions{})
		harness.Check(t, err)
		return harness.Equal(nodesOf(own.Items), sharedNodes)
	})

	w.virtual.Apply(t, namespace, harness.OneOnEachNode(3))
	for i := range 3 {
		w.awaitUnschedulable(t, namespace, fmt.Sprint("etcd-", i), "existing pods anti-affinity")
	}
	w.virtual.Apply(t, namespace, harness.OneOnEachNode(0))
	w.awaitRunning(t, namespace, 0)
}

func (w *world) onlyTheTenantsPodsRepel(t *testing.T, namespace string) {
	w.virtual.Apply(t, namespace, harness.OneOnEachNode(3))
	harness.Expect(t, "the tenant's nodes", nodesOf(w.awaitRunning(t, namespace, 3)), sharedNodes)
	w.virtual.Apply(t, namespace, harness.OneOnEachNode(4))
	w.awaitUnschedulable(t, namespace, "etcd-3", "pod anti-affinity")

	w.awaitQuiet(t, "pods")
	seen, err := w.virtual.CoreV1().Pods(namespace).List(t.Context(), metav1.ListOptions{LabelSelector: "app.kubernetes.io/name=etcd"})
	harness.Check(t, err)
	harness.Expect(t, "the pods that the tenant finds by its own key", len(seen.Items), 4)
	for _, pod := range seen.Items {
		for key := range pod.Labels {
			harness.Expect(t, key+" is a key of the host's", strings.HasPrefix(key, "vcluster.loft.sh/"), false)
		}
	}
}

const balancersKey = "lb.example/id"

// annotatedByTheHost makes a Service, to whose copy a cloud's controller then adds an annotation.
func (w *world) annotatedByTheHost(t *testing.T, namespace, name string) {
	_, err := w.vcluster.Proxy.CoreV1().Services(namespace).Create(t.Context(), &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: map[string]string{"owner": "ann"}},
		Spec:       corev1.ServiceSpec{Selector: map[string]string{"app": "web"}, Ports: []corev1.ServicePort{{Port: 80}}},
	}, metav1.CreateOptions{})
	harness.Check(t, err)
	w.awaitQuiet(t, "services")
	_, err = w.host.CoreV1().Services(tenant.Namespace).Patch(t.Context(), hostName(namespace, name), types.MergePatchType,
		fmt.Appendf(nil, `{"metadata": {"annotations": {%q: "lb-42"}}}`, balancersKey), metav1.PatchOptions{})
	harness.Check(t, err)
	w.awaitQuiet(t, "services")
}

// replaceAnnotations is an edit as `kubectl replace` makes it. It returns the copy's annotations once they have followed.
func (w *world) replaceAnnotations(t *testing.T, namespace, name, owner string) (onHost map[string]string) {
	_, err := w.vcluster.Proxy.CoreV1().Services(namespace).Patch(t.Context(), name, types.JSONPatchType,
		fmt.Appendf(nil, `[{"op": "replace", "path": "/metadata/annotations", "value": {"owner": %q}}]`, owner), metav1.PatchOptions{})
	harness.Check(t, err)
	harness.Eventually(t, "the host has the tenant's edit", func() error {
		copied, err := w.host.CoreV1().Services(tenant.Namespace).Get(t.Context(), hostName(namespace, name), metav1.GetOptions{})
		harness.Check(t, err)
		onHost = copied.Annotations
		return harness.Equal(onHost["owner"], owner)
	})
	return onHost
}

func (w *world) theHostsAnnotationIsLost(t *testing.T, namespace string) {
	w.annotatedByTheHost(t, namespace, "old")
	harness.Expect(t, "the host's annotation", w.replaceAnnotations(t, namespace, "old", "bob")[balancersKey], "")
}

func (w *world) theHostsAnnotationStays(t *testing.T, namespace string) {
	w.annotatedByTheHost(t, namespace, "new")
	harness.Expect(t, "the host's annotation", w.replaceAnnotations(t, namespace, "new", "bob")[balancersKey], "lb-42")
}

func (w *world) theBudgetBlocksEveryEviction(t *testing.T, namespace string) {
	w.virtual.Apply(t, namespace, deployment(3, "")+"\n---"+budget("maxUnavailable: 1"))
	copies := w.awaitRunning(t, namespace, 3)
	harness.Eventually(t, "the disruption controller has given up", func() error {
		allowed := meta.FindStatusCondition(w.hostBudget(t, namespace).Status.Conditions, policyv1.DisruptionAllowedCondition)
		return harness.Equal(allowed != nil && allowed.Reason == policyv1.SyncFailedReason, true)
	})
	harness.ExpectBudgetRefusal(t, w.host.Evict(t, &copies[0]))
}

// The preference would put every pod on node-1, so an even spread is the constraint's doing.
const spreading = `topologySpreadConstraints: [{maxSkew: 1, topologyKey: topology.kubernetes.io/zone,
  whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}, matchLabelKeys: [pod-template-hash]}],
  affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 100,
  preference: {matchFields: [{key: metadata.name, operator: In, values: [node-1]}]}}]}},`

func (w *world) spreadingPodsAreRefused(t *testing.T, namespace string) {
	w.virtual.Apply(t, namespace, deployment(6, spreading))
	w.awaitSyncError(t, namespace, "matchLabelKeys")
	harness.Expect(t, "the pods on the host", len(w.copiesOf(t, namespace)), 0)
}

func (w *world) podsSpread(t *testing.T, namespace string) {
	harness.Expect(t, "the nodes", nodesOf(w.awaitRunning(t, namespace, 6)), slices.Sorted(slices.Values(slices.Repeat(sharedNodes, 2))))
}

const (
	othersNode = "node-of-team-b"
	intruding  = "tolerations: [{operator: Exists}], nodeSelector: {owner: team-b},"
)

func (w *world) anyoneGetsOntoADedicatedNode(t *testing.T, namespace string) {
	w.host.AddNode(t, othersNode, map[string]string{"owner": "team-b"}, corev1.Taint{Key: "dedicated", Value: "team-b", Effect: corev1.TaintEffectNoSchedule})
	w.virtual.Apply(t, namespace, pod("intruder", intruding))
	harness.Expect(t, "the intruder's node", nodesOf(w.awaitRunning(t, namespace, 1)), []string{othersNode})
	harness.Check(t, w.virtual.CoreV1().Pods(namespace).Delete(t.Context(), "intruder", metav1.DeleteOptions{}))
	w.awaitRunning(t, namespace, 0)
}

func (w *world) nodesAreDedicated(t *testing.T, namespace string) {
	const reserved = "reservedTaints: [dedicated]"
	w.service.SetRules(t, reserved+`
defaults:
  pods:
    nodeSelector: {dedicated: "${tenant.namespace}"}
    tolerations: ["dedicated=${tenant.namespace}:NoSchedule"]`)
	w.virtual.Apply(t, namespace, pod("plain", ""))
	harness.Expect(t, "the node of a tenant that has one", nodesOf(w.awaitRunning(t, namespace, 1)), []string{"dedicated"})

	w.service.SetRules(t, reserved)
	w.virtual.Apply(t, namespace, pod("second-intruder", intruding))
	w.awaitUnschedulable(t, namespace, "second-intruder", "2 node(s) had untolerated taint")
	harness.Check(t, w.host.CoreV1().Nodes().Delete(t.Context(), othersNode, metav1.DeleteOptions{}))
}

func nodesOf(pods []corev1.Pod) (nodes []string) {
	for _, pod := range pods {
		nodes = append(nodes, pod.Spec.NodeName)
	}
	slices.Sort(nodes)
	return nodes
}

// awaitUnschedulable waits until the host's scheduler has turned a pod's copy down, for a reason.
func (w *world) awaitUnschedulable(t *testing.T, namespace, name, reason string) {
	t.Helper()
	harness.Eventually(t, "the scheduler says of "+name+": "+reason, func() error {
		copied, err := w.host.CoreV1().Pods(tenant.Namespace).Get(t.Context(), hostName(namespace, name), metav1.GetOptions{})
		if err != nil {
			return err
		}
		for _, condition := range copied.Status.Conditions {
			if condition.Reason == corev1.PodReasonUnschedulable && strings.Contains(condition.Message, reason) {
				return nil
			}
		}
		return fmt.Errorf("it has the node %q and the conditions %v", copied.Spec.NodeName, copied.Status.Conditions)
	})
}
