package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
)

// plugin is what the hooks work with.
type plugin struct {
	vcluster      vcluster
	failOpen      bool
	service       *service
	virtual, host *cluster
	budgets       *budgetKeeper
}

// newPlugin calls neither cluster: the virtual one answers only after Initialize has returned.
func newPlugin(ctx context.Context, options options, vcluster vcluster) (*plugin, error) {
	virtual, virtualErr := newCluster("virtual", vcluster.virtualKubeconfig)
	host, hostErr := newCluster("host", vcluster.hostKubeconfig)
	service, serviceErr := newService(options, vcluster.tenant)
	if err := errors.Join(virtualErr, hostErr, serviceErr); err != nil {
		return nil, err
	}
	// An outage of the service must not take the tenant's API server with it.
	if err := service.checkRules(ctx); errors.Is(err, errIsolatedLabels) {
		return nil, fmt.Errorf("tenant %s: %w", vcluster.tenant, err)
	} else if err != nil {
		slog.Warn("Cannot check the rules yet", "address", options.Address, "error", err)
	}
	if !vcluster.syncsBudgets {
		slog.Warn("No budget reaches the host: set sync.toHost.podDisruptionBudgets.enabled in vcluster.yaml")
	}
	return &plugin{
		vcluster: vcluster,
		failOpen: options.FailOpen,
		service:  service,
		virtual:  virtual,
		host:     host,
		budgets:  newBudgetKeeper(vcluster, service, virtual, host),
	}, nil
}
