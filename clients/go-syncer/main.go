// Command go-syncer is the reference syncer. It keeps a virtual cluster's Pods, Services, budgets and claims,
// and the Secrets, ConfigMaps and Nodes that they use, in step with a host cluster.
//
// It decides when to sync an object. What the copy looks like is the service's business alone.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"os"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"

	vtranslate "github.com/vtranslate/vtranslate/clients/go"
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
	logger := logr.FromSlogHandler(slog.NewTextHandler(os.Stderr, nil))
	log.SetLogger(logger)
	klog.SetLogger(logger)

	ctx := signals.SetupSignalHandler()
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

	passes := newFullPasses(options.sweepPeriod)
	options.service.OnRevisionChange = passes.revisionChanged
	service, err := vtranslate.New(options.service)
	if err != nil {
		return err
	}
	defer func() { _ = service.Close() }()
	copies, err := awaitCopySelector(ctx, service)
	if err != nil {
		return err
	}

	manager, err := newManager(virtualConfig, options)
	if err != nil {
		return fmt.Errorf("virtual cluster: %w", err)
	}
	host, err := newHost(hostConfig, options.service.Tenant.Namespace, copies)
	if err != nil {
		return fmt.Errorf("host cluster: %w", err)
	}
	if err := manager.Add(host); err != nil {
		return err
	}
	if err := addController(ctx, manager, host, service, passes); err != nil {
		return err
	}
	return manager.Start(ctx)
}
