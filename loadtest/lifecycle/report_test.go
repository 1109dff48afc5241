package lifecycle

import (
	"strings"
	"testing"
	"time"
)

func costing(cpu, kb float64) result {
	return result{
		perPod:     counters{{cpuSeconds, "syncer"}: cpu, {calls, "Sync | Pod"}: 12, {requestBytes, "Sync | Pod"}: 1000 * kb},
		peakMemory: map[string]float64{"syncer": 100 << 20},
		toCopy:     delays{time.Millisecond, 2 * time.Millisecond, time.Second},
		toReady:    delays{time.Millisecond},
	}
}

func TestTheReportJudgesMediansAgainstTheTargets(t *testing.T) {
	text := report(map[int]map[string]rounds{
		100:  {stockName: {costing(0.1, 0)}, ourName: {costing(0.09, 200), costing(0.03, 200), costing(0.04, 200)}},
		1000: {ourName: {costing(0.04, 300)}},
	})
	for _, row := range []string{
		"| CPU, ms | 100 | 40.0 (30.0 to 90.0) | at most 0.5 of stock | yes: 0.40 |",
		"| CPU, ms |  | 40.0 | at most 0.5 of stock | not measured |",
		"| Calls to the service |  | 12.0 | at most 12 | yes: 12.0 |",
		"| Their bytes, KB |  | 300 | at most 250 | **no**: 300 |",
		"| at most 1.1 of those at 100 pods | **no**: 1.50 |",
		"| 100 | 100 | at most 0.5 of stock | **no**: 1.00 |",
		"| From a virtual pod to its copy, median, ms | 2.00 | 2.00 |  |  |\n| - p99 | 1000 | 1000 |",
		"| Sync | Pod | 12.0 | 0 | 300 | 0 |",
	} {
		if !strings.Contains(text, row) {
			t.Errorf("no %q in\n%s", row, text)
		}
	}
}

func TestThePluginIsCountedWithItsServiceAgainstStock(t *testing.T) {
	mended := func(plugin float64) rounds {
		result := costing(0.1, 0)
		result.perPod[counter{cpuSeconds, "plugin"}], result.perPod[counter{cpuSeconds, "service"}] = plugin, 0.002
		return rounds{result}
	}
	text := report(measured{
		100:  {stockName: {costing(0.1, 0)}, pluginName: mended(0.008)},
		1000: {stockName: {costing(0.1, 0)}, pluginName: mended(0.03)},
	})
	for _, row := range []string{
		"| CPU, ms | 100 | 110 | at most 1.15 of stock | yes: 1.10 |",
		"| CPU, ms | 100 | 132 | at most 1.15 of stock | **no**: 1.32 |",
		"| at most 1.1 of that at 100 pods | **no**: 1.20 |",
	} {
		if !strings.Contains(text, row) {
			t.Errorf("no %q in\n%s", row, text)
		}
	}
}
