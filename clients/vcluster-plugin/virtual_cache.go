package main

import (
	"context"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"

	vtranslate "github.com/vtranslate/vtranslate/clients/go"
)

const cachePollPeriod = 10 * time.Millisecond

// virtualCache watches what a budget's sums are made of, and announces the budgets that a change concerns.
type virtualCache struct {
	api           *cluster
	pods, budgets cache.SharedIndexInformer
	announce      func(budget cache.ObjectName)
	counted       vtranslate.LookUps
}

func newVirtualCache(api *cluster, announce func(cache.ObjectName)) *virtualCache {
	c := &virtualCache{api: api, pods: newInformer(api, podResource), budgets: newInformer(api, budgetResource), announce: announce}
	// These fail only for an informer that has been started.
	_ = c.pods.SetTransform(withoutManagedFields)
	_, _ = c.budgets.AddEventHandler(onChange(hasNewSpec, func(budget *unstructured.Unstructured) { c.recount(nameOf(budget)) }))
	_, _ = c.pods.AddEventHandler(onChange(vtranslate.MovesBudgets, func(pod *unstructured.Unstructured) {
		for _, budget := range c.budgetsOver(pod) {
			announce(budget)
		}
	}))
	return c
}

// recount announces a budget, and keeps new pods from relying on its last sync.
func (c *virtualCache) recount(budget cache.ObjectName) {
	c.counted.Forget(budget.String())
	c.announce(budget)
}

func (c *virtualCache) start(ctx context.Context) {
	go c.pods.RunWithContext(ctx)
	go c.budgets.RunWithContext(ctx)
}

func (c *virtualCache) filled(ctx context.Context) error {
	return await(ctx, "the virtual cluster's pods and budgets", func() bool { return c.pods.HasSynced() && c.budgets.HasSynced() })
}

// awaitPod keeps a pod from being left out of the sums that it is about to change.
func (c *virtualCache) awaitPod(ctx context.Context, pod *unstructured.Unstructured) error {
	return await(ctx, "the pod", func() bool {
		cached, found, _ := c.pods.GetStore().Get(pod)
		return found && cached.(*unstructured.Unstructured).GetUID() == pod.GetUID()
	})
}

func (c *virtualCache) announceAll() {
	for _, budget := range c.budgets.GetStore().List() {
		c.recount(nameOf(budget.(*unstructured.Unstructured)))
	}
}

func (c *virtualCache) budgetsOver(pod *unstructured.Unstructured) (names []cache.ObjectName) {
	budgets, _ := c.budgets.GetIndexer().ByIndex(cache.NamespaceIndex, pod.GetNamespace())
	for _, item := range budgets {
		if budget := item.(*unstructured.Unstructured); vtranslate.BudgetCovers(budget, pod) {
			names = append(names, nameOf(budget))
		}
	}
	return names
}

// Get reads pods from the cache, and all else from the API server: a budget must follow a scale at once.
func (c *virtualCache) Get(ctx context.Context, need *vtranslate.ObjectRef) ([]runtime.Object, error) {
	if schema.FromAPIVersionAndKind(need.GetApiVersion(), need.GetKind()) != podKind {
		return c.api.Get(ctx, need)
	}
	if need.GetName() != "" {
		pod, found, err := c.pods.GetStore().GetByKey(cache.NewObjectName(need.GetNamespace(), need.GetName()).String())
		if !found {
			return nil, err
		}
		return []runtime.Object{pod.(runtime.Object)}, nil
	}
	var pods []runtime.Object
	err := cache.ListAllByNamespace(c.pods.GetIndexer(), need.GetNamespace(), vtranslate.LabelSelector(need), func(pod any) {
		pods = append(pods, pod.(runtime.Object))
	})
	return pods, err
}

func withoutManagedFields(item any) (any, error) {
	if object, ok := item.(metav1.Object); ok {
		object.SetManagedFields(nil)
	}
	return item, nil
}

func hasNewSpec(before, after metav1.Object) bool {
	return before.GetUID() != after.GetUID() || before.GetGeneration() != after.GetGeneration()
}

func newInformer(api *cluster, resource schema.GroupVersionResource) cache.SharedIndexInformer {
	objects := api.client.Resource(resource)
	return cache.NewSharedIndexInformer(&cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			return objects.List(ctx, options)
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			return objects.Watch(ctx, options)
		},
	}, &unstructured.Unstructured{}, 0, cache.Indexers{cache.NamespaceIndex: cache.MetaNamespaceIndexFunc})
}

// onChange sees an object both before and after a change that matters: a pod that loses a label leaves a budget.
func onChange(matters func(before, after metav1.Object) bool, see func(*unstructured.Unstructured)) cache.ResourceEventHandler {
	one := func(item any) {
		if missed, ok := item.(cache.DeletedFinalStateUnknown); ok {
			item = missed.Obj
		}
		if object, ok := item.(*unstructured.Unstructured); ok {
			see(object)
		}
	}
	return cache.ResourceEventHandlerFuncs{AddFunc: one, DeleteFunc: one, UpdateFunc: func(before, after any) {
		if matters(before.(metav1.Object), after.(metav1.Object)) {
			one(before)
			one(after)
		}
	}}
}

func await(ctx context.Context, what string, seen func() bool) error {
	err := wait.PollUntilContextCancel(ctx, cachePollPeriod, true, func(context.Context) (bool, error) { return seen(), nil })
	if err != nil {
		return fmt.Errorf("waiting to see %s: %w", what, err)
	}
	return nil
}
