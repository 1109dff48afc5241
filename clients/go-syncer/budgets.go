package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	vtranslate "github.com/vtranslate/vtranslate/clients/go"
	"github.com/vtranslate/vtranslate/clients/go/vtranslatev1"
)

var errSurplusPods = errors.New("the host still runs surplus pods")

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
		budget, err := readBudget(&budgets[i])
		if err != nil || !budget.selector.Matches(labels.Set(pod.GetLabels())) {
			continue
		}
		_, err = r.sync(ctx, &uncached, pdbs.virtualKey(&budgets[i]))
		// A budget that can never be written gets its own Event, and must not stop its pods for good.
		hopeless := vtranslate.IsRefusal(err) || apierrors.IsInvalid(err)
		if err != nil && !hopeless && !errors.Is(err, errSurplusPods) {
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
	current, currentErr := readBudget(step.Host)
	wanted, wantedErr := readBudget(answer)
	if err := errors.Join(currentErr, wantedErr); err != nil || wanted.minAvailable >= current.minAvailable {
		return err
	}
	counts, err := r.syncer.Client.ComputeBudget(ctx, vtranslate.BudgetRequest{PDB: step.Virtual, Getter: r.virtual})
	if err != nil {
		return err
	}
	hostPods, err := r.host.list(ctx, pods, client.MatchingLabelsSelector{Selector: wanted.selector})
	if err != nil {
		return err
	}
	// Only ready pods count against the scale, or a stuck rollout's extra pod would hold the budget for ever.
	var ready int32
	for i := range hostPods {
		pod := &hostPods[i]
		source, isCopy := pods.hostKey(pod)
		if !isCopy || pod.GetDeletionTimestamp() != nil {
			continue
		}
		if virtual := r.virtual.cached(ctx, source); virtual == nil || virtual.GetDeletionTimestamp() != nil {
			return errSurplusPods
		}
		if isReady(pod) {
			ready++
		}
	}
	if ready > counts.GetExpectedPods() {
		return errSurplusPods
	}
	return nil
}

type budget struct {
	selector     labels.Selector
	minAvailable int32
}

func readBudget(object *unstructured.Unstructured) (budget, error) {
	var pdb policyv1.PodDisruptionBudget
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &pdb); err != nil {
		return budget{}, err
	}
	selector, err := metav1.LabelSelectorAsSelector(pdb.Spec.Selector)
	if pdb.Spec.MinAvailable == nil {
		return budget{selector: selector}, err
	}
	return budget{selector: selector, minAvailable: pdb.Spec.MinAvailable.IntVal}, err
}

func isReady(pod *unstructured.Unstructured) bool {
	field, _, _ := unstructured.NestedFieldNoCopy(pod.Object, "status", "conditions")
	conditions, _ := field.([]any)
	return slices.ContainsFunc(conditions, func(item any) bool {
		condition, _ := item.(map[string]any)
		return condition["type"] == "Ready" && condition["status"] == "True"
	})
}
