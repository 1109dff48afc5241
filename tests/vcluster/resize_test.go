package vcluster

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/vtranslate/vtranslate/tests/e2e/harness"
)

// resize runs as on a host of 1.35, where vcluster resizes a copy through a subresource that no hook sees.
func (w *world) resize(t *testing.T) {
	w.service.SetRules(t, "")
	release := w.withPlugin(t, nil)
	release.HostVersion = "v1.35.0"
	w.vcluster.Start(t, release)
	w.awaitSettled(t)
	namespace := w.newNamespace(t, "resized")
	w.virtual.Apply(t, namespace, `{apiVersion: v1, kind: Pod, metadata: {name: app, labels: {app.kubernetes.io/name: app}},
  spec: {containers: [{name: main, image: app, resources: {requests: {cpu: 100m}}}]}}`)
	before := w.awaitRunning(t, namespace, 1)[0]
	// A kubelet that can resize reports its containers' resources. The harness's drops them when it restores lost conditions.
	reportResources := func() {
		able := []byte(`[{"op": "add", "path": "/status/containerStatuses/0/resources", "value": {}}]`)
		_, err := w.host.CoreV1().Pods(tenant.Namespace).Patch(t.Context(), before.Name, types.JSONPatchType, able, metav1.PatchOptions{}, "status")
		harness.Check(t, err)
	}
	history := w.virtual.Record(t, namespace, podResource)

	more := []byte(`{"spec": {"containers": [{"name": "main", "resources": {"requests": {"cpu": "200m"}}}]}}`)
	harness.Eventually(t, "the tenant may resize", func() error {
		reportResources()
		_, err := w.virtual.CoreV1().Pods(namespace).Patch(t.Context(), "app", types.StrategicMergePatchType, more, metav1.PatchOptions{}, "resize")
		return err
	})
	harness.Eventually(t, "the copy is resized", func() error {
		reportResources()
		return harness.Equal(w.copiesOf(t, namespace)[0].Spec.Containers[0].Resources.Requests.Cpu().String(), "200m")
	})
	w.awaitQuiet(t, "pods")
	harness.Expect(t, "the copy's labels", w.copiesOf(t, namespace)[0].Labels, before.Labels)
	for _, change := range history.Changes() {
		harness.Expect(t, "the tenant's labels", change.Object.GetLabels(), map[string]string{"app.kubernetes.io/name": "app"})
	}
}
