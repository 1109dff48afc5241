package vcluster

import (
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/vtranslate/vtranslate/tests/e2e/harness"
)

// observe runs beside the shop, which stock vcluster has synced.
func (w *world) observe(t *testing.T, namespace string) {
	history, metrics := w.host.Record(t, tenant.Namespace, watched...), "127.0.0.1:"+harness.FreePorts(t, 1)[0]
	before := len(history.Changes())
	w.start(t, settings{
		"sync.toHost.networkPolicies.enabled": true, "sync.toHost.podDisruptionBudgets.enabled": true,
		"plugins.vtranslate.config.metricsAddress": metrics,
	}, "--observe")
	w.awaitStatus(t, "phase", "Observing")
	harness.Expect(t, "the summary", w.followManual(t, "## Observe first", ""), `team-a
Pod metadata.labels: 3 of 3
Service spec.selector: 1 of 2
PodDisruptionBudget spec.maxUnavailable: 1 of 1
PodDisruptionBudget spec.minAvailable: 1 of 1
PodDisruptionBudget spec.selector: 1 of 1
NetworkPolicy spec.podSelector: 1 of 1
`)
	w.vcluster.AwaitLog(t, "Service "+namespace+"/web")

	answer, err := http.Get("http://" + metrics + "/metrics")
	harness.Check(t, err)
	defer func() { _ = answer.Body.Close() }()
	text, err := io.ReadAll(answer.Body)
	harness.Check(t, err)
	harness.Expect(t, "the metrics count the pods", strings.Contains(string(text), `vtranslate_plugin_would_change{field="metadata.labels",kind="Pod"} 3`), true)

	w.service.SetRules(t, "defaults: {pods: {nodeSelector: {pool: blue}}}")
	w.vcluster.AwaitLog(t, "Pod spec.nodeSelector: 3 of 3")
	for _, change := range history.Changes()[before:] {
		if virtualNamespaceOf(change) != "" {
			t.Fatalf("on the host, the %s %s has been %s", change.Object.GetKind(), change.Object.GetName(), change.Type)
		}
	}

	w.whileAway(t, func() {
		other := w.newNamespace(t, "unhindered")
		w.virtual.Apply(t, other, pod("app", ""))
		harness.Expect(t, "the node selector", w.awaitRunning(t, other, 1)[0].Spec.NodeSelector, nil)
		w.awaitSummary(t, "Cannot observe: vtranslate: Unavailable")
	})
	w.awaitSummary(t, "Pod spec.nodeSelector")
	w.service.SetRules(t, "")
}

func (w *world) awaitSummary(t *testing.T, text string) {
	t.Helper()
	harness.Eventually(t, "the summary says "+text, func() error {
		if summary := w.followManual(t, "## Observe first", ""); !strings.Contains(summary, text) {
			return errors.New(summary)
		}
		return nil
	})
}
