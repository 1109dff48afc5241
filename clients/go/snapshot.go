package vtranslate

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Snapshot knows the kinds and fields of host objects that [Client.CheckScheduling] reads.
type Snapshot struct {
	kinds  []schema.GroupVersionKind
	byKind map[string]shape
}

// Snapshot asks the service for those kinds and fields.
func (c *Client) Snapshot(ctx context.Context) (Snapshot, error) {
	tenant, err := c.GetTenant(ctx)
	snapshot := Snapshot{byKind: map[string]shape{}}
	for _, kind := range tenant.GetSnapshot() {
		snapshot.kinds = append(snapshot.kinds, schema.FromAPIVersionAndKind(kind.GetApiVersion(), kind.GetKind()))
		snapshot.byKind[kind.GetKind()] = shapeOf(kind.GetFields()...)
	}
	return snapshot, err
}

// Kinds returns the kinds to list on the host.
func (s Snapshot) Kinds() []schema.GroupVersionKind {
	return slices.Clone(s.kinds)
}

// Trim returns a host object with only those fields, for keeping a snapshot small: no environment, command or
// annotation of a pod stays. Other kinds come back whole.
func (s Snapshot) Trim(object *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	document, err := encoder{}.document(Host, object)
	if err != nil {
		return nil, err
	}
	return parseDocument(s.trim(document)).Unstructured()
}

func (s Snapshot) trim(object *Document) string {
	return s.byKind[object.Kind].keep(object.JSON)
}
