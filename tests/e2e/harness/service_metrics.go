package harness

import (
	"slices"
	"testing"
)

// ExposeMetrics restarts the service, without extra flags, with its metrics on a known port. It returns their URL.
func (s *Service) ExposeMetrics(t testing.TB) string {
	t.Helper()
	address := "127.0.0.1:" + FreePorts(t, 1)[0]
	s.command[slices.Index(s.command, "--metrics-listen")+1] = address
	s.SetFlags(t)
	return "http://" + address + "/metrics"
}
