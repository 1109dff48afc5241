package lifecycle

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/vtranslate/vtranslate/tests/e2e/harness"
)

const (
	namespace  = "library"
	deployment = "catalog"
	services   = 20
	// objectName is the annotation in which a copy names its virtual object.
	objectName = "vcluster.loft.sh/object-name"
)

// What the typical pod names.
var (
	configMaps = []string{"catalog-defaults", "catalog-settings", "catalog-settings-0"}
	secrets    = []string{"catalog-credentials", "catalog-tls-1"}
)

// createWorkload makes a Deployment of the typical pod with no replicas, and all that stands around it.
func createWorkload(t testing.TB, virtual *harness.Cluster) {
	virtual.CreateNamespace(t, namespace)
	data := map[string]string{}
	for i := range 12 {
		data[fmt.Sprint("key-", i)] = strings.Repeat("v", 64)
	}
	ctx, create := t.Context(), metav1.CreateOptions{}
	check := func(_ any, err error) { harness.Check(t, err) }
	for _, name := range configMaps {
		check(virtual.CoreV1().ConfigMaps(namespace).Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name}, Data: data}, create))
	}
	for _, name := range secrets {
		check(virtual.CoreV1().Secrets(namespace).Create(ctx, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: name}, StringData: data}, create))
	}
	for i := range services {
		// A Service takes over its copy's address. These are below the range that the host allocates from, so none is in the way.
		virtual.Apply(t, namespace, fmt.Sprintf(`{apiVersion: v1, kind: Service, metadata: {name: service-%[1]d},
  spec: {clusterIP: 10.96.0.%[2]d, selector: {app: service-%[1]d}, ports: [{name: http, port: 80}]}}`, i, 100+i))
	}

	template := typicalTemplate(t)
	selector, name := &metav1.LabelSelector{MatchLabels: template.Labels}, metav1.ObjectMeta{Name: deployment}
	check(virtual.AppsV1().Deployments(namespace).Create(ctx, &appsv1.Deployment{
		ObjectMeta: name,
		Spec:       appsv1.DeploymentSpec{Replicas: new(int32(0)), Selector: selector, Template: template},
	}, create))
	check(virtual.PolicyV1().PodDisruptionBudgets(namespace).Create(ctx, &policyv1.PodDisruptionBudget{
		ObjectMeta: name,
		Spec:       policyv1.PodDisruptionBudgetSpec{Selector: selector, MaxUnavailable: new(intstr.FromInt32(1))},
	}, create))
}

// typicalTemplate is the benchmarks' typical pod, less what the control plane adds to each pod again.
func typicalTemplate(t testing.TB) corev1.PodTemplateSpec {
	text, err := os.ReadFile(harness.Path("benches/data/pod-typical.json"))
	harness.Check(t, err)
	var pod corev1.Pod
	harness.Check(t, json.Unmarshal(text, &pod))

	const tokenVolume = "kube-api-access-"
	delete(pod.Labels, appsv1.DefaultDeploymentUniqueLabelKey)
	pod.Spec.Volumes = slices.DeleteFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return strings.HasPrefix(v.Name, tokenVolume) })
	for i := range pod.Spec.Containers {
		mounts := &pod.Spec.Containers[i].VolumeMounts
		*mounts = slices.DeleteFunc(*mounts, func(m corev1.VolumeMount) bool { return strings.HasPrefix(m.Name, tokenVolume) })
	}
	return corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: pod.Labels, Annotations: pod.Annotations}, Spec: pod.Spec}
}

func scale(t testing.TB, virtual *harness.Cluster, replicas int) {
	patch := fmt.Appendf(nil, `{"spec": {"replicas": %d}}`, replicas)
	_, err := virtual.AppsV1().Deployments(namespace).Patch(t.Context(), deployment, types.MergePatchType, patch, metav1.PatchOptions{})
	harness.Check(t, err)
}

// awaitSurroundings waits for the copies that need no pod.
func awaitSurroundings(t testing.TB, host *harness.Cluster) {
	names := make([]string, services)
	for i := range names {
		names[i] = fmt.Sprint("service-", i)
	}
	awaitCopies(t, host, corev1.SchemeGroupVersion.WithResource("services"), names...)
	awaitCopies(t, host, policyv1.SchemeGroupVersion.WithResource("poddisruptionbudgets"), deployment)
}

// awaitReferences waits for the copies without which no real kubelet would start the pod.
func awaitReferences(t testing.TB, host *harness.Cluster) {
	awaitCopies(t, host, corev1.SchemeGroupVersion.WithResource("configmaps"), append(slices.Clone(configMaps), "kube-root-ca.crt")...)
	awaitCopies(t, host, corev1.SchemeGroupVersion.WithResource("secrets"), secrets...)
}

func awaitCopies(t testing.TB, host *harness.Cluster, resource schema.GroupVersionResource, names ...string) {
	harness.Eventually(t, "the host has the "+resource.Resource, func() error {
		copies, err := host.Dynamic.Resource(resource).Namespace(tenant.Namespace).List(t.Context(), metav1.ListOptions{})
		if err != nil {
			return err
		}
		missing := sets.New(names...)
		for _, object := range copies.Items {
			missing.Delete(object.GetAnnotations()[objectName])
		}
		if missing.Len() > 0 {
			return fmt.Errorf("it lacks %v", sets.List(missing))
		}
		return nil
	})
}
