package vtranslate

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/vtranslate/vtranslate/clients/go/vtranslatev1"
)

// The longest honest chain is short: a budget's pods, their ReplicaSets, their Deployments.
const maxLookupRounds = 10

// Getter looks objects up in a cluster or in a cache of it. [API] is one.
type Getter interface {
	// Get returns the object that ref names, or without a name all of its kind in the namespace.
	// Finding nothing is no error.
	Get(ctx context.Context, ref *ObjectRef) ([]runtime.Object, error)
}

// GetterFunc makes a function a [Getter].
type GetterFunc func(ctx context.Context, ref *ObjectRef) ([]runtime.Object, error)

// Get calls f.
func (f GetterFunc) Get(ctx context.Context, ref *ObjectRef) ([]runtime.Object, error) {
	return f(ctx, ref)
}

// lookups points at the part of a request that answers needs.
type lookups struct {
	related  *[]*vtranslatev1.Object
	lookedUp *[]*ObjectRef
}

type needy interface {
	GetNeeds() []*ObjectRef
}

// resolve asks, adds what the answer needs to the request, and asks again, until nothing is missing.
func resolve[Answer needy](ctx context.Context, encoder encoder, getter Getter, request lookups, ask func() (Answer, error)) (Answer, error) {
	var none Answer
	for range maxLookupRounds {
		answer, err := ask()
		if err != nil || getter == nil || len(answer.GetNeeds()) == 0 {
			return answer, err
		}
		for _, need := range answer.GetNeeds() {
			found, err := getter.Get(ctx, need)
			if err != nil {
				return none, fmt.Errorf("looking up %s: %w", describe(need), err)
			}
			encoded, err := encoder.many(describe(need), found, withoutManagedFields)
			if err != nil {
				return none, err
			}
			*request.related = append(*request.related, encoded...)
			*request.lookedUp = append(*request.lookedUp, need)
		}
	}
	return none, fmt.Errorf("the service still needs more after %d rounds of look-ups", maxLookupRounds)
}
