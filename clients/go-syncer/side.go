package main

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/cluster"

	vtranslate "github.com/vtranslate/vtranslate/clients/go"
)

// side is one of the two clusters.
type side struct {
	api   vtranslate.API
	cache cache.Cache
}

func newSide(cluster cluster.Cluster) (side, error) {
	resources, err := dynamic.NewForConfigAndClient(cluster.GetConfig(), cluster.GetHTTPClient())
	return side{
		cache: cluster.GetCache(),
		api: vtranslate.API{
			Mapper: cluster.GetRESTMapper(),
			Resource: func(resource schema.GroupVersionResource, namespace string) vtranslate.Resource {
				return resources.Resource(resource).Namespace(namespace)
			},
		},
	}, err
}

// Get reads watched kinds from the cache and others from the API server: a budget must follow a controller's
// scale at once.
func (s side) Get(ctx context.Context, ref *vtranslate.ObjectRef) ([]runtime.Object, error) {
	wanted := keyOf(ref)
	if wanted.kind != namespaces && !slices.Contains(synced, wanted.kind) {
		return s.api.Get(ctx, ref)
	}
	if wanted.Name == "" {
		list := wanted.kind.list()
		selector := client.MatchingLabelsSelector{Selector: vtranslate.LabelSelector(ref)}
		if err := s.cache.List(ctx, list, client.InNamespace(wanted.Namespace), selector); err != nil {
			return nil, err
		}
		return meta.ExtractList(list)
	}
	if object := s.cached(ctx, wanted); object != nil {
		return []runtime.Object{object}, nil
	}
	return nil, nil
}

func (s side) cached(ctx context.Context, wanted key) *unstructured.Unstructured {
	object := wanted.kind.object()
	if s.cache.Get(ctx, wanted.ObjectKey, object) != nil {
		return nil
	}
	return object
}

func (s side) list(ctx context.Context, kind kind, options ...client.ListOption) ([]unstructured.Unstructured, error) {
	list := kind.list()
	err := s.cache.List(ctx, list, options...)
	return list.Items, err
}
