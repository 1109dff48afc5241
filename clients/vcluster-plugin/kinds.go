package main

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	vtranslate "github.com/vtranslate/vtranslate/clients/go"
	"github.com/vtranslate/vtranslate/clients/go-syncer/engine"
)

// kind is one whose copies are amended.
type kind struct {
	schema.GroupVersionKind
	resource string
	// setting is its key under sync.toHost in vcluster.yaml.
	setting string
	// selects means that it has a selector of pods.
	selects bool
}

var (
	pods     = &kind{schema.FromAPIVersionAndKind("v1", "Pod"), "pods", "pods", false}
	services = &kind{schema.FromAPIVersionAndKind("v1", "Service"), "services", "services", true}
	budgets  = &kind{schema.FromAPIVersionAndKind("policy/v1", "PodDisruptionBudget"), "poddisruptionbudgets", "podDisruptionBudgets", true}
	// kinds begin with pods, so that a pass over all copies writes a label before anything selects by it.
	kinds = []*kind{
		pods, services, budgets,
		{schema.FromAPIVersionAndKind("networking.k8s.io/v1", "NetworkPolicy"), "networkpolicies", "networkPolicies", true},
		{schema.FromAPIVersionAndKind("networking.k8s.io/v1", "Ingress"), "ingresses", "ingresses", false},
		{schema.FromAPIVersionAndKind("v1", "PersistentVolumeClaim"), "persistentvolumeclaims", "persistentVolumeClaims", false},
	}
	configMaps = &kind{GroupVersionKind: schema.FromAPIVersionAndKind("v1", "ConfigMap"), resource: "configmaps"}
)

// name is that of one object, on either side.
type name struct {
	*kind
	namespace, name string
}

func (n name) key() engine.Key {
	return engine.Key{Kind: engine.Kind{Group: n.Group, Kind: n.Kind}, Namespace: n.namespace, Name: n.name}
}

func (n name) ref() *vtranslate.ObjectRef {
	return &vtranslate.ObjectRef{ApiVersion: n.GroupVersion().String(), Kind: n.Kind, Namespace: n.namespace, Name: n.name}
}

// String is for logs and errors.
func (n name) String() string {
	return n.Kind + " " + n.namespace + "/" + n.name
}
