package main

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	vtranslate "github.com/vtranslate/vtranslate/clients/go"
	"github.com/vtranslate/vtranslate/clients/go-syncer/engine"
)

var (
	// running is nil until the caches are filled.
	running atomic.Pointer[engine.Engine]

	syncs = promauto.NewCounterVec(prometheus.CounterOpts{
		Name: "vtranslate_syncer_syncs_total", Help: "Syncs that called the service, by result: ok, refused or failed.",
	}, []string{"kind", "result"})
	_ = promauto.NewGaugeFunc(prometheus.GaugeOpts{Name: "vtranslate_syncer_backlog", Help: "Objects that wait for a worker."}, func() float64 {
		if current := running.Load(); current != nil {
			return float64(current.Backlog())
		}
		return 0
	})
)

func countSync(key engine.Key, err error) {
	result := "ok"
	if vtranslate.IsRefusal(err) {
		result = "refused"
	} else if err != nil {
		result = "failed"
	}
	syncs.WithLabelValues(key.Kind.Name, result).Inc()
}

// serveMetrics goes on for as long as the process.
func serveMetrics(ctx context.Context, address string) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return err
	}
	routes := http.NewServeMux()
	routes.Handle("/metrics", promhttp.Handler())
	server := &http.Server{Handler: routes, ReadHeaderTimeout: 10 * time.Second}
	go func() { slog.Error("Metrics are no longer served", "error", server.Serve(listener)) }()
	return nil
}
