package engine

import (
	"path"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	vtranslate "github.com/vtranslate/vtranslate/clients/go"
)

// Kind has no version, since one object can be named in several.
type Kind = schema.GroupKind

// Key names the subject of a sync: a virtual object, and so its copy, or an original of the host's.
type Key struct {
	Kind            Kind
	Namespace, Name string
}

func kindOf(ref *vtranslate.ObjectRef) Kind {
	return schema.FromAPIVersionAndKind(ref.GetApiVersion(), ref.GetKind()).GroupKind()
}

// versionOf is empty for a ref that names only a group.
func versionOf(ref *vtranslate.ObjectRef) string {
	return ref.GetApiVersion()[strings.IndexByte(ref.GetApiVersion(), '/')+1:]
}

func keyOf(ref *vtranslate.ObjectRef) Key {
	return Key{kindOf(ref), ref.GetNamespace(), ref.GetName()}
}

func apiVersionOf(kind Kind, version string) string {
	return kind.WithVersion(version).GroupVersion().String()
}

func (k Key) ref(version string) *vtranslate.ObjectRef {
	return &vtranslate.ObjectRef{ApiVersion: apiVersionOf(k.Kind, version), Kind: k.Kind.Kind, Namespace: k.Namespace, Name: k.Name}
}

func (k Key) String() string {
	return k.Kind.String() + " " + path.Join(k.Namespace, k.Name)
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
