package e2e

import (
	"context"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/uuid"

	vtranslate "github.com/vtranslate/vtranslate/clients/go"
	"github.com/vtranslate/vtranslate/clients/go/vtranslatev1"
	"github.com/vtranslate/vtranslate/tests/e2e/harness"
)

var budgetPods = flag.Int("budget-pods", 1000, "the pods under TestALargeBudget's budget; its namespace has five times as many")

const (
	// The covered pods alone are padded to this, which is past what one call may hold.
	wholePodBytes  = 36 << 20
	maxUnavailable = 3
)

func TestALargeBudget(t *testing.T) {
	const namespace = "large"
	clusters := harness.StartClusters(t, []string{"controllers=disruption,serviceaccount"}, []string{"controllers=serviceaccount"})
	w := &world{host: clusters[0], service: harness.StartService(t, "")}
	w.addTenant(t, "team-a", clusters[1], []string{harness.Build(t, "clients/go-syncer")})
	s := scene{w, w.tenants[0], namespace}
	s.syncer.Kill()
	s.host.AddNode(t, "node-1", nil)
	s.virtual.CreateNamespace(t, namespace)
	covered, copies := s.seedPods(t, *budgetPods)
	budget := strings.Replace(oneAtATime, "maxUnavailable: 1", fmt.Sprint("maxUnavailable: ", maxUnavailable), 1)
	s.measureBudget(t, budget)

	s.syncer.Restart(t)
	harness.Eventually(t, "the syncer works", func() error { return harness.Equal(strings.Contains(s.syncer.Log(), "Starting workers"), true) })
	s.apply(t, budget)
	_, host := s.sides(budgets, "web")
	host.await(t)
	s.host.AwaitBudget(t, host.namespace, host.name, func(status policyv1.PodDisruptionBudgetStatus) error {
		return harness.Equal([]int{int(status.CurrentHealthy), int(status.DesiredHealthy)}, []int{len(copies), len(copies) - maxUnavailable})
	})
	for _, pod := range copies[:maxUnavailable] {
		harness.Check(t, s.host.Evict(t, pod))
	}
	harness.ExpectBudgetRefusal(t, s.host.Evict(t, copies[maxUnavailable]))
	t.Logf("%d evictions were allowed, and the next refused", maxUnavailable)

	// One more replica reaches the host only under a budget that counts it.
	place{s.virtual, deployments, namespace, "web"}.patch(t, fmt.Sprintf(`{"spec": {"replicas": %d}}`, len(copies)+1))
	next := covered[0].DeepCopy()
	next.Name, next.UID, next.Spec.NodeName = "next", "", ""
	_, err := s.virtual.CoreV1().Pods(namespace).Create(t.Context(), next, metav1.CreateOptions{})
	harness.Check(t, err)
	_, nextCopy := s.sides(pods, "next")
	nextCopy.await(t)
	harness.Expect(t, "minAvailable", field(host.await(t), "spec", "minAvailable"), any(int64(len(copies)+1-maxUnavailable)))
}

// measureBudget counts what the sums cost, apart from a syncer's other calls.
func (s scene) measureBudget(t *testing.T, manifest string) {
	var calls, bytes int
	count := func(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
		calls, bytes = calls+1, bytes+proto.Size(request.(proto.Message))
		return invoke(ctx, method, request, reply, conn, options...)
	}
	client := s.service.Client(t, vtranslate.Config{Tenant: s.Tenant, DialOptions: []grpc.DialOption{grpc.WithChainUnaryInterceptor(count)}})
	budget := harness.Parse(t, manifest)[0]
	budget.SetNamespace(s.namespace)
	counts, err := client.ComputeBudget(t.Context(), vtranslate.BudgetRequest{PDB: budget, Getter: s.virtual.API})
	harness.Check(t, err)
	t.Logf("a budget over %d of %d pods took %d calls and %d bytes", *budgetPods, 5**budgetPods, calls, bytes)
	harness.Expect(t, "the pods expected and healthy", []int{int(counts.GetExpectedPods()), int(counts.GetCurrentHealthy())}, []int{*budgetPods, *budgetPods})
	harness.Expect(t, "a call has at most 600 bytes for each covered pod", bytes <= 600*calls**budgetPods, true)
}

// seedPods gives the Deployment web its ready pods on both sides. Four times as many others are another syncer's.
func (s scene) seedPods(t *testing.T, count int) (covered, copies []*corev1.Pod) {
	s.apply(t, deployment(count))
	web := place{s.virtual, deployments, s.namespace, "web"}.await(t)
	s.apply(t, strings.Replace(deployment(count), "kind: Deployment\nmetadata: {name: web}", fmt.Sprintf(
		"kind: ReplicaSet\nmetadata: {name: web, ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: web, uid: %q, controller: true}]}", web.GetUID()), 1))
	owner := place{s.virtual, deployments.GroupVersion().WithResource("replicasets"), s.namespace, "web"}.await(t)

	var others []*corev1.Pod
	for i := range 4 * count {
		others = append(others, s.newPod(fmt.Sprint("other-", i), map[string]string{"vcluster.loft.sh/controlled-by": "another"}))
	}
	padding := []corev1.EnvVar{{Name: "PADDING", Value: strings.Repeat("x", wholePodBytes/count)}}
	for i := range count {
		pod := s.newPod(fmt.Sprint("web-", i), map[string]string{"app": "web"})
		pod.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(owner, owner.GroupVersionKind())}
		pod.Spec.NodeName, pod.Spec.Containers[0].Env = "node-1", padding
		covered = append(covered, pod)
	}

	client := s.service.Client(t, vtranslate.Config{Tenant: s.Tenant, Cluster: &vtranslatev1.Cluster{DnsIp: dnsIP, KubernetesIp: dnsIP}})
	running := corev1.PodStatus{Phase: corev1.PodRunning, Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}}
	for chunk := range slices.Chunk(covered, 250) {
		batch := vtranslate.Batch{Related: []runtime.Object{place{s.virtual, namespaces, "", s.namespace}.await(t)}, LookedUp: []*vtranslate.ObjectRef{{}}}
		for _, pod := range chunk {
			batch.Requests = append(batch.Requests, vtranslate.Request{Object: pod})
		}
		items, err := client.TranslateBatch(t.Context(), batch)
		harness.Check(t, err)
		for i, item := range items {
			harness.Check(t, item.Err)
			host := &corev1.Pod{}
			harness.Check(t, item.Result.Into(host))
			host.UID, host.Status, chunk[i].Status = uuid.NewUUID(), running, running
			copies = append(copies, host)
		}
	}
	s.virtual.SeedPods(t, slices.Concat(covered, others))
	// Pods seeded together share a revision. The disruption controller would miss those after a break in its watch.
	for one := range slices.Chunk(copies, 1) {
		s.host.SeedPods(t, one)
	}
	return covered, copies
}

func (s scene) newPod(name string, labels map[string]string) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: name, UID: uuid.NewUUID(), Labels: labels},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Image: "registry.example/app:1"}}},
	}
}
