package e2e

import (
	"fmt"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/vtranslate/vtranslate/clients/go/vtranslatev1"
	"github.com/vtranslate/vtranslate/tests/e2e/harness"
)

const toleratesEverything = "tolerations: [{operator: Exists}]"

func (w *world) dedicatedNodes(t *testing.T) {
	heading("5. One tenant has a tainted node of its own, and the other tries to get onto it.")
	w.dedicate(t, w.tenants[0], w.tenants[1])
	w.dedicate(t, w.tenants[1], w.tenants[0])
	w.service.SetRules(t, "")
}

func (w *world) dedicate(t *testing.T, owner, other *tenant) {
	node := "node-of-" + owner.Name
	w.host.AddNode(t, node, map[string]string{"dedicated": owner.Namespace},
		corev1.Taint{Key: "dedicated", Value: owner.Namespace, Effect: corev1.TaintEffectNoSchedule})
	wantsTheNode := "nodeSelector: {dedicated: " + owner.Namespace + "}"
	intruders := map[string][]string{
		"tolerates-everything": {toleratesEverything, wantsTheNode},
		"tolerates-the-taint":  {"tolerations: [{key: dedicated, operator: Exists}]", wantsTheNode},
		"names-the-node":       {toleratesEverything, "nodeName: " + node},
	}
	deploy := func(namespace string) {
		owner.virtual.CreateNamespace(t, namespace)
		owner.virtual.Apply(t, namespace, deployment(3))
		other.virtual.CreateNamespace(t, namespace)
		for name, spec := range intruders {
			other.virtual.Apply(t, namespace, pod(name, spec...))
		}
	}
	allOnTheNode := slices.Repeat([]string{node}, 3)

	before := "before-" + owner.Name
	w.service.SetRules(t, "")
	deploy(before)
	harness.Expect(t, "an owner's pod is on its node", slices.Contains(nodesOf(awaitReady(t, owner.virtual, before, 3)), node), false)
	harness.Expect(t, "the intruders' nodes", nodesOf(awaitReady(t, other.virtual, before, 3)), allOnTheNode)
	without("%s runs on shared nodes, and %s has 3 pods on %s", owner.Name, other.Name, node)
	for name := range intruders {
		virtual, host := w.sidesOf(other, pods, before, name)
		virtual.remove(t)
		host.awaitGone(t)
	}

	after := "after-" + owner.Name
	w.service.SetRules(t, fmt.Sprintf(`
reservedTaints: [dedicated]
tenants:
  - match: {namespace: %s}
    pods:
      nodeSelector: {dedicated: "${tenant.namespace}"}
      tolerations: ["dedicated=${tenant.namespace}:NoSchedule"]`, owner.Namespace))
	deploy(after)
	harness.Expect(t, "the owner's nodes", nodesOf(awaitReady(t, owner.virtual, after, 3)), allOnTheNode)
	expectGrade(t, w.checkScheduling(t, owner, after, deployment(3)), "dedicated-nodes", vtranslatev1.Grade_GRADE_OK)

	owner.virtual.Apply(t, after, pod("strays", "nodeName: "+sharedNodes[0]))
	_, stray := w.sidesOf(owner, pods, after, "strays")
	awaitUnschedulable(t, stray)
	for name := range intruders {
		_, host := w.sidesOf(other, pods, after, name)
		awaitUnschedulable(t, host)
	}
	// Tolerating everything still runs, elsewhere.
	other.virtual.Apply(t, after, pod("easy-going", toleratesEverything))
	virtual, _ := w.sidesOf(other, pods, after, "easy-going")
	virtual.awaitField(t, "Running", "status", "phase")
	for _, pod := range listPods(t, w.host, other.Namespace, "") {
		harness.Expect(t, pod.Name+" is on the node", pod.Spec.NodeName == node, false)
	}
	with("%s runs only on %s; %s never does, tolerating everything or naming it", owner.Name, node, other.Name)

	// Later rules would let these in.
	for name := range intruders {
		place{other.virtual, pods, after, name}.remove(t)
	}
	place{owner.virtual, pods, after, "strays"}.remove(t)
	harness.Eventually(t, "the waiting pods are gone", func() error {
		return harness.Equal(len(w.copiesOf(t, other, after))+len(w.copiesOf(t, owner, after)), 4)
	})
}
