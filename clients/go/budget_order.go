package vtranslate

import (
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
)

// FindingBudgetUncomputable is the code of the finding on a budget that blocks because it cannot be counted.
const FindingBudgetUncomputable = "budget-uncomputable"

// ErrSurplusPods means that a host budget must not be lowered yet. Try again when the host's pods have changed.
var ErrSurplusPods = errors.New("the host still runs surplus pods")

// BudgetUpdate is a change to a host PodDisruptionBudget that is about to be written.
type BudgetUpdate struct {
	// Virtual is the tenant's budget, Current its copy, and Wanted what the copy is to become.
	Virtual, Current, Wanted *unstructured.Unstructured
	// Getter reads the virtual cluster.
	Getter Getter
	// HostPods lists pods of the tenant's host namespace.
	HostPods func(context.Context, labels.Selector) ([]unstructured.Unstructured, error)
}

// CheckBudgetOrder returns [ErrSurplusPods] for an update that lowers a budget before the pods that a scale-down
// removes are terminating on the host, which would let a drain take every replica.
//
// The other half of the order is the caller's: before creating a pod, sync each budget that [BudgetCovers] it.
func (c *Client) CheckBudgetOrder(ctx context.Context, update BudgetUpdate) error {
	if minAvailable(update.Wanted) >= minAvailable(update.Current) {
		return nil
	}
	selector, ok := budgetSelector(update.Wanted)
	if !ok {
		return nil
	}
	pods, err := update.HostPods(ctx, selector)
	if err != nil {
		return err
	}
	ready, err := update.readyAmong(ctx, pods)
	// An integer does not follow the scale, and must be able to take the place of a budget that cannot be counted.
	_, isInteger, _ := unstructured.NestedInt64(update.Virtual.Object, "spec", "minAvailable")
	if err != nil || isInteger || ready <= minAvailable(update.Wanted) {
		return err
	}
	counts, err := c.ComputeBudget(ctx, BudgetRequest{PDB: update.Virtual, Getter: update.Getter})
	// Only ready pods count against the scale, or a stuck rollout's extra pod would hold the budget for ever.
	if err == nil && ready > int64(counts.GetExpectedPods()) {
		return ErrSurplusPods
	}
	return err
}

// readyAmong counts the host pods that are ready and stay. One that outlives its virtual pod is [ErrSurplusPods].
func (u BudgetUpdate) readyAmong(ctx context.Context, pods []unstructured.Unstructured) (ready int64, err error) {
	covered := &ObjectRef{ApiVersion: "v1", Kind: "Pod", Namespace: u.Virtual.GetNamespace()}
	if selector, ok := budgetSelector(u.Virtual); ok {
		covered.LabelSelector = selector.String()
	}
	listed, err := u.Getter.Get(ctx, covered)
	if err != nil {
		return 0, err
	}
	byName := make(map[string][]runtime.Object, len(listed))
	for i, pod := range listed {
		if metadata, err := meta.Accessor(pod); err == nil {
			byName[metadata.GetName()] = listed[i : i+1]
		}
	}
	for i := range pods {
		namespace, name, isCopy := VirtualName(&pods[i])
		if !isCopy || isTerminating(&pods[i]) {
			continue
		}
		virtual, isListed := byName[name]
		if !isListed {
			if virtual, err = u.Getter.Get(ctx, &ObjectRef{ApiVersion: "v1", Kind: "Pod", Namespace: namespace, Name: name}); err != nil {
				return 0, err
			}
		}
		if len(virtual) == 0 || isTerminating(virtual[0]) {
			return 0, ErrSurplusPods
		}
		if isReady(&pods[i]) {
			ready++
		}
	}
	return ready, nil
}

// MovesBudgets reports whether a change to a pod can move a host budget. Its status, which changes often, cannot.
func MovesBudgets(before, after metav1.Object) bool {
	return before.GetUID() != after.GetUID() || !maps.Equal(before.GetLabels(), after.GetLabels()) ||
		!before.GetDeletionTimestamp().Equal(after.GetDeletionTimestamp()) ||
		!reflect.DeepEqual(before.GetOwnerReferences(), after.GetOwnerReferences())
}

// BudgetCovers reports whether a PodDisruptionBudget selects a pod of the same cluster.
func BudgetCovers(budget *unstructured.Unstructured, pod metav1.Object) bool {
	selector, ok := budgetSelector(budget)
	return ok && budget.GetNamespace() == pod.GetNamespace() && selector.Matches(labels.Set(pod.GetLabels()))
}

// budgetSelector is not ok for a selector that is absent or invalid: either selects nothing.
func budgetSelector(budget *unstructured.Unstructured) (selector labels.Selector, ok bool) {
	field, _, _ := unstructured.NestedFieldNoCopy(budget.Object, "spec", "selector")
	fields, ok := field.(content)
	var written metav1.LabelSelector
	if !ok || runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &written) != nil {
		return nil, false
	}
	selector, err := metav1.LabelSelectorAsSelector(&written)
	return selector, err == nil
}

// minAvailable is zero for a copy that vcluster left with a percentage or with maxUnavailable.
func minAvailable(budget *unstructured.Unstructured) int64 {
	count, _, _ := unstructured.NestedInt64(budget.Object, "spec", "minAvailable")
	return count
}

func isTerminating(object runtime.Object) bool {
	metadata, err := meta.Accessor(object)
	return err == nil && metadata.GetDeletionTimestamp() != nil
}

func isReady(pod *unstructured.Unstructured) bool {
	field, _, _ := unstructured.NestedFieldNoCopy(pod.Object, "status", "conditions")
	conditions, _ := field.([]any)
	return slices.ContainsFunc(conditions, func(item any) bool {
		condition, _ := item.(content)
		return condition["type"] == "Ready" && condition["status"] == "True"
	})
}
