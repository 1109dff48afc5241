package main

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/source"

	vtranslate "github.com/vtranslate/vtranslate/clients/go"
)

// watches says which change makes which objects sync. A host watch starts by listing the copies, so those that
// lost their virtual object while no syncer ran are the first to go.
func (r *reconciler) watches() []source.TypedSource[key] {
	var watches []source.TypedSource[key]
	watch := func(in side, object client.Object, keys func(context.Context, client.Object) []key, filters ...predicate.Predicate) {
		watches = append(watches, source.TypedKind(in.cache, object, handler.TypedEnqueueRequestsFromMapFunc(keys), filters...))
	}

	for _, kind := range synced {
		watch(r.virtual, kind.object(), func(_ context.Context, object client.Object) []key {
			return []key{kind.virtualKey(object)}
		})
		watch(r.host, kind.object(), func(_ context.Context, object client.Object) []key {
			if virtual, ok := kind.hostKey(object); ok {
				return []key{virtual}
			}
			return nil
		})
	}

	watch(r.virtual, pods.object(), func(_ context.Context, pod client.Object) []key {
		return []key{{secrets, client.ObjectKey{Namespace: pod.GetNamespace(), Name: vtranslate.TokenSecretName(pod.GetName())}}}
	}, onlyDeletions)
	watch(r.virtual, namespaces.object(), func(ctx context.Context, namespace client.Object) []key {
		return r.virtualKeys(ctx, pods, namespace.GetName())
	}, predicate.LabelChangedPredicate{})

	watch(r.virtual, pods.object(), func(ctx context.Context, pod client.Object) []key {
		return budgetKeys(ctx, r.virtual, pod, func(budget client.Object) (key, bool) { return pdbs.virtualKey(budget), true })
	}, mattersToBudgets, afterTheStart)
	watch(r.host, pods.object(), func(ctx context.Context, pod client.Object) []key {
		return budgetKeys(ctx, r.host, pod, pdbs.hostKey)
	}, mattersToBudgets, noCreations)
	for _, kind := range scalable {
		metadata := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: kind.apiVersion, Kind: kind.name}}
		watch(r.virtual, metadata, func(ctx context.Context, controller client.Object) []key {
			budgets := r.virtualKeys(ctx, pdbs, controller.GetNamespace())
			return r.recount(slices.DeleteFunc(budgets, func(budget key) bool { return r.counted.Ignored(budget.String(), controller) })...)
		}, predicate.GenerationChangedPredicate{}, afterTheStart)
	}
	watch(r.virtual, pdbs.object(), func(_ context.Context, budget client.Object) []key {
		return r.recount(pdbs.virtualKey(budget))
	}, predicate.GenerationChangedPredicate{})
	watch(r.host, pdbs.object(), func(_ context.Context, budget client.Object) []key {
		if virtual, ok := pdbs.hostKey(budget); ok {
			return r.recount(virtual)
		}
		return nil
	}, predicate.GenerationChangedPredicate{})
	return watches
}

// recount keeps new pods from relying on the last sync of these budgets.
func (r *reconciler) recount(budgets ...key) []key {
	for _, budget := range budgets {
		r.counted.Forget(budget.String())
	}
	return budgets
}

// budgetKeys names the budgets over a pod. For an update it is called with the old pod and with the new.
func budgetKeys(ctx context.Context, in side, pod client.Object, keyOf func(client.Object) (key, bool)) (keys []key) {
	budgets, err := in.budgetsOver(ctx, pod)
	if err != nil {
		log.FromContext(ctx).Error(err, "Cannot list budgets")
	}
	for i := range budgets {
		if budget, ok := keyOf(&budgets[i]); ok {
			keys = append(keys, budget)
		}
	}
	return keys
}

// afterTheStart leaves out the first list: at the start, every budget is synced anyway.
var afterTheStart = predicate.Funcs{CreateFunc: func(created event.CreateEvent) bool { return !created.IsInInitialList }}

var noCreations = predicate.Funcs{CreateFunc: func(event.CreateEvent) bool { return false }}

var onlyDeletions = predicate.Funcs{
	CreateFunc: func(event.CreateEvent) bool { return false },
	UpdateFunc: func(event.UpdateEvent) bool { return false },
}

var mattersToBudgets = predicate.Funcs{UpdateFunc: func(change event.UpdateEvent) bool {
	return vtranslate.MovesBudgets(change.ObjectOld, change.ObjectNew)
}}

// virtualKeys lists a kind in one virtual namespace, or with "" in all.
func (r *reconciler) virtualKeys(ctx context.Context, kind kind, namespace string) []key {
	objects, err := r.virtual.list(ctx, kind, client.InNamespace(namespace))
	if err != nil {
		log.FromContext(ctx).Error(err, "Cannot list virtual objects", "kind", kind.name)
	}
	keys := make([]key, len(objects))
	for i := range objects {
		keys[i] = kind.virtualKey(&objects[i])
	}
	return keys
}
