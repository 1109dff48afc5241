package lifecycle

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"slices"
	"testing"
	"time"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"github.com/prometheus/procfs"

	"github.com/vtranslate/vtranslate/tests/e2e/harness"
)

// counter names a running total.
type counter struct {
	unit unit
	// of is a program, a side, or a call's method and kind.
	of string
}

type unit int

const (
	cpuSeconds unit = iota
	calls
	failedCalls
	requestBytes
	responseBytes
	// podReads are GETs of one pod, and podsFound those of them that found it.
	podReads
	podsFound
	podLists
)

type counters map[counter]float64

// perPodSince turns totals into what each pod has added to them.
func (c counters) perPodSince(before counters, pods int) counters {
	added := counters{}
	for name, total := range c {
		if total != before[name] {
			added[name] = (total - before[name]) / float64(pods)
		}
	}
	return added
}

func (c counters) sum(units ...unit) (total float64) {
	for name, value := range c {
		if slices.Contains(units, name.unit) {
			total += value
		}
	}
	return total
}

func (p programs) byName(t testing.TB) map[string]procfs.Proc {
	pids := map[string]int{"syncer": p.syncer.PID()}
	if p.service != nil {
		pids["service"] = p.service.PID()
	}
	if p.pluginPID != 0 {
		pids["plugin"] = p.pluginPID
	}
	found := map[string]procfs.Proc{}
	for name, pid := range pids {
		process, err := procfs.NewProc(pid)
		if err == nil {
			var executable string
			if executable, err = process.Executable(); executable != "" {
				found[name] = process
				continue
			}
		}
		t.Fatalf("the contender's %s has exited (%v)", name, err)
	}
	return found
}

// cpu is user and system time, in the kernel's steps of 10 ms.
func (p programs) cpu(t testing.TB) counters {
	used := counters{}
	for name, process := range p.byName(t) {
		stat, err := process.Stat()
		harness.Check(t, err)
		used[counter{cpuSeconds, name}] = stat.CPUTime()
	}
	return used
}

// peakMemory is the most bytes that each program has had resident since it started.
func (p programs) peakMemory(t testing.TB) map[string]float64 {
	peaks := map[string]float64{}
	for name, process := range p.byName(t) {
		status, err := process.NewStatus()
		harness.Check(t, err)
		peaks[name] = float64(status.VmHWM)
	}
	return peaks
}

// awaitQuiet waits for a second in which the programs use almost no CPU, so that work which trails a step is counted with it.
func (p programs) awaitQuiet(t testing.TB) {
	const almostNone = 0.015
	harness.Eventually(t, "the contender is quiet", func() error {
		before := p.cpu(t).sum(cpuSeconds)
		time.Sleep(time.Second)
		if used := p.cpu(t).sum(cpuSeconds) - before; used > almostNone {
			return fmt.Errorf("it used %.2f s of CPU in a second", used)
		}
		return nil
	})
}

// countCalls adds what the service has answered, by method and kind.
func (c counters) countCalls(t testing.TB, metricsURL string) {
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, metricsURL, nil)
	harness.Check(t, err)
	response, err := http.DefaultClient.Do(request)
	harness.Check(t, err)
	defer func() { _ = response.Body.Close() }()
	families := parseMetrics(t, response.Body)

	callOf := func(series *dto.Metric) string { return label(series, "grpc_method") + " | " + label(series, "kind") }
	for _, series := range seriesOf(t, families, "vtranslate_calls_total") {
		c[counter{calls, callOf(series)}] += series.GetCounter().GetValue()
		if label(series, "grpc_code") != "OK" {
			c[counter{failedCalls, callOf(series)}] += series.GetCounter().GetValue()
		}
	}
	for unit, name := range map[unit]string{requestBytes: "vtranslate_request_bytes", responseBytes: "vtranslate_response_bytes"} {
		for _, series := range seriesOf(t, families, name) {
			c[counter{unit, callOf(series)}] += series.GetHistogram().GetSampleSum()
		}
	}
}

// countPodReads adds the reads of pods that an API server has answered, to anyone. This package only watches pods.
func (c counters) countPodReads(t testing.TB, side string, cluster *harness.Cluster) {
	text, err := cluster.Discovery().RESTClient().Get().AbsPath("/metrics").SetHeader("Accept", "text/plain").DoRaw(t.Context())
	harness.Check(t, err)
	for _, series := range seriesOf(t, parseMetrics(t, bytes.NewReader(text)), "apiserver_request_total") {
		if label(series, "resource") != "pods" {
			continue
		}
		switch count := series.GetCounter().GetValue(); label(series, "verb") {
		case "LIST":
			c[counter{podLists, side}] += count
		case "GET":
			c[counter{podReads, side}] += count
			if label(series, "code") == "200" {
				c[counter{podsFound, side}] += count
			}
		}
	}
}

func parseMetrics(t testing.TB, text io.Reader) map[string]*dto.MetricFamily {
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(text)
	harness.Check(t, err)
	return families
}

// seriesOf fails on a metric that is absent, which would otherwise count as nothing and meet every target.
func seriesOf(t testing.TB, families map[string]*dto.MetricFamily, name string) []*dto.Metric {
	series := families[name].GetMetric()
	if len(series) == 0 {
		t.Fatalf("there is no metric %s", name)
	}
	return series
}

func label(series *dto.Metric, name string) string {
	for _, pair := range series.GetLabel() {
		if pair.GetName() == name {
			return pair.GetValue()
		}
	}
	return ""
}
