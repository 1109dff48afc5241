package vtranslate

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Snapshot knows the fields of host objects that [Client.CheckScheduling] reads.
type Snapshot struct{ byKind map[string]shape }

// Snapshot asks the service for those fields.
func (c *Client) Snapshot(ctx context.Context) (Snapshot, error) {
	tenant, err := c.GetTenant(ctx)
	snapshot := Snapshot{map[string]shape{}}
	for _, kind := range tenant.GetSnapshot() {
		snapshot.byKind[kind.GetKind()] = shapeOf(kind.GetFields()...)
	}
	return snapshot, err
}

// Trim returns a host Node, Pod or Namespace with only those fields, for keeping a snapshot small: no environment,
// command or annotation stays. Other kinds come back whole.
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
