package e2e

import (
	"io"
	"net/http"
	"regexp"
	"strconv"
	"testing"

	"github.com/vtranslate/vtranslate/tests/e2e/harness"
)

var (
	syncCalls     = regexp.MustCompile(`(?m)^vtranslate_calls_total\{.*grpc_method="SyncObject".*\} (\d+)$`)
	syncerWatches = regexp.MustCompile(`(?m)^vtranslate_syncer_watches (\d+)$`)
)

// sumOf adds up the series that a pattern matches. Its one group is the value.
func sumOf(t *testing.T, series *regexp.Regexp, metrics string) (total int) {
	t.Helper()
	for _, match := range series.FindAllStringSubmatch(metrics, -1) {
		count, err := strconv.Atoi(match[1])
		harness.Check(t, err)
		total += count
	}
	return total
}

// fetch returns the status 0 while nothing listens.
func fetch(t *testing.T, url string) (status int, body string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	harness.Check(t, err)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer func() { _ = response.Body.Close() }()
	text, err := io.ReadAll(response.Body)
	harness.Check(t, err)
	return response.StatusCode, string(text)
}

// callCount is how often the service has been asked about an object, by anyone.
func (w *world) callCount(t *testing.T) int {
	t.Helper()
	status, metrics := fetch(t, w.metricsURL)
	harness.Expect(t, "the status of the service's metrics", status, http.StatusOK)
	return sumOf(t, syncCalls, metrics)
}

// watchCount is zero for the Python syncer, which has no metrics.
func (s scene) watchCount(t *testing.T) int {
	t.Helper()
	if s.statusURL == "" {
		return 0
	}
	_, metrics := fetch(t, s.statusURL+"/metrics")
	return sumOf(t, syncerWatches, metrics)
}

// awaitStopped waits until the Go syncer's metrics have a kind as stopped for a cause, or no longer.
func (s scene) awaitStopped(t *testing.T, kind, cause string, want bool) {
	t.Helper()
	if s.statusURL == "" {
		return
	}
	series := regexp.MustCompile(`(?m)^vtranslate_syncer_kind_stopped\{cause="` + cause + `",kind="` + kind + `"\} (\d+)$`)
	harness.Eventually(t, "the metrics tell of "+kind, func() error {
		status, metrics := fetch(t, s.statusURL+"/metrics")
		return harness.Equal([]any{status, sumOf(t, series, metrics) == 1}, []any{http.StatusOK, want})
	})
}

func awaitStatus(t *testing.T, url string, want int) {
	t.Helper()
	harness.Eventually(t, url+" says "+strconv.Itoa(want), func() error {
		status, _ := fetch(t, url)
		return harness.Equal(status, want)
	})
}
