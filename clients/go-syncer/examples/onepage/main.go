// Command onepage is a whole syncer.
//
//	onepage VIRTUAL_KUBECONFIG HOST_KUBECONFIG ADDRESS NAMESPACE/NAME DNS_IP KUBERNETES_IP
package main

import (
	"context"
	"log"
	"os"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/restmapper"
	"k8s.io/client-go/tools/clientcmd"

	vtranslate "github.com/vtranslate/vtranslate/clients/go"
	"github.com/vtranslate/vtranslate/clients/go/vtranslatev1"
)

var (
	// All objects of these kinds get a copy.
	always = [][2]string{{"v1", "Pod"}, {"v1", "Service"}, {"v1", "PersistentVolumeClaim"}, {"policy/v1", "PodDisruptionBudget"}}
	// These get one when another object uses them.
	whenUsed = [][2]string{{"v1", "Secret"}, {"v1", "ConfigMap"}}
)

func main() {
	if len(os.Args) != 7 {
		log.Fatal("usage: onepage VIRTUAL_KUBECONFIG HOST_KUBECONFIG ADDRESS NAMESPACE/NAME DNS_IP KUBERNETES_IP")
	}
	tenant := must(vtranslate.ParseTenant(os.Args[4]))
	cluster := &vtranslatev1.Cluster{DnsIp: os.Args[5], KubernetesIp: os.Args[6]}
	syncer := vtranslate.Syncer{
		Client:       must(vtranslate.New(vtranslate.Config{Address: os.Args[3], Tenant: tenant, Cluster: cluster})),
		Clusters:     vtranslate.Clusters{Virtual: connect(os.Args[1]), Host: connect(os.Args[2])},
		RenewsTokens: true, // Every pod is synced again long before its tokens are due.
	}
	for ; ; time.Sleep(time.Second) {
		var due []*vtranslate.ObjectRef
		for _, kind := range always {
			due = append(due, list(syncer.Clusters.Virtual, kind, "", ownName)...)
		}
		// Going through the copies too is what removes orphans.
		for _, kind := range append(always, whenUsed...) {
			due = append(due, list(syncer.Clusters.Host, kind, tenant.Namespace, vtranslate.VirtualName)...)
		}
		for done := map[string]bool{}; len(due) > 0; due = due[1:] {
			if object := due[0]; !done[object.String()] {
				done[object.String()] = true
				outcome, err := syncer.Sync(context.Background(), object)
				if err != nil {
					log.Printf("%v: %v", object, err)
				}
				for _, used := range outcome.References {
					due = append(due, used.GetVirtualObject())
				}
			}
		}
	}
}

// list returns the virtual names of a kind's objects.
func list(api vtranslate.API, kind [2]string, namespace string, nameOf func(metav1.Object) (string, string, bool)) (names []*vtranslate.ObjectRef) {
	found, err := api.Get(context.Background(), &vtranslate.ObjectRef{ApiVersion: kind[0], Kind: kind[1], Namespace: namespace})
	if err != nil {
		log.Print(err)
	}
	for _, object := range found {
		if namespace, name, ok := nameOf(object.(metav1.Object)); ok {
			names = append(names, &vtranslate.ObjectRef{ApiVersion: kind[0], Kind: kind[1], Namespace: namespace, Name: name})
		}
	}
	return names
}

func ownName(object metav1.Object) (namespace, name string, ok bool) {
	return object.GetNamespace(), object.GetName(), true
}

func connect(kubeconfig string) vtranslate.API {
	config := must(clientcmd.BuildConfigFromFlags("", kubeconfig))
	config.QPS = -1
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
