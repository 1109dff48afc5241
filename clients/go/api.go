package vtranslate

import (
	"context"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

const pageSize = 500

// Resource is the part of client-go's dynamic.ResourceInterface that syncing uses.
type Resource interface {
	Get(ctx context.Context, name string, options metav1.GetOptions, subresources ...string) (*unstructured.Unstructured, error)
	List(ctx context.Context, options metav1.ListOptions) (*unstructured.UnstructuredList, error)
	Create(ctx context.Context, object *unstructured.Unstructured, options metav1.CreateOptions, subresources ...string) (*unstructured.Unstructured, error)
	Patch(ctx context.Context, name string, patchType types.PatchType, data []byte, options metav1.PatchOptions, subresources ...string) (*unstructured.Unstructured, error)
	Delete(ctx context.Context, name string, options metav1.DeleteOptions, subresources ...string) error
}

// API is one cluster's API server, never a cache of it.
type API struct {
	// Mapper finds the resource of a kind.
	Mapper meta.RESTMapper
	// Resource is usually:
	//
	//	func(resource schema.GroupVersionResource, namespace string) vtranslate.Resource {
	//		return dynamicClient.Resource(resource).Namespace(namespace)
	//	}
	//
	// Give the dynamic client's configuration [CompactJSON].
	Resource func(resource schema.GroupVersionResource, namespace string) Resource
}

// Get makes an API a [Getter]. A kind that the cluster does not serve has no objects. A custom
// controller, which a budget needs by its uid, comes with its Scale.
func (a API) Get(ctx context.Context, ref *ObjectRef) ([]runtime.Object, error) {
	found, err := a.read(ctx, ref, "")
	if meta.IsNoMatchError(err) {
		return nil, nil
	}
	if len(found) == 0 || !WantsScale(ref) {
		return found, err
	}
	scale, err := a.read(ctx, ref, "scale")
	return append(found, scale...), err
}

func (a API) read(ctx context.Context, ref *ObjectRef, subresource string) ([]runtime.Object, error) {
	resource, err := a.resourceOf(ref)
	if err != nil {
		return nil, err
	}
	if ref.GetName() == "" {
		return list(ctx, resource, ref)
	}
	return oneOrNone(resource.Get(ctx, ref.GetName(), metav1.GetOptions{}, strings.Fields(subresource)...))
}

// list reads page by page, since an API server cannot select by a name's prefix.
func list(ctx context.Context, resource Resource, ref *ObjectRef) (found []runtime.Object, err error) {
	options := metav1.ListOptions{LabelSelector: LabelSelector(ref).String(), Limit: pageSize}
	for {
		page, err := resource.List(ctx, options)
		if err != nil {
			return nil, err
		}
		for _, item := range page.Items {
			if strings.HasPrefix(item.GetName(), ref.GetNamePrefix()) {
				found = append(found, &item)
			}
		}
		if options.Continue = page.GetContinue(); options.Continue == "" {
			return found, nil
		}
	}
}

// MappingOf finds the resource of a kind. An apiVersion that ends in "/" names a group, and takes its preferred version.
func MappingOf(mapper meta.RESTMapper, apiVersion, kind string) (*meta.RESTMapping, error) {
	wanted := schema.FromAPIVersionAndKind(apiVersion, kind)
	mapping, err := mapper.RESTMapping(wanted.GroupKind(), strings.Fields(wanted.Version)...)
	if err != nil {
		return nil, fmt.Errorf("finding the resource of %s in %s: %w", kind, apiVersion, err)
	}
	return mapping, nil
}

// withVersion names an object in the version that the cluster prefers, if ref has none.
func (a API) withVersion(ref *ObjectRef) (*ObjectRef, error) {
	mapping, err := MappingOf(a.Mapper, ref.GetApiVersion(), ref.GetKind())
	if err != nil {
		return nil, err
	}
	return &ObjectRef{ApiVersion: mapping.GroupVersionKind.GroupVersion().String(), Kind: ref.GetKind(), Namespace: ref.GetNamespace(), Name: ref.GetName()}, nil
}

func (a API) resourceOf(ref *ObjectRef) (Resource, error) {
	mapping, err := MappingOf(a.Mapper, ref.GetApiVersion(), ref.GetKind())
	if err != nil {
		return nil, err
	}
	if mapping.Scope.Name() == meta.RESTScopeNameRoot {
		return a.Resource(mapping.Resource, ""), nil
	}
	return a.Resource(mapping.Resource, ref.GetNamespace()), nil
}

func oneOrNone(object *unstructured.Unstructured, err error) ([]runtime.Object, error) {
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return []runtime.Object{object}, nil
}
