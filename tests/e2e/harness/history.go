package harness

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"sync"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
)

// Change is one event of a watch.
type Change struct {
	Type   watch.EventType
	Object *unstructured.Unstructured
}

// History holds every change to some resources, for claims about all moments and not only the last.
type History struct {
	mu      sync.Mutex
	changes []Change
}

// Record keeps a [History] of one namespace for the rest of the test. What exists already comes first, as added.
func (c *Cluster) Record(t testing.TB, namespace string, resources ...schema.GroupVersionResource) *History {
	t.Helper()
	history := &History{}
	for _, resource := range resources {
		objects := c.Dynamic.Resource(resource).Namespace(namespace)
		existing, err := objects.List(t.Context(), metav1.ListOptions{})
		Check(t, err)
		for i := range existing.Items {
			history.add(Change{watch.Added, &existing.Items[i]})
		}
		watcher, err := watchtools.NewRetryWatcherWithContext(t.Context(), existing.GetResourceVersion(), &cache.ListWatch{
			WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
				return objects.Watch(ctx, options)
			},
		})
		Check(t, err)
		go func() {
			for event := range watcher.ResultChan() {
				if object, ok := event.Object.(*unstructured.Unstructured); ok {
					history.add(Change{event.Type, object})
				}
			}
		}()
	}
	return history
}

func (h *History) add(change Change) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.changes = append(h.changes, change)
}

// Changes returns what has been seen so far, in the order that it happened: one etcd numbers all of it.
func (h *History) Changes() []Change {
	h.mu.Lock()
	defer h.mu.Unlock()
	revision := func(change Change) int {
		number, _ := strconv.Atoi(change.Object.GetResourceVersion())
		return number
	}
	return slices.SortedFunc(slices.Values(h.changes), func(a, b Change) int { return cmp.Compare(revision(a), revision(b)) })
}
