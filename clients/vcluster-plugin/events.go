package main

import (
	"context"
	"log/slog"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	vtranslate "github.com/vtranslate/vtranslate/clients/go"
	"github.com/vtranslate/vtranslate/clients/go-syncer/engine"
)

var eventResource = schema.GroupVersionResource{Version: "v1", Resource: "events"}

const eventTimeout = 5 * time.Second

// report logs a budget's failure. It tells the tenant why one blocks, if it does, in one Event that each sync renews.
func (c *cluster) report(budget engine.Key, outcome *engine.Outcome) {
	if outcome != nil && outcome.Err != nil {
		slog.Warn("Cannot sync a budget", "budget", budget, "error", outcome.Err)
	}
	if outcome == nil || outcome.About == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), eventTimeout)
	defer cancel()
	uid := outcome.About.GetUid()
	for _, finding := range outcome.Findings {
		if finding.GetCode() != vtranslate.FindingBudgetUncomputable {
			continue
		}
		event := &unstructured.Unstructured{Object: map[string]any{
			"apiVersion": "v1",
			"kind":       "Event",
			"metadata":   map[string]any{"name": finding.GetCode() + "." + uid},
			"involvedObject": map[string]any{
				"apiVersion": outcome.About.GetApiVersion(), "kind": outcome.About.GetKind(),
				"namespace": budget.Namespace, "name": budget.Name, "uid": uid,
			},
			"type":          "Warning",
			"reason":        "BudgetUncomputable",
			"message":       finding.GetMessage(),
			"source":        map[string]any{"component": "vtranslate"},
			"lastTimestamp": time.Now().UTC().Format(time.RFC3339),
		}}
		_, err := c.client.Resource(eventResource).Namespace(budget.Namespace).
			Apply(ctx, event.GetName(), event, metav1.ApplyOptions{FieldManager: "vtranslate", Force: true})
		if err != nil {
			slog.Warn("Cannot write an Event", "budget", budget, "message", finding.GetMessage(), "error", err)
		}
	}
}
