package main

import (
	"context"

	"k8s.io/utils/lru"

	vtranslate "github.com/vtranslate/vtranslate/clients/go"
	"github.com/vtranslate/vtranslate/clients/go/vtranslatev1"
)

const guessedNamespaces = 256

// amender asks the service about one copy.
type amender struct {
	vcluster vcluster
	service  *vtranslate.Client
	// live reads the API servers, and cached the keeper's watches. That is nil where no keeper runs.
	live, cached vtranslate.Finder
	// guesses are the look-ups of each namespace's last new pod, which spare the next one a call.
	guesses *lru.Cache
}

// ask takes nil for the virtual object of a new Service, for the copy of a new object, and for a move that is over.
func (a *amender) ask(ctx context.Context, proposed, virtual, current *object, move *vtranslatev1.LabelMove) (*vtranslate.Amendment, error) {
	request := &vtranslatev1.AmendCopyRequest{
		Proposed: proposed.message(), VirtualObject: virtual.message(), Current: current.message(), LabelMove: move,
		EnforcedTolerations: a.vcluster.tolerations, EnforcedNodeSelector: a.vcluster.nodeSelector,
	}
	find := a.finderFor(proposed.kind)
	if proposed.kind != pods || current != nil {
		return a.service.AmendCopy(ctx, request, find)
	}
	guess, _ := a.guesses.Get(virtual.namespace)
	questions, _ := guess.([]*vtranslate.LookUp)
	request.LookUps = vtranslate.FindExpected(ctx, questions, find)
	answer, err := a.service.AmendCopy(ctx, request, find)
	a.guesses.Add(virtual.namespace, answer.GetLookUps())
	return answer, err
}

// finderFor keeps Services from the keeper, since a replica that does not lead creates them too.
func (a *amender) finderFor(subject *kind) vtranslate.Finder {
	return func(ctx context.Context, question *vtranslate.LookUp) (*vtranslate.LookUp, error) {
		isForBudgets := question.GetObjects().GetKind() == budgets.Kind
		switch {
		case a.cached != nil && (isForBudgets || subject == budgets):
			return a.cached(ctx, question)
		case isForBudgets:
			// There is none to raise.
			return vtranslate.Find(question, nil), nil
		default:
			return a.live(ctx, question)
		}
	}
}
