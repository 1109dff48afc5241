package main

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	vtranslate "github.com/vtranslate/vtranslate/clients/go"
)

// kind is a Kubernetes kind. Its objects are always unstructured, since a Go type would drop the fields it lacks.
type kind struct{ apiVersion, name string }

var (
	pods       = kind{"v1", "Pod"}
	services   = kind{"v1", "Service"}
	claims     = kind{"v1", "PersistentVolumeClaim"}
	secrets    = kind{"v1", "Secret"}
	configMaps = kind{"v1", "ConfigMap"}
	nodes      = kind{"v1", "Node"}
	namespaces = kind{"v1", "Namespace"}
	pdbs       = kind{"policy/v1", "PodDisruptionBudget"}

	// synced kinds are watched and cached on both sides.
	synced = []kind{pdbs, services, claims, pods, secrets, configMaps, nodes}
	// onDemand kinds get a copy only once something refers to them.
	onDemand = []kind{secrets, configMaps, nodes}
	// scalable kinds decide how many pods a budget expects.
	scalable = []kind{{"apps/v1", "Deployment"}, {"apps/v1", "ReplicaSet"}, {"apps/v1", "StatefulSet"}, {"v1", "ReplicationController"}}
)

func (k kind) object() *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{"apiVersion": k.apiVersion, "kind": k.name}}
}

func (k kind) list() *unstructured.UnstructuredList {
	return &unstructured.UnstructuredList{Object: map[string]any{"apiVersion": k.apiVersion, "kind": k.name + "List"}}
}

// key names a virtual object, and so its copy. It is what the queue holds.
type key struct {
	kind kind
	client.ObjectKey
}

func keyOf(ref *vtranslate.ObjectRef) key {
	return key{kind{ref.GetApiVersion(), ref.GetKind()}, client.ObjectKey{Namespace: ref.GetNamespace(), Name: ref.GetName()}}
}

func (k kind) virtualKey(object client.Object) key {
	return key{k, client.ObjectKeyFromObject(object)}
}

// hostKey names the virtual object that a host object belongs to, if any.
func (k kind) hostKey(object client.Object) (key, bool) {
	if k == nodes {
		return k.virtualKey(object), true
	}
	namespace, name, ok := vtranslate.VirtualName(object)
	return key{k, client.ObjectKey{Namespace: namespace, Name: name}}, ok
}

func (k key) ref() *vtranslate.ObjectRef {
	return &vtranslate.ObjectRef{ApiVersion: k.kind.apiVersion, Kind: k.kind.name, Namespace: k.Namespace, Name: k.Name}
}
