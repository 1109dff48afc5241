package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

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

// sync syncs one object, and tells the tenant what came of it.
func (r *reconciler) sync(ctx context.Context, object key) (vtranslate.Outcome, error) {
	if object.kind != pdbs {
		outcome, err := r.syncer.Sync(ctx, object.ref())
		r.reporter.report(object, outcome, err)
		return outcome, err
	}
	defer r.lockBudget(object)()
	return r.syncBudget(ctx, object)
}

// lockBudget lets one worker at a time at a budget, or one that read the old scale could write last.
func (r *reconciler) lockBudget(budget key) (unlock func()) {
	r.budgetLocks.LockKey(budget.String())
	return func() { _ = r.budgetLocks.UnlockKey(budget.String()) }
}

func (r *reconciler) syncBudget(ctx context.Context, budget key) (outcome vtranslate.Outcome, err error) {
	err = r.counted.Record(budget.String(), r.virtual, func(virtual vtranslate.Getter) (err error) {
		syncer := *r.syncer
		// The host's cache could still show a budget that has just been lowered.
		syncer.VirtualCache, syncer.HostCache = virtual, nil
		outcome, err = syncer.Sync(ctx, budget.ref())
		return err
	})
	if outcome.Virtual == nil {
		r.counted.Forget(budget.String())
	}
	r.reporter.report(budget, outcome, err)
	return outcome, err
}

func (r *reconciler) syncBudgetsOver(ctx context.Context, pod *unstructured.Unstructured) error {
	budgets, err := r.virtual.budgetsOver(ctx, pod)
	if err != nil {
		return err
	}
	for i := range budgets {
		if err := r.raise(ctx, pdbs.virtualKey(&budgets[i]), pod); err != nil {
			return fmt.Errorf("raising the budget %s first: %w", budgets[i].GetName(), err)
		}
	}
	return nil
}

// raise returns nil once the host's budget is high enough for a pod.
func (r *reconciler) raise(ctx context.Context, budget key, pod *unstructured.Unstructured) error {
	if r.counted.Saw(budget.String(), pod) {
		return nil
	}
	defer r.lockBudget(budget)()
	if r.counted.Saw(budget.String(), pod) {
		return nil
	}
	if _, err := r.syncBudget(ctx, budget); !errors.Is(err, vtranslate.ErrSurplusPods) {
		return err
	}
	return nil
}

func (s side) budgetsOver(ctx context.Context, pod client.Object) ([]unstructured.Unstructured, error) {
	budgets, err := s.list(ctx, pdbs, client.InNamespace(pod.GetNamespace()))
	return slices.DeleteFunc(budgets, func(budget unstructured.Unstructured) bool { return !vtranslate.BudgetCovers(&budget, pod) }), err
}

func isUncomputable(finding *vtranslatev1.Finding) bool {
	return finding.GetCode() == vtranslate.FindingBudgetUncomputable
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
