package main

import (
	"context"
	"fmt"
	"maps"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func (p *plugin) createBudget(ctx context.Context, host *unstructured.Unstructured) (specFields, error) {
	virtual, err := p.virtual.sourceOf(ctx, budgetResource, host)
	if err != nil {
		return nil, err
	}
	answer, _, err := p.service.newCopy(ctx, virtual, p.budgets.find)
	if err != nil {
		return nil, err
	}

	fields := specFields{}
	for name := range specField[map[string]any](host) {
		fields[name] = nil
	}
	maps.Copy(fields, specField[map[string]any](answer))
	return fields, nil
}

// updateBudget never lowers minAvailable. vcluster writes some time after the hook, by when the scale may have risen
// again, so lowering is left to the budgetKeeper.
func (p *plugin) updateBudget(ctx context.Context, host *unstructured.Unstructured) (specFields, error) {
	fields, err := p.createBudget(ctx, host)
	if err != nil {
		return nil, err
	}
	live, err := p.host.read(ctx, budgetResource, nameOf(host))
	if err != nil {
		return nil, fmt.Errorf("reading the host budget: %w", err)
	}
	wanted, _ := fields["minAvailable"].(int64)
	fields["minAvailable"] = max(wanted, specField[int64](live, "minAvailable"))
	return fields, nil
}
