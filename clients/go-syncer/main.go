// Command go-syncer is the reference syncer. It keeps a virtual cluster in step with its host.
//
// It watches, looks up, sends and writes. Which kinds, and every decision about an object, is for the service to say.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"k8s.io/klog/v2"

	vtranslate "github.com/vtranslate/vtranslate/clients/go"
	"github.com/vtranslate/vtranslate/clients/go-syncer/engine"
	"github.com/vtranslate/vtranslate/clients/go-syncer/remarks"
)

func main() {
	options, err := parseOptions(os.Args[1:], os.Stderr)
	if errors.Is(err, flag.ErrHelp) {
		return
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "go-syncer: %v (--help lists the flags)\n", err)
		os.Exit(2)
	}
	slog.SetDefault(slog.New(slog.NewTextHandler(os.Stderr, nil)))
	klog.SetSlogLogger(slog.Default())

	ctx, _ := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	if err := run(ctx, options); err != nil && ctx.Err() == nil {
		fmt.Fprintln(os.Stderr, "go-syncer:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, options options) error {
	virtualConfig, err := loadKubeconfig(options.virtualKubeconfig)
	if err != nil {
		return fmt.Errorf("--virtual-kubeconfig: %w", err)
	}
	hostConfig, err := loadKubeconfig(options.hostKubeconfig)
	if err != nil {
		return fmt.Errorf("--host-kubeconfig: %w", err)
	}
	if err := describeHost(ctx, hostConfig, options.service.Tenant, options.service.Cluster); err != nil {
		return err
	}

	service, serviceErr := vtranslate.New(options.service)
	virtual, virtualErr := engine.NewCluster(virtualConfig)
	host, hostErr := engine.NewCluster(hostConfig)
	reporter, reporterErr := remarks.Start(ctx, virtualConfig, name)
	if err := errors.Join(serviceErr, virtualErr, hostErr, reporterErr); err != nil {
		return err
	}
	defer func() { _ = service.Close() }()

	syncer := engine.New(engine.Config{
		Client: service, Virtual: virtual, Host: host, HostNamespace: options.service.Tenant.Namespace,
		Workers: options.workers, SweepPeriod: options.sweepPeriod,
		Report: func(key engine.Key, outcome *engine.Outcome) {
			if outcome != nil {
				countSync(key, outcome.Err)
			}
			reporter.Report(key, outcome)
		},
	})
	health := &health{engine: syncer}
	if options.metricsListen != "" {
		if err := serveStatus(ctx, options.metricsListen, health); err != nil {
			return fmt.Errorf("--metrics-listen: %w", err)
		}
	}
	sync := func(ctx context.Context) error {
		health.isLeading.Store(true)
		return syncer.Run(ctx)
	}
	if options.leaderElect {
		return whileLeading(ctx, virtualConfig, sync)
	}
	return sync(ctx)
}
