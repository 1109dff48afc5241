package harness

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
)

const (
	nodeWorkers = 4
	// podResync brings back a pod after a failed write.
	podResync = 10 * time.Second
)

// WatchPods caches a namespace's pods for the rest of the test. The watch is in protobuf, which is the cheapest.
func (c *Cluster) WatchPods(t testing.TB, namespace string) cache.SharedInformer {
	t.Helper()
	pods := c.CoreV1().Pods(namespace)
	informer := cache.NewSharedInformer(&cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			return pods.List(ctx, options)
		},
		WatchFuncWithContext: pods.Watch,
	}, &corev1.Pod{}, podResync)
	go informer.RunWithContext(t.Context())
	Eventually(t, "the pods are listed", func() error { return Equal(informer.HasSynced(), true) })
	return informer
}

// RunNodes adds Nodes, and stands in for both the scheduler and their kubelets at the least cost: the watched pods are
// bound to the Nodes in turn, whatever they ask for, and then fare as under a [Kubelet]. It reads only from the watch.
func (c *Cluster) RunNodes(t testing.TB, count int, pods cache.SharedInformer) {
	t.Helper()
	nodes := make([]string, count)
	for i := range nodes {
		nodes[i] = fmt.Sprint("node-", i+1)
		c.AddNode(t, nodes[i], nil)
	}

	changed := workqueue.NewTyped[string]()
	t.Cleanup(changed.ShutDown)
	enqueue := func(pod any) { changed.Add(cache.MetaObjectToName(pod.(*corev1.Pod)).String()) }
	_, err := pods.AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: enqueue, UpdateFunc: func(_, pod any) { enqueue(pod) }})
	Check(t, err)

	kubelet := &Kubelet{cluster: c}
	var turn atomic.Int64
	tend := func(ctx context.Context, pod *corev1.Pod) {
		if pod.Spec.NodeName != "" {
			kubelet.tend(ctx, pod)
			return
		}
		_ = c.CoreV1().Pods(pod.Namespace).Bind(ctx, &corev1.Binding{
			ObjectMeta: metav1.ObjectMeta{Name: pod.Name},
			Target:     corev1.ObjectReference{Kind: "Node", Name: nodes[int(turn.Add(1))%count]},
		}, metav1.CreateOptions{})
	}
	ctx := t.Context()
	for range nodeWorkers {
		go func() {
			for key, ended := changed.Get(); !ended; key, ended = changed.Get() {
				if pod, exists, _ := pods.GetStore().GetByKey(key); exists {
					tend(ctx, pod.(*corev1.Pod))
				}
				changed.Done(key)
			}
		}()
	}
}
