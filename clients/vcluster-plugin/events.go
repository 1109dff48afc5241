package main

import (
	"context"
	"log/slog"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	vtranslate "github.com/vtranslate/vtranslate/clients/go"
	"github.com/vtranslate/vtranslate/clients/go/vtranslatev1"
)

var eventResource = schema.GroupVersionResource{Version: "v1", Resource: "events"}

// reportUncomputable tells the tenant why a budget blocks, if it does, in one Event that each sync renews.
func (c *cluster) reportUncomputable(ctx context.Context, budget *unstructured.Unstructured, findings []*vtranslatev1.Finding) {
	for _, finding := range findings {
		if finding.GetCode() != vtranslate.FindingBudgetUncomputable {
			continue
		}
		event := &unstructured.Unstructured{Object: map[string]any{
			"apiVersion": "v1",
			"kind":       "Event",
			"metadata":   map[string]any{"name": finding.GetCode() + "." + string(budget.GetUID())},
			"involvedObject": map[string]any{
				"apiVersion": budget.GetAPIVersion(), "kind": budget.GetKind(),
				"namespace": budget.GetNamespace(), "name": budget.GetName(), "uid": string(budget.GetUID()),
			},
			"type":          "Warning",
			"reason":        "BudgetUncomputable",
			"message":       finding.GetMessage(),
			"source":        map[string]any{"component": "vtranslate"},
			"lastTimestamp": time.Now().UTC().Format(time.RFC3339),
		}}
		_, err := c.client.Resource(eventResource).Namespace(budget.GetNamespace()).
			Apply(ctx, event.GetName(), event, metav1.ApplyOptions{FieldManager: "vtranslate", Force: true})
		if err != nil {
			slog.Warn("Cannot write an Event", "budget", nameOf(budget), "message", finding.GetMessage(), "error", err)
		}
	}
}
