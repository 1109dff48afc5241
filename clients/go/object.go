package vtranslate

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/vtranslate/vtranslate/clients/go/vtranslatev1"
)

const (
	namespaceLabel            = "vcluster.loft.sh/namespace"
	objectNameAnnotation      = "vcluster.loft.sh/object-name"
	objectNamespaceAnnotation = "vcluster.loft.sh/object-namespace"
)

// ObjectRef names an object, or without a name all objects of a kind.
type ObjectRef = vtranslatev1.ObjectRef

// VirtualName says which virtual object a host object claims to be the copy of.
// Whether it is, only the service decides.
func VirtualName(host metav1.Object) (namespace, name string, ok bool) {
	if pod := tokensOf(host); pod != "" {
		return host.GetLabels()[namespaceLabel], TokenSecretName(pod), true
	}
	annotations := host.GetAnnotations()
	name = annotations[objectNameAnnotation]
	return annotations[objectNamespaceAnnotation], name, name != ""
}

// Decode reads an object of an answer into a typed object, an Unstructured or a map, replacing what was there.
func Decode(object *vtranslatev1.Object, into any) error {
	if len(object.GetJson()) == 0 {
		return errors.New("the answer has no such object")
	}
	if target := reflect.ValueOf(into); target.Kind() == reflect.Pointer && !target.IsNil() {
		target.Elem().SetZero()
	}
	return json.Unmarshal(object.GetJson(), into)
}

func describe(ref *ObjectRef) string {
	return strings.TrimSpace(ref.GetKind() + " " + path.Join(ref.GetNamespace(), ref.GetName()))
}

// content is an object as JSON sees it.
type content = map[string]any

// encoder turns callers' objects into the API's. It never changes them: they may belong to a cache.
type encoder struct {
	scheme runtime.ObjectTyper
}

// one encodes an object that may be absent, after trim.
func (e encoder) one(field string, object runtime.Object, trim func(content) content) (*vtranslatev1.Object, error) {
	if isNil(object) {
		return nil, nil
	}
	fields, err := e.content(object)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", field, err)
	}
	return marshal(trim(fields))
}

// many encodes objects and the items of lists, each after trim.
func (e encoder) many(field string, objects []runtime.Object, trim func(content) content) ([]*vtranslatev1.Object, error) {
	return e.matching(field, objects, func(runtime.Object) bool { return true }, trim)
}

// matching is many for those that match. The others are not even converted.
func (e encoder) matching(field string, objects []runtime.Object, matches func(runtime.Object) bool, trim func(content) content) ([]*vtranslatev1.Object, error) {
	var encoded []*vtranslatev1.Object
	add := func(object runtime.Object) error {
		if !matches(object) {
			return nil
		}
		fields, err := e.content(object)
		if err != nil {
			return err
		}
		item, err := marshal(trim(fields))
		encoded = append(encoded, item)
		return err
	}
	for i, object := range objects {
		var err error
		switch {
		case isNil(object):
		case meta.IsListType(object):
			err = meta.EachListItem(object, add)
		default:
			err = add(object)
		}
		if err != nil {
			return nil, fmt.Errorf("%s[%d]: %w", field, i, err)
		}
	}
	return encoded, nil
}

// content returns the object's fields with its kind set and its tokens blank. The top level and
// the metadata are copies, and the rest may be shared.
func (e encoder) content(object runtime.Object) (content, error) {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	if err != nil {
		return nil, err
	}
	fields = maps.Clone(fields)
	if _, untyped := object.(runtime.Unstructured); !untyped && object.GetObjectKind().GroupVersionKind().Kind == "" {
		if e.scheme == nil {
			return nil, fmt.Errorf("the %T has no kind: set its TypeMeta, or Config.Scheme", object)
		}
		kinds, _, err := e.scheme.ObjectKinds(object)
		if err != nil {
			return nil, err
		}
		fields["apiVersion"], fields["kind"] = kinds[0].ToAPIVersionAndKind()
	}
	if metadata, ok := fields["metadata"].(content); ok {
		metadata = maps.Clone(metadata)
		blankTokens(metadata)
		fields["metadata"] = metadata
	}
	return fields, nil
}

func whole(fields content) content {
	return fields
}

// withoutManagedFields drops what is often half of an object, and is read only on the one being translated.
func withoutManagedFields(fields content) content {
	if metadata, ok := fields["metadata"].(content); ok {
		delete(metadata, "managedFields")
	}
	return fields
}

func marshal(fields content) (*vtranslatev1.Object, error) {
	data, err := compactJSON(fields)
	return &vtranslatev1.Object{Form: &vtranslatev1.Object_Json{Json: data}}, err
}

// isNil also sees a nil pointer in the interface, which is what a failed Get leaves behind.
func isNil(object runtime.Object) bool {
	value := reflect.ValueOf(object)
	return !value.IsValid() || value.Kind() == reflect.Pointer && value.IsNil()
}
