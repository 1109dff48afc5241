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
}

func newVirtualCache(api *cluster, announce func(cache.ObjectName)) *virtualCache {
	c := &virtualCache{api: api, pods: newInformer(api, podResource), budgets: newInformer(api, budgetResource), announce: announce}
	// These fail only for an informer that has been started.
	_ = c.pods.SetTransform(trimPod)
	_, _ = c.budgets.AddEventHandler(onChange(func(budget *unstructured.Unstructured) { announce(nameOf(budget)) }))
	_, _ = c.pods.AddEventHandler(onChange(func(pod *unstructured.Unstructured) {
		for _, budget := range c.budgetsOver(pod) {
			announce(budget)
		}
	}))
	return c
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
		c.announce(nameOf(budget.(*unstructured.Unstructured)))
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
	items, err := c.pods.GetIndexer().ByIndex(cache.NamespaceIndex, need.GetNamespace())
	pods := make([]runtime.Object, len(items))
	for i, pod := range items {
		pods[i] = pod.(runtime.Object)
	}
	return pods, err
}

// trimPod keeps what a budget reads, since vcluster holds every pod in the same container's memory already.
func trimPod(item any) (any, error) {
	if pod, ok := item.(*unstructured.Unstructured); ok {
		pod.SetAnnotations(nil)
		pod.SetManagedFields(nil)
		delete(pod.Object, "spec")
		status, _ := pod.Object["status"].(map[string]any)
		for field := range status {
			if field != "phase" && field != "conditions" {
				delete(status, field)
			}
		}
	}
	return item, nil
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

// onChange sees an object both before and after: a pod that loses a label leaves a budget.
func onChange(see func(*unstructured.Unstructured)) cache.ResourceEventHandler {
	one := func(item any) {
		if missed, ok := item.(cache.DeletedFinalStateUnknown); ok {
			item = missed.Obj
		}
		if object, ok := item.(*unstructured.Unstructured); ok {
			see(object)
		}
	}
	return cache.ResourceEventHandlerFuncs{AddFunc: one, DeleteFunc: one, UpdateFunc: func(before, after any) {
		one(before)
		one(after)
	}}
}

func await(ctx context.Context, what string, seen func() bool) error {
	err := wait.PollUntilContextCancel(ctx, cachePollPeriod, true, func(context.Context) (bool, error) { return seen(), nil })
	if err != nil {
		return fmt.Errorf("waiting to see %s: %w", what, err)
	}
	return nil
}
