package main

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/vtranslate/vtranslate/clients/go-syncer/engine"
)

// health is what the kubelet and Prometheus ask about.
type health struct {
	engine    *engine.Engine
	isLeading atomic.Bool
}

// live hangs if the engine is deadlocked. An outage of another program is no reason for a restart.
func (h *health) live(reply http.ResponseWriter, _ *http.Request) {
	_, _ = fmt.Fprintf(reply, "ok: %d watches\n", h.engine.Watches())
}

// ready is true of a standby, or a rolling update would wait for ever for the old replica's Lease.
func (h *health) ready(reply http.ResponseWriter, _ *http.Request) {
	if !h.isLeading.Load() {
		_, _ = fmt.Fprintln(reply, "ok: standing by")
	} else if err := h.engine.Ready(); err != nil {
		http.Error(reply, err.Error(), http.StatusServiceUnavailable)
	} else {
		_, _ = fmt.Fprintln(reply, "ok")
	}
}

// serveStatus goes on for as long as the process.
func serveStatus(ctx context.Context, address string, h *health) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return err
	}
	prometheus.MustRegister(prometheus.CollectorFunc(h.collect))
	routes := http.NewServeMux()
	routes.Handle("/metrics", promhttp.Handler())
	routes.HandleFunc("/livez", h.live)
	routes.HandleFunc("/readyz", h.ready)
	server := &http.Server{Handler: routes, ReadHeaderTimeout: 10 * time.Second}
	go func() { slog.Error("Metrics and health are no longer served", "error", server.Serve(listener)) }()
	return nil
}
