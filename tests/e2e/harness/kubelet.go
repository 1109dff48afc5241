package harness

import (
	"context"
	"net/netip"
	"slices"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/cache"
)

// Kubelet stands in for the kubelets of all nodes: a bound pod becomes ready, and a terminating one goes.
type Kubelet struct {
	cluster *Cluster
	working sync.Mutex
	// lastAddress is the last that a pod got. While it is invalid, pods get none.
	lastAddress netip.Addr
}

// RunKubelet starts a [Kubelet] for the rest of the test.
func (c *Cluster) RunKubelet(t testing.TB) *Kubelet {
	kubelet := &Kubelet{cluster: c}
	pods, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewFilteredListWatchFromClient(c.CoreV1().RESTClient(), "pods", metav1.NamespaceAll,
			func(options *metav1.ListOptions) { options.FieldSelector = "spec.nodeName!=" }),
		ObjectType: &corev1.Pod{},
		Handler:    cache.ResourceEventHandlerFuncs{},
	})
	go informer.RunWithContext(t.Context())
	go wait.UntilWithContext(t.Context(), func(ctx context.Context) {
		kubelet.working.Lock()
		defer kubelet.working.Unlock()
		for _, pod := range pods.List() {
			kubelet.tend(ctx, pod.(*corev1.Pod))
		}
	}, 50*time.Millisecond)
	return kubelet
}

// WhilePaused runs a function during which no pod starts or finishes terminating.
func (k *Kubelet) WhilePaused(run func()) {
	k.working.Lock()
	defer k.working.Unlock()
	run()
}

// GiveAddresses lets the pods that start from now on be endpoints. Nothing answers at those addresses.
func (k *Kubelet) GiveAddresses() {
	k.WhilePaused(func() { k.lastAddress = netip.MustParseAddr("10.244.0.0") })
}

// tend ignores errors, since the next round tries again.
func (k *Kubelet) tend(ctx context.Context, pod *corev1.Pod) {
	pods := k.cluster.CoreV1().Pods(pod.Namespace)
	switch {
	case pod.DeletionTimestamp != nil:
		_ = pods.Delete(ctx, pod.Name, metav1.DeleteOptions{GracePeriodSeconds: new(int64(0)), Preconditions: &metav1.Preconditions{UID: &pod.UID}})
	case pod.Status.Phase == corev1.PodPending || hasLostConditions(pod):
		pod = started(pod)
		if k.lastAddress.IsValid() && pod.Status.PodIP == "" {
			k.lastAddress = k.lastAddress.Next()
			pod.Status.PodIP = k.lastAddress.String()
		}
		_, _ = pods.UpdateStatus(ctx, pod, metav1.UpdateOptions{})
	}
}

// hasLostConditions is true after vcluster has written older conditions over the kubelet's, which a real one puts back.
func hasLostConditions(pod *corev1.Pod) bool {
	isReadiness := func(condition corev1.PodCondition) bool { return condition.Type == corev1.PodReady }
	return pod.Status.Phase == corev1.PodRunning && !slices.ContainsFunc(pod.Status.Conditions, isReadiness)
}

func started(pod *corev1.Pod) *corev1.Pod {
	pod, now := pod.DeepCopy(), metav1.Now()
	pod.Status.Phase, pod.Status.StartTime, pod.Status.ContainerStatuses = corev1.PodRunning, &now, nil
	for _, condition := range []corev1.PodConditionType{corev1.PodInitialized, corev1.ContainersReady, corev1.PodReady} {
		pod.Status.Conditions = append(pod.Status.Conditions, corev1.PodCondition{Type: condition, Status: corev1.ConditionTrue, LastTransitionTime: now})
	}
	for _, container := range pod.Spec.Containers {
		pod.Status.ContainerStatuses = append(pod.Status.ContainerStatuses, corev1.ContainerStatus{
			Name: container.Name, Image: container.Image, Ready: true,
			State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: now}},
		})
	}
	return pod
}
