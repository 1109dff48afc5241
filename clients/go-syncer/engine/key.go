package engine

import (
	"path"

	vtranslate "github.com/vtranslate/vtranslate/clients/go"
)

// Kind is a Kubernetes kind in one version.
type Kind struct{ APIVersion, Name string }

// Policy says which objects of a kind are synced. The zero value syncs all of the virtual cluster's.
type Policy struct {
	// FromHost means that the host has the originals, under the same names.
	FromHost bool
	// OnDemand gives an object a copy only once another uses it. The copy is then kept up to date for as long as its
	// original exists, since another syncer's objects may use it.
	OnDemand bool
	// Demanded, if set, tells the originals that need no user.
	Demanded func(original *vtranslate.Document) bool
}

// sides returns where the originals are, and where the copies.
func (p Policy) sides() (origin, destination vtranslate.Side) {
	if p.FromHost {
		return vtranslate.Host, vtranslate.Virtual
	}
	return vtranslate.Virtual, vtranslate.Host
}

// Key names a virtual object, and so its copy.
type Key struct {
	Kind            Kind
	Namespace, Name string
}

func kindOf(ref *vtranslate.ObjectRef) Kind {
	return Kind{ref.GetApiVersion(), ref.GetKind()}
}

// Ref is the key as the service takes it.
func (k Key) Ref() *vtranslate.ObjectRef {
	return &vtranslate.ObjectRef{ApiVersion: k.Kind.APIVersion, Kind: k.Kind.Name, Namespace: k.Namespace, Name: k.Name}
}

func (k Key) String() string {
	return k.Kind.Name + " " + path.Join(k.Namespace, k.Name)
}

// index holds sets by a key, and no empty ones.
type index[K, V comparable] map[K]map[V]struct{}

func (i index[K, V]) add(key K, value V) {
	if i[key] == nil {
		i[key] = map[V]struct{}{}
	}
	i[key][value] = struct{}{}
}

func (i index[K, V]) remove(key K, value V) {
	if delete(i[key], value); len(i[key]) == 0 {
		delete(i, key)
	}
}
