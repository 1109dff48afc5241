package vcluster

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/vtranslate/vtranslate/tests/e2e/harness"
)

const (
	manyRules = `
reservedTaints: [dedicated]
defaults:
  annotations: {exclude: [private.example/*], fromHost: [lb.example/*]}
  pods: {images: {"registry.example/*": "mirror.example/*"}, priorityClassName: tenants, runtimeClassName: sandbox}
  resources:
    - kind: Service
      patches: [{path: spec.publishNotReadyAddresses, set: true}]
      refuse: [{name: addresses, paths: [spec.externalIPs], reason: ask for a load balancer}]
    - kind: PersistentVolumeClaim
      patches: [{path: spec.storageClassName, default: slow}]`
	hostClasses = `
{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: tenants}, value: 7}
---
{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: sandbox}, handler: sandbox}`
	ruled = `
apiVersion: v1
kind: Pod
metadata: {name: app, labels: {app.kubernetes.io/name: app}, annotations: {private.example/own: a}}
spec:
  tolerations: [` + otherNodes + `]
  containers:
    - name: main
      image: registry.example/app:1
      env: [{name: NAME, valueFrom: {fieldRef: {fieldPath: "metadata.labels['app.kubernetes.io/name']"}}}]
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: app}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: app, annotations: {nginx.ingress.kubernetes.io/default-backend: app}}
spec: {defaultBackend: {service: {name: app, port: {number: 80}}}}`
)

var (
	podResource     = watched[0]
	serviceResource = watched[1]
	claimResource   = corev1.SchemeGroupVersion.WithResource("persistentvolumeclaims")
	ingressResource = schema.GroupVersionResource{Group: "networking.k8s.io", Version: "v1", Resource: "ingresses"}
)

// rules shows those that no other part does, under isolated labels.
func (w *world) rules(t *testing.T) {
	values := settings{"sync.toHost.ingresses.enabled": true, "plugins.vtranslate.config.failOpen": true}
	w.service.SetRules(t, manyRules)
	w.host.Apply(t, "", hostClasses)
	w.start(t, values)
	w.awaitSettled(t)
	namespace := w.newNamespace(t, "ruled")
	own, copied := side{w.virtual, namespace, "app"}, side{w.host, tenant.Namespace, hostName(namespace, "app")}
	w.virtual.Apply(t, namespace, ruled)
	w.createService(t, namespace, "app", map[string]string{nameKey: "app"})

	created := w.awaitRunning(t, namespace, 1)[0]
	container := created.Spec.Containers[0]
	harness.Expect(t, "the image and the classes", []string{container.Image, created.Spec.PriorityClassName, *created.Spec.RuntimeClassName},
		[]string{"mirror.example/app:1", "tenants", "sandbox"})
	read := container.Env[len(container.Env)-1].ValueFrom.FieldRef.FieldPath
	harness.Expect(t, "the label that it reads", created.Labels[strings.Split(read, "'")[1]], "app")
	harness.Expect(t, "its keys", spellingIn(created.Labels), "isolated")
	w.awaitEvent(t, namespace, "ReservedTaint", "dedicated")
	w.awaitEndpoints(t, namespace, "app", 1)
	copied.await(t, claimResource, "slow", "spec", "storageClassName")
	copied.await(t, ingressResource, copied.name, "metadata", "annotations", "nginx.ingress.kubernetes.io/default-backend")
	err := w.tryService(t, namespace, "greedy", corev1.ServiceSpec{ExternalIPs: []string{"192.0.2.1"}})
	harness.Expect(t, fmt.Sprint(err, " says what to do"), strings.Contains(fmt.Sprint(err), "ask for a load balancer"), true)

	t.Run("edits", func(t *testing.T) {
		own.patch(t, podResource, `{"metadata": {"labels": {"app.kubernetes.io/name": "other"}}}`)
		w.awaitEndpoints(t, namespace, "app", 0)
		own.patch(t, serviceResource, `{"spec": {"selector": {"app.kubernetes.io/name": "other"}}}`)
		w.awaitEndpoints(t, namespace, "app", 1)
		updated := w.tolerateMore(t, namespace, "app")
		harness.Expect(t, "the image", updated.Spec.Containers[0].Image, "mirror.example/app:2")
		harness.Expect(t, "the tolerations", tolerated(updated), nil)
	})

	t.Run("annotations", func(t *testing.T) {
		copied.patch(t, podResource, `{"metadata": {"annotations": {"private.example/host": "b", "lb.example/id": "1"}}}`)
		own.await(t, podResource, "1", "metadata", "annotations", "lb.example/id")
		own.patch(t, podResource, `{"metadata": {"annotations": {"lb.example/id": "forged"}}}`)
		own.await(t, podResource, "1", "metadata", "annotations", "lb.example/id")
	})

	// Each of these edits makes vcluster write just what the host already has.
	t.Run("edits-that-meet-the-rules", func(t *testing.T) {
		w.createService(t, namespace, "plain", nil)
		own, copied := side{w.virtual, namespace, "plain"}, side{w.host, tenant.Namespace, hostName(namespace, "plain")}
		copied.await(t, serviceResource, "", "metadata", "annotations", "vcluster.loft.sh/block-deletion")
		for _, edit := range []string{
			`{"spec": {"publishNotReadyAddresses": true}}`,
			`{"metadata": {"annotations": {"private.example/own": "a"}}}`,
			`{"metadata": {"annotations": null}}`,
		} {
			writes := w.requests(t, "PUT", "services")
			own.patch(t, serviceResource, edit)
			harness.Eventually(t, "vcluster has written "+edit, func() error { return harness.Equal(w.requests(t, "PUT", "services") > writes, true) })
		}
		copied.patch(t, serviceResource, `{"metadata": {"annotations": {"host.example/note": "b"}}}`)
		own.await(t, serviceResource, "b", "metadata", "annotations", "host.example/note")
		harness.Expect(t, "the tenant's annotations", own.get(t, serviceResource).GetAnnotations(), map[string]string{"host.example/note": "b"})
		kept, _, _ := unstructured.NestedBool(own.get(t, serviceResource).Object, "spec", "publishNotReadyAddresses")
		harness.Expect(t, "the tenant's field", kept, true)
	})

	w.vcluster.Stop()
	copied.patch(t, podResource, `{"metadata": {"annotations": {"lb.example/id": "2", "host.example/note": "c"}}}`)
	w.start(t, values)
	t.Run("restart", func(t *testing.T) {
		own.await(t, podResource, "2", "metadata", "annotations", "lb.example/id")
		own.patch(t, podResource, `{"metadata": {"annotations": {"edited": "d"}}}`)
		copied.await(t, podResource, "d", "metadata", "annotations", "edited")
		w.awaitQuiet(t, append(amended, "persistentvolumeclaims", "ingresses")...)

		onHost := copied.get(t, podResource).GetAnnotations()
		harness.Expect(t, "the host's", []string{onHost["private.example/own"], onHost["private.example/host"], onHost["host.example/note"]}, []string{"", "b", "c"})
		harness.Expect(t, "the tenant's", own.get(t, podResource).GetAnnotations(), map[string]string{"private.example/own": "a", "lb.example/id": "2", "edited": "d"})
		for where, wanted := range map[side]bool{own: false, copied: true} {
			patched, _, _ := unstructured.NestedBool(where.get(t, serviceResource).Object, "spec", "publishNotReadyAddresses")
			harness.Expect(t, "the patched field in "+where.namespace, patched, wanted)
		}
	})

	t.Run("outage", func(t *testing.T) {
		w.whileAway(t, func() {
			copied.patch(t, podResource, `{"metadata": {"annotations": {"lb.example/id": "3"}}}`)
			own.await(t, podResource, "3", "metadata", "annotations", "lb.example/id")
			harness.Expect(t, "the tenant's labels", own.get(t, podResource).GetLabels(), map[string]string{nameKey: "other"})
			err := w.tryService(t, namespace, "early", corev1.ServiceSpec{})
			harness.Expect(t, fmt.Sprint(err, " names the outage"), strings.Contains(fmt.Sprint(err), "vtranslate: Unavailable"), true)

			w.virtual.Apply(t, namespace, "{apiVersion: v1, kind: Pod, metadata: {name: late, labels: {"+nameKey+": other}}, spec: {"+containers+"}}")
			late := side{w.host, tenant.Namespace, hostName(namespace, "late")}
			harness.Expect(t, "the keys of a pod that has passed", spellingIn(late.get(t, podResource).GetLabels()), "plain")
		})
		w.awaitEndpoints(t, namespace, "app", 2)
	})
}

// side names objects of several kinds in one cluster.
type side struct {
	cluster         *harness.Cluster
	namespace, name string
}

func (s side) get(t *testing.T, resource schema.GroupVersionResource) (object *unstructured.Unstructured) {
	t.Helper()
	harness.Eventually(t, s.name+" is among the "+resource.Resource, func() (err error) {
		object, err = s.cluster.Dynamic.Resource(resource).Namespace(s.namespace).Get(t.Context(), s.name, metav1.GetOptions{})
		return err
	})
	return object
}

func (s side) await(t *testing.T, resource schema.GroupVersionResource, wanted string, path ...string) {
	t.Helper()
	harness.Eventually(t, fmt.Sprint(s.name, " has ", path), func() error {
		value, _, _ := unstructured.NestedString(s.get(t, resource).Object, path...)
		return harness.Equal(value, wanted)
	})
}

func (s side) patch(t *testing.T, resource schema.GroupVersionResource, patch string) {
	t.Helper()
	_, err := s.cluster.Dynamic.Resource(resource).Namespace(s.namespace).Patch(t.Context(), s.name, types.MergePatchType, []byte(patch), metav1.PatchOptions{})
	harness.Check(t, err)
}
