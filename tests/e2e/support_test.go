package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	vtranslate "github.com/vtranslate/vtranslate/clients/go"
	"github.com/vtranslate/vtranslate/clients/go/vtranslatev1"
	"github.com/vtranslate/vtranslate/tests/e2e/harness"
)

const containers = `containers: [{name: main, image: "registry.example/app:1"}]`

var (
	pods        = corev1.SchemeGroupVersion.WithResource("pods")
	services    = corev1.SchemeGroupVersion.WithResource("services")
	secrets     = corev1.SchemeGroupVersion.WithResource("secrets")
	configMaps  = corev1.SchemeGroupVersion.WithResource("configmaps")
	claims      = corev1.SchemeGroupVersion.WithResource("persistentvolumeclaims")
	namespaces  = corev1.SchemeGroupVersion.WithResource("namespaces")
	nodes       = corev1.SchemeGroupVersion.WithResource("nodes")
	deployments = appsv1.SchemeGroupVersion.WithResource("deployments")
	budgets     = policyv1.SchemeGroupVersion.WithResource("poddisruptionbudgets")
)

// pod is the manifest of a Pod with more of a spec, given as flow-style fields.
func pod(name string, spec ...string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: Pod, metadata: {name: %s}, spec: {%s}}", name, strings.Join(append(spec, containers), ", "))
}

// deployment is the manifest of the Deployment web, whose pods have the label app=web.
func deployment(replicas int, spec ...string) string {
	return fmt.Sprintf(`
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: %d
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {%s}`, replicas, strings.Join(append(spec, containers), ", "))
}

// place is where one object is, or would be.
type place struct {
	cluster         *harness.Cluster
	resource        schema.GroupVersionResource
	namespace, name string
}

// sidesOf names a virtual object and its copy. The tests' names are too short to be hashed.
func (w *world) sidesOf(tn *tenant, resource schema.GroupVersionResource, namespace, name string) (virtual, host place) {
	return place{tn.virtual, resource, namespace, name}, place{w.host, resource, tn.Namespace, name + "-x-" + namespace + "-x-" + tn.Name}
}

func (p place) get(t *testing.T) (*unstructured.Unstructured, error) {
	return p.cluster.Dynamic.Resource(p.resource).Namespace(p.namespace).Get(t.Context(), p.name, metav1.GetOptions{})
}

func (p place) await(t *testing.T) (object *unstructured.Unstructured) {
	t.Helper()
	harness.Eventually(t, p.name+" exists", func() (err error) {
		object, err = p.get(t)
		return err
	})
	return object
}

func (p place) awaitField(t *testing.T, want any, path ...string) {
	t.Helper()
	harness.Eventually(t, fmt.Sprintf("%s has %v at %v", p.name, want, path), func() error {
		object, err := p.get(t)
		if err != nil {
			return err
		}
		return harness.Equal(field(object, path...), want)
	})
}

func (p place) awaitGone(t *testing.T) {
	t.Helper()
	harness.Eventually(t, p.name+" is gone", func() error { return harness.Equal(p.absent(t), true) })
}

func (p place) absent(t *testing.T) bool {
	_, err := p.get(t)
	return apierrors.IsNotFound(err)
}

func (p place) patch(t *testing.T, patch string, subresources ...string) {
	t.Helper()
	_, err := p.cluster.Dynamic.Resource(p.resource).Namespace(p.namespace).
		Patch(t.Context(), p.name, types.MergePatchType, []byte(patch), metav1.PatchOptions{}, subresources...)
	harness.Check(t, err)
}

// remove gives no grace, so that the object is gone without a syncer's help.
func (p place) remove(t *testing.T) {
	t.Helper()
	harness.Check(t, p.cluster.Dynamic.Resource(p.resource).Namespace(p.namespace).Delete(t.Context(), p.name, *metav1.NewDeleteOptions(0)))
}

func field(object *unstructured.Unstructured, path ...string) any {
	value, _, _ := unstructured.NestedFieldNoCopy(object.Object, path...)
	return value
}

func listPods(t *testing.T, cluster *harness.Cluster, namespace, selector string) []corev1.Pod {
	t.Helper()
	list, err := cluster.CoreV1().Pods(namespace).List(t.Context(), metav1.ListOptions{LabelSelector: selector})
	harness.Check(t, err)
	return list.Items
}

// copiesOf lists the host pods of one virtual namespace.
func (w *world) copiesOf(t *testing.T, tn *tenant, namespace string) []corev1.Pod {
	t.Helper()
	return listPods(t, w.host, tn.Namespace, "vcluster.loft.sh/namespace="+namespace)
}

// awaitReady waits until a namespace has just so many pods, all ready.
func awaitReady(t *testing.T, cluster *harness.Cluster, namespace string, count int) (found []corev1.Pod) {
	t.Helper()
	harness.Eventually(t, fmt.Sprintf("%s has %d ready pods", namespace, count), func() error {
		found = listPods(t, cluster, namespace, "")
		for _, pod := range found {
			if pod.DeletionTimestamp != nil || pod.Spec.NodeName == "" || condition(&pod, corev1.PodReady).Status != corev1.ConditionTrue {
				return fmt.Errorf("%s is not ready: %v", pod.Name, pod.Status)
			}
		}
		return harness.Equal(len(found), count)
	})
	return found
}

// awaitUnschedulable waits for the scheduler to give up on a host pod, and returns its reason.
func awaitUnschedulable(t *testing.T, host place) (reason string) {
	t.Helper()
	harness.Eventually(t, "the scheduler has refused "+host.name, func() error {
		pod, err := host.cluster.CoreV1().Pods(host.namespace).Get(t.Context(), host.name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		if pod.Spec.NodeName != "" {
			t.Fatalf("%s is on %s", pod.Name, pod.Spec.NodeName)
		}
		scheduled := condition(pod, corev1.PodScheduled)
		reason, _, _ = strings.Cut(scheduled.Message, ". ")
		return harness.Equal(scheduled.Reason, corev1.PodReasonUnschedulable)
	})
	return reason
}

func condition(pod *corev1.Pod, wanted corev1.PodConditionType) corev1.PodCondition {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == wanted {
			return condition
		}
	}
	return corev1.PodCondition{}
}

// nodesOf returns each pod's node, sorted.
func nodesOf(pods []corev1.Pod) []string {
	var names []string
	for _, pod := range pods {
		names = append(names, pod.Spec.NodeName)
	}
	slices.Sort(names)
	return names
}

// checkScheduling asks about a workload against the host as it is now.
func (w *world) checkScheduling(t *testing.T, tn *tenant, namespace, manifest string) *vtranslatev1.CheckSchedulingResponse {
	t.Helper()
	workload := harness.Parse(t, manifest)[0]
	workload.SetNamespace(namespace)
	request := vtranslate.SchedulingRequest{Object: workload, Related: []runtime.Object{place{tn.virtual, namespaces, "", namespace}.await(t)}}
	for _, resource := range []schema.GroupVersionResource{nodes, pods, namespaces} {
		list, err := w.host.Dynamic.Resource(resource).List(t.Context(), metav1.ListOptions{})
		harness.Check(t, err)
		request.Host = append(request.Host, list)
	}
	answer, err := tn.client.CheckScheduling(t.Context(), request)
	harness.Check(t, err)
	return answer
}

func expectGrade(t *testing.T, answer *vtranslatev1.CheckSchedulingResponse, id string, want vtranslatev1.Grade) {
	t.Helper()
	if !slices.ContainsFunc(answer.GetChecks(), func(check *vtranslatev1.Check) bool { return check.GetId() == id && check.GetGrade() == want }) {
		t.Fatalf("%s is not %v in %v", id, want, answer.GetChecks())
	}
}
