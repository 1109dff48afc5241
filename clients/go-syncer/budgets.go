package main

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	vtranslate "github.com/vtranslate/vtranslate/clients/go"
	"github.com/vtranslate/vtranslate/clients/go/vtranslatev1"
)

// keepBudgetOrder sees to it that a host budget is never too low for the pods that run there, which would let a
// drain take every replica: it rises before pods are created, and falls after they have begun to terminate.
func (r *reconciler) keepBudgetOrder(ctx context.Context, step vtranslate.Step) error {
	if step.Direction != vtranslate.ToHost || step.Virtual == nil {
		return nil
	}
	switch action := step.Result.GetAction(); {
	case step.Virtual.GetKind() == pods.name && action == vtranslatev1.Action_ACTION_CREATE:
		return r.syncBudgetsOver(ctx, step.Virtual)
	case step.Virtual.GetKind() == pdbs.name && action == vtranslatev1.Action_ACTION_UPDATE:
		return r.holdWhileSurplus(ctx, step)
	default:
		return nil
	}
}

// sync lets one worker at a time at a budget, or one that read the old scale could write last.
func (r *reconciler) sync(ctx context.Context, syncer *vtranslate.Syncer, object key) (vtranslate.Outcome, error) {
	if object.kind == pdbs {
		r.budgetLocks.LockKey(object.String())
		defer func() { _ = r.budgetLocks.UnlockKey(object.String()) }()
	}
	return syncer.Sync(ctx, object.ref())
}

func (r *reconciler) syncBudgetsOver(ctx context.Context, pod *unstructured.Unstructured) error {
	budgets, err := r.virtual.list(ctx, pdbs, client.InNamespace(pod.GetNamespace()))
	if err != nil {
		return err
	}
	// The cache could still show a budget that has just been lowered.
	uncached := *r.syncer
	uncached.HostCache = nil
	for i := range budgets {
		if !vtranslate.BudgetCovers(&budgets[i], pod) {
			continue
		}
		_, err = r.sync(ctx, &uncached, pdbs.virtualKey(&budgets[i]))
		// A budget that can never be written gets its own Event, and must not stop its pods for good.
		hopeless := vtranslate.IsRefusal(err) || apierrors.IsInvalid(err)
		if err != nil && !hopeless && !errors.Is(err, vtranslate.ErrSurplusPods) {
			return fmt.Errorf("raising the budget %s first: %w", budgets[i].GetName(), err)
		}
	}
	return nil
}

func (r *reconciler) holdWhileSurplus(ctx context.Context, step vtranslate.Step) error {
	answer, err := step.Result.Unstructured()
	if err != nil {
		return err
	}
	return r.syncer.Client.CheckBudgetOrder(ctx, vtranslate.BudgetUpdate{
		Virtual: step.Virtual,
		Current: step.Host,
		Wanted:  answer,
		Getter:  r.virtual,
		HostPods: func(ctx context.Context, selector labels.Selector) ([]unstructured.Unstructured, error) {
			return r.host.list(ctx, pods, client.MatchingLabelsSelector{Selector: selector})
		},
	})
}
