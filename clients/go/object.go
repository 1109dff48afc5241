package vtranslate

import (
	"errors"
	"fmt"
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

// one encodes an object that may be absent.
func (e encoder) one(field string, side Side, object runtime.Object) (*vtranslatev1.Object, error) {
	document, err := e.document(side, object)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", field, err)
	}
	return document.message(), nil
}

// many encodes objects and the items of lists. It leaves out those that trim makes empty.
func (e encoder) many(field string, objects []runtime.Object, trim func(*Document) string) (encoded []*vtranslatev1.Object, err error) {
	for i, object := range objects {
		err := eachItem(object, func(item runtime.Object) error {
			document, err := e.document(Virtual, item)
			if err != nil {
				return err
			}
			if json := trim(document); json != "" {
				encoded = append(encoded, messageOf(json))
			}
			return nil
		})
		if err != nil {
			return nil, fmt.Errorf("%s[%d]: %w", field, i, err)
		}
	}
	return encoded, nil
}

func (e encoder) documents(side Side, objects ...runtime.Object) (documents []*Document, err error) {
	for _, object := range objects {
		err := eachItem(object, func(item runtime.Object) error {
			document, err := e.document(side, item)
			documents = append(documents, document)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return documents, nil
}

func eachItem(object runtime.Object, see func(runtime.Object) error) error {
	switch {
	case isNil(object):
		return nil
	case meta.IsListType(object):
		return meta.EachListItem(object, see)
	default:
		return see(object)
	}
}

// document returns an object with its kind set, or nil for nil.
func (e encoder) document(side Side, object runtime.Object) (*Document, error) {
	if isNil(object) {
		return nil, nil
	}
	var fields any = object
	untyped, isUntyped := object.(runtime.Unstructured)
	if isUntyped {
		fields = untyped.UnstructuredContent()
	}
	json, err := compactJSON(fields)
	if err == nil && !isUntyped && object.GetObjectKind().GroupVersionKind().Kind == "" {
		json, err = e.withKind(json, object)
	}
	if err != nil {
		return nil, err
	}
	return NewDocument(side, json, Unread{}), nil
}

func (e encoder) withKind(json string, typed runtime.Object) (string, error) {
	if e.scheme == nil {
		return "", fmt.Errorf("the %T has no kind: set its TypeMeta, or Config.Scheme", typed)
	}
	kinds, _, err := e.scheme.ObjectKinds(typed)
	if err != nil {
		return "", err
	}
	apiVersion, kind := kinds[0].ToAPIVersionAndKind()
	if json, err = withField(json, apiVersion, "apiVersion"); err != nil {
		return "", err
	}
	return withField(json, kind, "kind")
}

// withoutManagedFields drops what is often half of an object, and is read only on the one being translated.
func withoutManagedFields(object *Document) string {
	return shape{"metadata": {"managedFields": nil}}.drop(object.JSON)
}

// isNil also sees a nil pointer in the interface, which is what a failed Get leaves behind.
func isNil(object runtime.Object) bool {
	value := reflect.ValueOf(object)
	return !value.IsValid() || value.Kind() == reflect.Pointer && value.IsNil()
}
