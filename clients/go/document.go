package vtranslate

import (
	"strings"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/vtranslate/vtranslate/clients/go/vtranslatev1"
)

// Document is a Kubernetes object as JSON, with the little metadata that syncing reads. Nothing may change one.
type Document struct {
	// JSON holds no token of a pod.
	JSON                                        string
	Kind, Namespace, Name, UID, ResourceVersion string
	Labels, Annotations                         StringMap
}

// Unread are the fields of one kind that no call reads.
type Unread struct{ fields shape }

// UnreadOf takes one of the kinds that [Client.GetTenant] lists as unread.
func UnreadOf(kind *ObjectRef) Unread {
	return Unread{shapeOf(kind.GetFields()...)}
}

// NewDocument takes an object of an API server, with its apiVersion and kind. It drops what is unread, and blanks tokens.
func NewDocument(side Side, json string, unread Unread) *Document {
	document := parseDocument(unread.fields.drop(withoutEscapes(json)))
	if blanked := document.withoutTokens(side); len(blanked) != len(document.JSON) {
		return parseDocument(blanked)
	}
	return document
}

func parseDocument(json string) *Document {
	d := &Document{JSON: json, Kind: gjson.Get(json, "kind").Str}
	for key, value := range gjson.Get(json, "metadata").ForEach {
		switch key.Str {
		case "namespace":
			d.Namespace = value.Str
		case "name":
			d.Name = value.Str
		case "uid":
			d.UID = value.Str
		case "resourceVersion":
			d.ResourceVersion = value.Str
		case "labels":
			d.Labels = StringMap(value.Raw)
		case "annotations":
			d.Annotations = StringMap(value.Raw)
		}
	}
	return d
}

// Owner names the virtual object that a host object is synced with: the one that it claims to be the copy of, or the
// pod whose tokens it holds. The ref has no `api_version` if it is of the host object's own kind, and is nil if there is none.
func (d *Document) Owner() *ObjectRef {
	namespace := d.Annotations.Get(objectNamespaceAnnotation)
	if pod := d.tokensOf(); pod != "" {
		return &ObjectRef{ApiVersion: "v1", Kind: "Pod", Namespace: d.Labels.Get(namespaceLabel), Name: pod}
	}
	if name := d.Annotations.Get(objectNameAnnotation); name != "" {
		return &ObjectRef{Kind: d.Kind, Namespace: namespace, Name: name}
	}
	return nil
}

// Version is the resourceVersion, or empty for nil.
func (d *Document) Version() string {
	if d == nil {
		return ""
	}
	return d.ResourceVersion
}

// Unstructured decodes the object. Nil gives nil.
func (d *Document) Unstructured() (*unstructured.Unstructured, error) {
	if d == nil {
		return nil, nil
	}
	object := &unstructured.Unstructured{}
	return object, Decode(d.message(), object)
}

func (d *Document) message() *vtranslatev1.Object {
	if d == nil {
		return nil
	}
	return messageOf(d.JSON)
}

func messageOf(json string) *vtranslatev1.Object {
	return &vtranslatev1.Object{Form: &vtranslatev1.Object_Json{Json: []byte(json)}}
}

// Matcher tells the objects that a ref names, among those of its kind.
func Matcher(ref *ObjectRef) func(*Document) bool {
	selector := LabelSelector(ref)
	return func(d *Document) bool {
		return (ref.GetName() == "" || d.Name == ref.GetName()) && strings.HasPrefix(d.Name, ref.GetNamePrefix()) && selector.Matches(d.Labels)
	}
}

// StringMap is labels or annotations as JSON, which are read without being decoded.
type StringMap string

var _ labels.Labels = StringMap("")

// Lookup returns a key's value, and whether it has one.
func (m StringMap) Lookup(key string) (string, bool) {
	value := gjson.Get(string(m), gjson.Escape(key))
	return value.Str, value.Exists()
}

// Get returns a key's value, or "".
func (m StringMap) Get(key string) string {
	value, _ := m.Lookup(key)
	return value
}

// Has reports whether a key is there.
func (m StringMap) Has(key string) bool {
	_, ok := m.Lookup(key)
	return ok
}
