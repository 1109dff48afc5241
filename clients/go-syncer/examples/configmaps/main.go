// Command configmaps is a whole syncer for one kind, on client-go alone.
//
//	configmaps VIRTUAL_KUBECONFIG HOST_KUBECONFIG ADDRESS NAMESPACE/NAME
package main

import (
	"context"
	"log"
	"os"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/restmapper"
	"k8s.io/client-go/tools/clientcmd"

	vtranslate "github.com/vtranslate/vtranslate/clients/go"
)

func main() {
	if len(os.Args) != 5 {
		log.Fatal("usage: configmaps VIRTUAL_KUBECONFIG HOST_KUBECONFIG ADDRESS NAMESPACE/NAME")
	}
	tenant := must(vtranslate.ParseTenant(os.Args[4]))
	syncer := vtranslate.Syncer{
		Client:   must(vtranslate.New(vtranslate.Config{Address: os.Args[3], Tenant: tenant})),
		Clusters: vtranslate.Clusters{Virtual: connect(os.Args[1]), Host: connect(os.Args[2])},
	}
	ctx := context.Background()
	sync := func(namespace, name string) {
		if _, err := syncer.Sync(ctx, configMap(namespace, name)); err != nil {
			log.Printf("%s/%s: %v", namespace, name, err)
		}
	}
	for range time.Tick(2 * time.Second) {
		for _, virtual := range list(ctx, syncer.Clusters.Virtual, "") {
			sync(virtual.GetNamespace(), virtual.GetName())
		}
		// Going through the copies too is what removes orphans.
		for _, host := range list(ctx, syncer.Clusters.Host, tenant.Namespace) {
			if namespace, name, ok := vtranslate.VirtualName(host); ok {
				sync(namespace, name)
			}
		}
	}
}

func configMap(namespace, name string) *vtranslate.ObjectRef {
	return &vtranslate.ObjectRef{ApiVersion: "v1", Kind: "ConfigMap", Namespace: namespace, Name: name}
}

func list(ctx context.Context, api vtranslate.API, namespace string) (objects []*unstructured.Unstructured) {
	found, err := api.Get(ctx, configMap(namespace, ""))
	if err != nil {
		log.Print(err)
	}
	for _, object := range found {
		objects = append(objects, object.(*unstructured.Unstructured))
	}
	return objects
}

func connect(kubeconfig string) vtranslate.API {
	config := must(clientcmd.BuildConfigFromFlags("", kubeconfig))
	config.QPS = 100
	config.Wrap(vtranslate.CompactJSON)
	client := must(dynamic.NewForConfig(config))
	return vtranslate.API{
		Mapper: restmapper.NewDeferredDiscoveryRESTMapper(memory.NewMemCacheClient(must(discovery.NewDiscoveryClientForConfig(config)))),
		Resource: func(resource schema.GroupVersionResource, namespace string) vtranslate.Resource {
			return client.Resource(resource).Namespace(namespace)
		},
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
