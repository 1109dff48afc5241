package harness

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	vtranslate "github.com/vtranslate/vtranslate/clients/go"
)

// AddNode creates a ready Node with room to spare.
func (c *Cluster) AddNode(t testing.TB, name string, nodeLabels map[string]string, taints ...corev1.Taint) {
	t.Helper()
	room := corev1.ResourceList{"cpu": resource.MustParse("64"), "memory": resource.MustParse("256Gi"), "pods": resource.MustParse("250")}
	_, err := c.CoreV1().Nodes().Create(t.Context(), &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels.Merge(nodeLabels, labels.Set{corev1.LabelHostname: name})},
		Spec:       corev1.NodeSpec{Taints: taints},
		Status: corev1.NodeStatus{
			Capacity:    room,
			Allocatable: room,
			Conditions:  []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
		},
	}, metav1.CreateOptions{})
	Check(t, err)
}

// AddTenant creates what vcluster's chart does: the namespace, the workloads' ServiceAccount, and the API Service,
// which owns all copies and which it returns.
func (c *Cluster) AddTenant(t testing.TB, tenant vtranslate.Tenant) *corev1.Service {
	t.Helper()
	c.CreateNamespace(t, tenant.Namespace)
	c.Apply(t, tenant.Namespace, fmt.Sprintf(`
{apiVersion: v1, kind: ServiceAccount, metadata: {name: vc-workload-%[1]s}}
---
{apiVersion: v1, kind: Service, metadata: {name: %[1]s}, spec: {ports: [{name: https, port: 443}]}}`, tenant.Name))
	service, err := c.CoreV1().Services(tenant.Namespace).Get(t.Context(), tenant.Name, metav1.GetOptions{})
	Check(t, err)
	return service
}

// Evict asks the eviction API once, as a drain does. A budget's refusal is apierrors.IsTooManyRequests.
func (c *Cluster) Evict(t testing.TB, pod *corev1.Pod) error {
	return c.CoreV1().RESTClient().Post().MaxRetries(0).
		Namespace(pod.Namespace).Resource("pods").Name(pod.Name).SubResource("eviction").
		Body(&policyv1.Eviction{
			TypeMeta:   metav1.TypeMeta{APIVersion: "policy/v1", Kind: "Eviction"},
			ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name},
		}).
		Do(t.Context()).Error()
}
