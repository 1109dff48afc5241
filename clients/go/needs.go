package vtranslate

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/vtranslate/vtranslate/clients/go/vtranslatev1"
)

// The longest honest chain is short: a budget's pods, their ReplicaSets, their Deployments.
const maxLookupRounds = 10

// Getter looks objects up in a cluster or in a cache of it. [API] is one.
type Getter interface {
	// Get returns the object that ref names, or without a name all of its kind in the namespace. It may leave out
	// those that [LabelSelector] or the name prefix do not match; if it does not, the client does.
	// Finding nothing is no error.
	Get(ctx context.Context, ref *ObjectRef) ([]runtime.Object, error)
}

// GetterFunc makes a function a [Getter].
type GetterFunc func(ctx context.Context, ref *ObjectRef) ([]runtime.Object, error)

// Get calls f.
func (f GetterFunc) Get(ctx context.Context, ref *ObjectRef) ([]runtime.Object, error) {
	return f(ctx, ref)
}

// LabelSelector returns a need's selector. One that cannot be read selects everything, since more is never wrong.
func LabelSelector(need *ObjectRef) labels.Selector {
	selector, err := labels.Parse(need.GetLabelSelector())
	if err != nil {
		return labels.Everything()
	}
	return selector
}

// lookups points at the part of a request that answers needs.
type lookups struct {
	related  *[]*vtranslatev1.Object
	lookedUp *[]*ObjectRef
}

type needy interface {
	GetNeeds() []*ObjectRef
}

// unmetNeeds marks an error that keeps what an answer needs from the service, and would do so again.
type unmetNeeds struct{ error }

func (u unmetNeeds) Unwrap() error { return u.error }

// resolve asks, adds what the answer needs to the request, and asks again, until nothing is missing.
func resolve[Answer needy](ctx context.Context, encoder encoder, getter Getter, request lookups, ask func() (Answer, error)) (Answer, error) {
	var none Answer
	for round := range maxLookupRounds {
		answer, err := ask()
		if round > 0 && IsRefusal(err) {
			return none, unmetNeeds{err}
		}
		if err != nil || getter == nil || len(answer.GetNeeds()) == 0 {
			return answer, err
		}
		for _, need := range answer.GetNeeds() {
			found, err := getter.Get(ctx, need)
			if err != nil {
				return none, lookUpError(need, err)
			}
			encoded, err := encoder.many(describe(need), found, trimmerOf(need))
			if err != nil {
				return none, unmetNeeds{err}
			}
			*request.related = append(*request.related, encoded...)
			*request.lookedUp = append(*request.lookedUp, need)
		}
	}
	return none, errEndlessNeeds
}

var errEndlessNeeds = unmetNeeds{fmt.Errorf("the service still needs more after %d rounds of look-ups", maxLookupRounds)}

func lookUpError(need *ObjectRef, err error) error {
	if isLasting(err) {
		err = unmetNeeds{err}
	}
	return fmt.Errorf("looking up %s: %w", describe(need), err)
}

func isUnmet(err error) bool {
	return errors.As(err, new(unmetNeeds))
}

// isLasting tells a cluster that will not give an object from one that could not just now.
func isLasting(err error) bool {
	return apierrors.IsForbidden(err) || apierrors.IsNotFound(err) || apierrors.IsMethodNotSupported(err) ||
		apierrors.IsBadRequest(err) || meta.IsNoMatchError(err)
}

// trimmerOf gives what a need asks of an object, which is nothing if it does not match.
func trimmerOf(need *ObjectRef) func(*Document) string {
	matches, fields := Matcher(need), shapeOf(need.GetFields()...)
	return func(object *Document) string {
		switch {
		case !matches(object):
			return ""
		case fields == nil:
			return withoutManagedFields(object)
		default:
			return fields.keep(object.JSON)
		}
	}
}
