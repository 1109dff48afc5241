package main

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	vtranslate "github.com/vtranslate/vtranslate/clients/go"
	"github.com/vtranslate/vtranslate/clients/go-syncer/engine"
)

var (
	syncs = promauto.NewCounterVec(prometheus.CounterOpts{
		Name: "vtranslate_syncer_syncs_total", Help: "Syncs of an object that had changed, by result: ok, refused or failed.",
	}, []string{"kind", "result"})
	backlog = prometheus.NewDesc("vtranslate_syncer_backlog", "Objects that wait for a worker.", nil, nil)
	watches = prometheus.NewDesc("vtranslate_syncer_watches", "Watches of the two API servers.", nil, nil)
	leading = prometheus.NewDesc("vtranslate_syncer_leading", "1 in the replica that syncs, and 0 in a standby.", nil, nil)
	stopped = prometheus.NewDesc("vtranslate_syncer_kind_stopped",
		"1 for each kind that cannot be watched, by cause: forbidden, not-served or unreachable.", []string{"kind", "cause"}, nil)
)

func countSync(key engine.Key, err error) {
	result := "ok"
	if vtranslate.IsRefusal(err) {
		result = "refused"
	} else if err != nil {
		result = "failed"
	}
	syncs.WithLabelValues(key.Kind.Kind, result).Inc()
}

func (h *health) collect(metrics chan<- prometheus.Metric) {
	gauge := func(description *prometheus.Desc, value int, labels ...string) {
		metrics <- prometheus.MustNewConstMetric(description, prometheus.GaugeValue, float64(value), labels...)
	}
	gauge(backlog, h.engine.Backlog())
	gauge(watches, h.engine.Watches())
	gauge(leading, map[bool]int{true: 1}[h.isLeading.Load()])
	stoppages := map[[2]string]bool{}
	for _, stoppage := range h.engine.Stoppages() {
		stoppages[[2]string{stoppage.Kind.String(), string(stoppage.Cause())}] = true
	}
	for labels := range stoppages {
		gauge(stopped, 1, labels[:]...)
	}
}
