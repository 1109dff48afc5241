package vtranslate

import (
	"context"
	"errors"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/vtranslate/vtranslate/clients/go/vtranslatev1"
)

// FieldManager goes with every write. The service tells its own fields from the tenant's by this name.
const FieldManager = "vtranslate"

// Side is one of a tenant's two clusters.
type Side = vtranslatev1.Side

// The two sides.
const (
	Virtual = vtranslatev1.Side_SIDE_VIRTUAL
	Host    = vtranslatev1.Side_SIDE_HOST
)

// Server is one cluster's API server, never a cache of it, spoken to in JSON. [Clusters.Servers] makes them of dynamic
// clients. Its errors are those of apimachinery.
type Server interface {
	// Read returns the object that ref names, if it exists, or a subresource of it. Without a name it lists, and may
	// leave out what [Matcher] does not match.
	Read(ctx context.Context, ref *ObjectRef, subresource string) ([]*Document, error)
	// Write makes one call, and returns what came back. For a deletion that is nil, unless the object lingers.
	Write(ctx context.Context, write *vtranslatev1.Write) (*Document, error)
}

// Servers are the two sides.
type Servers map[Side]Server

// Servers returns the clusters as an [Exchange] takes them.
func (c Clusters) Servers() Servers {
	return Servers{Virtual: dynamicServer{c.Virtual, Virtual}, Host: dynamicServer{c.Host, Host}}
}

func (s Servers) of(side Side) (Server, error) {
	if server, ok := s[side]; ok {
		return server, nil
	}
	return nil, errors.New("this client does not know that side: upgrade it")
}

// ErrUnknownVerb is a [Server]'s answer to a write that a later service has come up with.
var ErrUnknownVerb = errors.New("this client does not know that verb: upgrade it")

type dynamicServer struct {
	api  API
	side Side
}

func (s dynamicServer) Read(ctx context.Context, ref *ObjectRef, subresource string) ([]*Document, error) {
	found, err := s.api.read(ctx, ref, subresource)
	if err != nil {
		return nil, err
	}
	return encoder{}.documents(s.side, found...)
}

func (s dynamicServer) Write(ctx context.Context, write *vtranslatev1.Write) (*Document, error) {
	resource, err := s.api.resourceOf(write.GetTarget())
	if err != nil {
		return nil, err
	}
	result, err := send(ctx, resource, write)
	if err != nil || result == nil {
		return nil, err
	}
	return encoder{}.document(s.side, result)
}

func send(ctx context.Context, resource Resource, write *vtranslatev1.Write) (runtime.Object, error) {
	name, subresources := write.GetTarget().GetName(), strings.Fields(write.GetSubresource())
	switch write.GetVerb() {
	case vtranslatev1.Verb_VERB_CREATE:
		object := &unstructured.Unstructured{}
		if err := Decode(write.GetBody(), object); err != nil {
			return nil, err
		}
		return resource.Create(ctx, object, metav1.CreateOptions{FieldManager: FieldManager}, subresources...)
	case vtranslatev1.Verb_VERB_PATCH:
		return resource.Patch(ctx, name, types.MergePatchType, write.GetBody().GetJson(), metav1.PatchOptions{FieldManager: FieldManager}, subresources...)
	case vtranslatev1.Verb_VERB_DELETE:
		var options metav1.DeleteOptions
		if err := Decode(write.GetBody(), &options); err != nil {
			return nil, err
		}
		if err := resource.Delete(ctx, name, options); err != nil {
			return nil, err
		}
		// A dynamic client does not say whether the object lingers.
		lingering, err := resource.Get(ctx, name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			return nil, nil
		}
		return lingering, err
	default:
		return nil, ErrUnknownVerb
	}
}
