package main

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/restmapper"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/clientcmd"

	vtranslate "github.com/vtranslate/vtranslate/clients/go"
	"github.com/vtranslate/vtranslate/clients/go-syncer/engine"
)

const uidAnnotation = "vcluster.loft.sh/object-uid"

var (
	podKind        = schema.GroupVersionKind{Version: "v1", Kind: "Pod"}
	budgetKind     = schema.GroupVersionKind{Group: "policy", Version: "v1", Kind: "PodDisruptionBudget"}
	podResource    = podKind.GroupVersion().WithResource("pods")
	budgetResource = budgetKind.GroupVersion().WithResource("poddisruptionbudgets")
)

// cluster is one of the two API servers.
type cluster struct {
	vtranslate.API
	client dynamic.Interface
	// watched is the same API server, for the keeper of budgets.
	watched *engine.Cluster
}

func newCluster(side string, kubeconfig []byte) (*cluster, error) {
	config, err := clientcmd.RESTConfigFromKubeConfig(kubeconfig)
	if err != nil {
		return nil, fmt.Errorf("the %s kubeconfig: %w", side, err)
	}
	// A hook has no time to queue. vcluster's workers and ours bound the load.
	config.QPS, config.UserAgent = -1, "vtranslate-vcluster-plugin"
	client, err := dynamic.NewForConfig(config)
	if err != nil {
		return nil, fmt.Errorf("the %s kubeconfig: %w", side, err)
	}
	groups, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return nil, fmt.Errorf("the %s kubeconfig: %w", side, err)
	}
	watched, err := engine.NewCluster(config)
	if err != nil {
		return nil, fmt.Errorf("the %s kubeconfig: %w", side, err)
	}
	return &cluster{client: client, watched: watched, API: vtranslate.API{
		Mapper: restmapper.NewDeferredDiscoveryRESTMapper(memory.NewMemCacheClient(groups)),
		Resource: func(resource schema.GroupVersionResource, namespace string) vtranslate.Resource {
			return client.Resource(resource).Namespace(namespace)
		},
	}}, nil
}

func (c *cluster) read(ctx context.Context, resource schema.GroupVersionResource, name cache.ObjectName) (*unstructured.Unstructured, error) {
	return c.client.Resource(resource).Namespace(name.Namespace).Get(ctx, name.Name, metav1.GetOptions{})
}

// sourceOf reads the virtual object that vcluster made a copy from, and no later one of the same name.
func (c *cluster) sourceOf(ctx context.Context, resource schema.GroupVersionResource, host *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	name := virtualNameOf(host)
	virtual, err := c.read(ctx, resource, name)
	if err != nil {
		return nil, fmt.Errorf("reading the virtual %s: %w", name, err)
	}
	if uid := host.GetAnnotations()[uidAnnotation]; uid != "" && uid != string(virtual.GetUID()) {
		return nil, fmt.Errorf("the virtual %s has been replaced", name)
	}
	return virtual, nil
}

func nameOf(object metav1.Object) cache.ObjectName {
	return cache.MetaObjectToName(object)
}

func virtualNameOf(host metav1.Object) cache.ObjectName {
	namespace, name, _ := vtranslate.VirtualName(host)
	return cache.NewObjectName(namespace, name)
}
