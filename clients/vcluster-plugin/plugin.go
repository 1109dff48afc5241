package main

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"k8s.io/utils/lru"

	vtranslate "github.com/vtranslate/vtranslate/clients/go"
	"github.com/vtranslate/vtranslate/clients/go-syncer/engine"
	"github.com/vtranslate/vtranslate/clients/go-syncer/remarks"
)

// callTimeout leaves a hook, which has 10 seconds, the time to answer for itself when the service does not.
const callTimeout = 4 * time.Second

// plugin is what the hooks and the leader's tasks work with.
type plugin struct {
	options       options
	vcluster      vcluster
	service       *vtranslate.Client
	virtual, host *cluster
	events        *remarks.Reporter
	status        *status
	memory        *memory
	amender       *amender
	follower      *follower
	budgets       *budgetKeeper
	operators     *operators
	leading       sync.Once
}

// newPlugin calls nothing: the virtual cluster answers only after Initialize has returned, and an outage of the service
// must not take the tenant's API server with it.
func newPlugin(options options, vcluster vcluster) (*plugin, error) {
	virtual, virtualErr := newCluster("virtual", vcluster.virtualKubeconfig)
	host, hostErr := newCluster("host", vcluster.hostKubeconfig)
	service, serviceErr := vtranslate.New(vtranslate.Config{
		Address: options.Address, Tenant: vcluster.tenant, Timeout: callTimeout,
		TLS: options.TLS, TokenFile: options.TokenFile, PlaintextToken: options.PlaintextToken,
	})
	if err := errors.Join(virtualErr, hostErr, serviceErr); err != nil {
		return nil, err
	}
	events, err := remarks.Start(context.Background(), virtual.config, "vtranslate")
	if err != nil {
		return nil, err
	}
	p := &plugin{
		options: options, vcluster: vcluster, service: service, virtual: virtual, host: host, events: events,
		status: &status{host: host, tenant: vcluster.tenant}, memory: newMemory(), follower: &follower{service: service},
		operators: &operators{started: make(chan struct{})},
		amender: &amender{
			vcluster: vcluster, service: service, guesses: lru.New(guessedNamespaces),
			live: vtranslate.Clusters{Virtual: virtual.API, Host: host.API}.Servers().Find,
		},
	}
	if !slices.Contains(vcluster.synced, budgets) {
		slog.Warn("No budget reaches the host: set sync.toHost.podDisruptionBudgets.enabled in vcluster.yaml")
	} else if !options.Observe {
		p.budgets = newBudgetKeeper(p)
		p.amender.cached = p.budgets.find
	}
	if vcluster.replicatesServices {
		slog.Warn("Pods keep their plain label keys beside the isolated ones, since networking.replicateServices.toHost selects by them")
	}
	if options.MetricsAddress != "" {
		go serveMetrics(options.MetricsAddress)
	}
	return p, nil
}

// lead starts the leader's tasks. They last as long as the process, since a vcluster that loses the lead exits.
func (p *plugin) lead() {
	p.leading.Do(func() {
		ctx := context.Background()
		if p.options.Observe {
			go p.follower.run(ctx, observationPeriod, (&observer{plugin: p}).observe)
			return
		}
		go p.follower.run(ctx, renewalPeriod, p.followRules)
		go func() { slog.Error("Custom kinds and imports are no longer synced", "error", p.runOperators(ctx)) }()
		if p.budgets != nil {
			p.budgets.start()
		}
	})
}

// tell gives the tenant an answer's findings, or a failure, as Events. The keeper has a budget's findings too.
func (p *plugin) tell(virtual *object, answer *vtranslate.Amendment, err error) {
	if virtual == nil || virtual.kind == budgets && err == nil {
		return
	}
	about := virtual.ref()
	about.Uid = virtual.uid
	p.events.Report(virtual.key(), &engine.Outcome{About: about, Findings: answer.GetFindings(), Err: err})
	p.events.Report(virtual.key(), nil)
}
