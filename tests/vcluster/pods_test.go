package vcluster

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/vtranslate/vtranslate/tests/e2e/harness"
)

const (
	vclustersLabels = "defaults: {labels: {isolate: []}}"
	containers      = `containers: [{name: main, image: "registry.example/app:1"}]`
	dedicatedNodes  = `
reservedTaints: [dedicated]
defaults:
  labels: {isolate: []}
  pods:
    nodeSelector: {dedicated: "${tenant.namespace}"}
    tolerations: ["dedicated=${tenant.namespace}:NoSchedule"]`
	ownNodes   = "dedicated=team-a"
	otherNodes = "{key: dedicated, value: team-b}"
)

func pod(name, spec string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: Pod, metadata: {name: %s}, spec: {%s %s}}", name, spec, containers)
}

func (w *world) placement(t *testing.T) {
	w.service.SetRules(t, dedicatedNodes)
	w.start(t, settings{
		"sync.toHost.pods.enforceTolerations": []any{"dedicated=spare:NoSchedule"},
		"sync.fromHost.nodes.selector.labels": map[string]any{"pool": "blue"},
	})
	const namespace = "placed"
	w.newNamespace(t, namespace)
	w.virtual.Apply(t, namespace, "{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: patient}, value: 1, preemptionPolicy: Never}")
	harness.Eventually(t, "admission knows the class", func() error {
		_, err := w.virtual.CoreV1().Pods(namespace).Create(t.Context(), &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Name: "probe"},
			Spec:       corev1.PodSpec{PriorityClassName: "patient", Containers: []corev1.Container{{Name: "main", Image: "app"}}},
		}, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		return err
	})
	w.virtual.Apply(t, namespace, pod("app", `
  priorityClassName: patient,
  nodeSelector: {dedicated: team-b},
  tolerations: [`+otherNodes+`, {key: gpu, operator: Exists}],
  dnsConfig: {options: [{name: edns0}, {name: ndots, value: "2"}]},
  affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname,
    labelSelector: {matchLabels: {app: db}}, namespaces: [other], namespaceSelector: {matchLabels: {tier: data}}}]}},`))

	created := w.awaitRunning(t, namespace, 1)[0]
	harness.Expect(t, "the node", created.Spec.NodeName, "dedicated")
	harness.Expect(t, "the node selector", created.Spec.NodeSelector, map[string]string{"dedicated": tenant.Namespace, "pool": "blue"})
	harness.Expect(t, "the tolerations", tolerated(&created), []string{"dedicated=spare", ownNodes, "gpu="})
	harness.Expect(t, "the DNS options", created.Spec.DNSConfig.Options, []corev1.PodDNSConfigOption{{Name: "edns0"}, {Name: "ndots", Value: new("2")}})
	harness.Expect(t, "the name servers", created.Spec.DNSConfig.Nameservers, []string{w.dnsAddress(t)})
	harness.Expect(t, "the preemption policy", *created.Spec.PreemptionPolicy, corev1.PreemptLowerPriority)
	harness.Expect(t, "the terms of a union", len(created.Spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution), 2)

	t.Run("update", func(t *testing.T) {
		updated := w.tolerateMore(t, namespace, "app", `{"key": "spot", "operator": "Exists"}`, `{"operator": "Exists"}`)
		harness.Expect(t, "the tolerations", tolerated(updated), []string{"dedicated=spare", ownNodes, "gpu=", "spot="})
		harness.Expect(t, "the wildcard is narrowed", slices.Contains(updated.Spec.Tolerations,
			corev1.Toleration{Key: corev1.TaintNodeDiskPressure, Operator: corev1.TolerationOpExists}), true)
	})

	t.Run("node-name", func(t *testing.T) {
		w.virtual.Apply(t, namespace, pod("pinned", "nodeName: node-1,"))
		w.awaitSyncError(t, namespace, "ask for the node with node affinity")
		harness.Expect(t, "the pods on the host", len(w.copiesOf(t, namespace)), 1)
		kept, err := w.virtual.CoreV1().Pods(namespace).Get(t.Context(), "pinned", metav1.GetOptions{})
		harness.Check(t, err)
		harness.Expect(t, "the tenant's pod's deletion", kept.DeletionTimestamp, nil)
	})

	t.Run("credentials", func(t *testing.T) {
		secrets := []string{w.host.Config.BearerToken, w.virtual.Config.BearerToken}
		for key, token := range created.Annotations {
			if strings.HasPrefix(key, "vcluster.loft.sh/token-") {
				secrets = append(secrets, token)
			}
		}
		harness.Expect(t, "the tokens to look for", len(secrets), 3)
		harness.Expect(t, "the service was sent the pod", w.sent.contains("edns0"), true)
		harness.Expect(t, "the service was sent a token", slices.ContainsFunc(secrets, w.sent.contains), false)
	})
}

func (w *world) outage(t *testing.T) {
	w.service.SetRules(t, dedicatedNodes)
	w.start(t, nil)
	const namespace = "outage"
	w.newNamespace(t, namespace)
	w.virtual.Apply(t, namespace, pod("old", "tolerations: ["+otherNodes+"],"))
	w.awaitRunning(t, namespace, 1)
	w.awaitSettled(t)

	w.whileAway(t, func() {
		updated := w.tolerateMore(t, namespace, "old", `{"key": "spot", "operator": "Exists"}`)
		harness.Expect(t, "the tolerations", tolerated(updated), []string{ownNodes})
		// vcluster must be able to start, too.
		w.start(t, nil)
		w.createService(t, namespace, "unruled", nil)
		w.virtual.Apply(t, namespace, pod("new", ""))
		w.awaitSyncError(t, namespace, "vtranslate: Unavailable")
		harness.Expect(t, "the pods on the host", len(w.copiesOf(t, namespace)), 1)
	})
	for _, pod := range w.awaitRunning(t, namespace, 2) {
		harness.Expect(t, "the node of "+pod.Name, pod.Spec.NodeName, "dedicated")
	}
}

func (w *world) failOpen(t *testing.T) {
	w.service.SetRules(t, dedicatedNodes)
	w.start(t, settings{"plugins.vtranslate.config.failOpen": true})
	const namespace = "fail-open"
	w.newNamespace(t, namespace)
	w.whileAway(t, func() {
		w.virtual.Apply(t, namespace, pod("unruled", "tolerations: ["+otherNodes+"],")+"\n---"+budget("maxUnavailable: 1"))
		passed := w.awaitRunning(t, namespace, 1)[0]
		harness.Expect(t, "the tolerations", tolerated(&passed), []string{"dedicated=team-b"})
		harness.Expect(t, "the node selector", passed.Spec.NodeSelector, nil)
		// Only pods pass.
		w.awaitSyncError(t, namespace, "vtranslate: Unavailable")
	})
	harness.Expect(t, "maxUnavailable", w.hostBudget(t, namespace).Spec.MaxUnavailable, nil)
}

func (w *world) whileAway(t *testing.T, run func()) {
	w.service.Kill()
	defer w.service.Restart(t)
	run()
}

// tolerateMore adds tolerations to a virtual pod, and returns its copy once vcluster has written that update.
func (w *world) tolerateMore(t *testing.T, namespace, name string, tolerations ...string) (host *corev1.Pod) {
	t.Helper()
	steps := []string{`{"op": "replace", "path": "/spec/containers/0/image", "value": "registry.example/app:2"}`}
	for _, toleration := range tolerations {
		steps = append(steps, `{"op": "add", "path": "/spec/tolerations/-", "value": `+toleration+"}")
	}
	patch := "[" + strings.Join(steps, ", ") + "]"
	_, err := w.virtual.CoreV1().Pods(namespace).Patch(t.Context(), name, types.JSONPatchType, []byte(patch), metav1.PatchOptions{})
	harness.Check(t, err)
	harness.Eventually(t, "the host has the update", func() error {
		host, err = w.host.CoreV1().Pods(tenant.Namespace).Get(t.Context(), hostName(namespace, name), metav1.GetOptions{})
		harness.Check(t, err)
		return harness.Equal(path.Base(host.Spec.Containers[0].Image), "app:2")
	})
	return host
}

// tolerated lists a pod's tolerations as key=value, sorted, without those of node conditions.
func tolerated(pod *corev1.Pod) (pairs []string) {
	for _, toleration := range pod.Spec.Tolerations {
		if !strings.HasPrefix(toleration.Key, "node.kubernetes.io/") {
			pairs = append(pairs, toleration.Key+"="+toleration.Value)
		}
	}
	slices.Sort(pairs)
	return pairs
}

func (w *world) dnsAddress(t *testing.T) string {
	service, err := w.host.CoreV1().Services(tenant.Namespace).Get(t.Context(), hostName("kube-system", "kube-dns"), metav1.GetOptions{})
	harness.Check(t, err)
	return service.Spec.ClusterIP
}
