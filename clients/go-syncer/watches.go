package main

import (
	"context"
	"maps"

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

	budgetsBeside := func(ctx context.Context, object client.Object) []key {
		return r.virtualKeys(ctx, pdbs, object.GetNamespace())
	}
	for _, kind := range scalable {
		metadata := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: kind.apiVersion, Kind: kind.name}}
		watch(r.virtual, metadata, budgetsBeside, predicate.GenerationChangedPredicate{})
	}
	watch(r.virtual, pods.object(), budgetsBeside, mattersToBudgets)
	watch(r.host, pods.object(), func(ctx context.Context, pod client.Object) []key {
		if virtual, ok := pods.hostKey(pod); ok {
			return r.virtualKeys(ctx, pdbs, virtual.Namespace)
		}
		return nil
	}, mattersToBudgets)
	return watches
}

var onlyDeletions = predicate.Funcs{
	CreateFunc: func(event.CreateEvent) bool { return false },
	UpdateFunc: func(event.UpdateEvent) bool { return false },
}

// mattersToBudgets leaves out a pod's status, which changes often and does not move the host's minAvailable.
var mattersToBudgets = predicate.Funcs{UpdateFunc: func(change event.UpdateEvent) bool {
	before, after := change.ObjectOld, change.ObjectNew
	return !maps.Equal(before.GetLabels(), after.GetLabels()) ||
		!before.GetDeletionTimestamp().Equal(after.GetDeletionTimestamp()) ||
		len(before.GetOwnerReferences()) != len(after.GetOwnerReferences())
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
