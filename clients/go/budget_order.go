package vtranslate

import (
	"context"
	"errors"

	"github.com/tidwall/gjson"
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

// CheckBudgetOrder is for a caller of [Client.Translate]; [Syncer.Sync] keeps the order by itself. It returns
// [ErrSurplusPods] for an update that would take a budget lower than SyncObject does just now.
//
// The other half of the order is the caller's: before creating a pod, sync each budget that [BudgetCovers] it.
func (c *Client) CheckBudgetOrder(ctx context.Context, update BudgetUpdate) error {
	virtual, virtualErr := c.encoder.document(Virtual, update.Virtual)
	host, hostErr := c.encoder.document(Host, update.Current)
	if err := errors.Join(virtualErr, hostErr); err != nil || minAvailable(update.Wanted) >= minAvailable(update.Current) {
		return err
	}
	x := Exchange{
		Client:      c,
		Subject:     &ObjectRef{ApiVersion: update.Virtual.GetAPIVersion(), Kind: virtual.Kind, Namespace: virtual.Namespace, Name: virtual.Name},
		Sides:       Sides{Virtual: virtual, Host: host},
		WithObjects: true,
		Find: func(ctx context.Context, question *LookUp) (*LookUp, error) {
			if question.GetSide() == Host {
				return c.findIn(ctx, GetterFunc(update.hostPods), question)
			}
			return c.findIn(ctx, update.Getter, question)
		},
	}
	if err := x.Ask(ctx); err != nil {
		return err
	}
	if allowed := gjson.GetBytes(x.Answer.GetHostObject().GetJson(), "spec.minAvailable"); !allowed.Exists() || allowed.Int() > minAvailable(update.Wanted) {
		return ErrSurplusPods
	}
	return nil
}

func (u BudgetUpdate) hostPods(ctx context.Context, ref *ObjectRef) ([]runtime.Object, error) {
	pods, err := u.HostPods(ctx, LabelSelector(ref))
	return []runtime.Object{&unstructured.UnstructuredList{Items: pods}}, err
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
