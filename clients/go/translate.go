package vtranslate

import (
	"context"
	"errors"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/vtranslate/vtranslate/clients/go/vtranslatev1"
)

// The directions of a [Request].
const (
	ToHost    = vtranslatev1.Direction_DIRECTION_TO_HOST
	ToVirtual = vtranslatev1.Direction_DIRECTION_TO_VIRTUAL
)

// Request is both sides of one object. Objects are typed or unstructured; a typed one has already
// lost the fields that its Go type lacks.
type Request struct {
	// Object is the source, or nil when it is gone.
	Object runtime.Object
	// Current is the object on the destination side, or nil when there is none.
	Current runtime.Object
	// Direction is [ToHost] unless set.
	Direction vtranslatev1.Direction
	// Related are virtual objects, or lists of them, that the translation reads.
	Related []runtime.Object
	// LookedUp promises that Related holds all that matches these.
	LookedUp []*ObjectRef
	// Getter reads the virtual cluster. With it, the client looks up whatever the answer needs.
	Getter Getter
	// Explain asks for each change and the rule behind it.
	Explain bool
}

// Result is the service's answer for one object.
type Result struct {
	*vtranslatev1.TranslateObjectResponse
}

// Into reads the destination object, as it will be once the writes are done, into a typed or unstructured one.
func (r *Result) Into(object runtime.Object) error {
	return Decode(r.GetObject(), object)
}

// Unstructured returns the destination object as it will be once the writes are done.
func (r *Result) Unstructured() (*unstructured.Unstructured, error) {
	object := &unstructured.Unstructured{}
	if err := r.Into(object); err != nil {
		return nil, err
	}
	return object, nil
}

// Translate asks what an object's copy should be, and which writes make it so. It writes nothing.
//
// If what the answer needs cannot be read or sent, and would not be next time, the service is told why. Its answer
// then stands unless it is a preview: a budget blocks, and says why in a finding.
func (c *Client) Translate(ctx context.Context, request Request) (*Result, error) {
	message, err := c.translateRequest(request)
	if err != nil {
		return nil, err
	}
	message.Cluster = c.cluster
	related, lookedUp := message.GetRelated(), message.GetLookedUp()
	response, err := resolve(ctx, c.encoder, request.Getter, lookups{&message.Related, &message.LookedUp},
		func() (*vtranslatev1.TranslateObjectResponse, error) { return c.stub.TranslateObject(ctx, message) })
	if isUnmet(err) {
		message.Related, message.LookedUp = related, lookedUp
		response, err = c.translateDespite(ctx, message, err)
	}
	if err != nil {
		return nil, err
	}
	return &Result{response}, nil
}

func (c *Client) translateDespite(ctx context.Context, message *vtranslatev1.TranslateObjectRequest, failure error) (*vtranslatev1.TranslateObjectResponse, error) {
	message.LookUpFailure = strings.ToValidUTF8(failure.Error(), "")
	response, err := c.stub.TranslateObject(ctx, message)
	if IsRefusal(err) || len(response.GetNeeds()) > 0 || response.GetAction() == vtranslatev1.Action_ACTION_PREVIEW {
		return nil, failure
	}
	return response, err
}

func (c *Client) translateRequest(request Request) (*vtranslatev1.TranslateObjectRequest, error) {
	source, destination := Virtual, Host
	if request.Direction == ToVirtual {
		source, destination = destination, source
	}
	object, objectErr := c.encoder.one("Object", source, request.Object)
	current, currentErr := c.encoder.one("Current", destination, request.Current)
	related, relatedErr := c.encoder.many("Related", request.Related, withoutManagedFields)
	return &vtranslatev1.TranslateObjectRequest{
		Object:    object,
		Current:   current,
		Direction: request.Direction,
		Related:   related,
		LookedUp:  slices.Clone(request.LookedUp),
		Explain:   request.Explain,
	}, errors.Join(objectErr, currentErr, relatedErr)
}
