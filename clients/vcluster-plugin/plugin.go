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

// mode is for the life of the process, since vcluster asks for the hooks only once.
type mode int

const (
	active mode = iota
	onlyObserving
	// leaving is an observer that first has to give the selectors vcluster's keys back, and is active meanwhile.
	leaving
)

// plugin is what the hooks and the leader's tasks work with.
type plugin struct {
	options       options
	mode          mode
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

// newPlugin calls only the host: the virtual cluster answers only after Initialize has returned, and an outage of the
// service must not take the tenant's API server with it.
func newPlugin(ctx context.Context, options options, vcluster vcluster) (*plugin, error) {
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
	if p.mode, err = p.chooseMode(ctx); err != nil {
		return nil, err
	}
	if !slices.Contains(vcluster.synced, budgets) {
		slog.Warn("No budget reaches the host: set sync.toHost.podDisruptionBudgets.enabled in vcluster.yaml")
	} else if p.mode != onlyObserving {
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

func (p *plugin) chooseMode(ctx context.Context) (mode, error) {
	if !p.options.Observe {
		return active, nil
	}
	if isIsolated, err := p.hasIsolatedSelectors(ctx); !isIsolated {
		return onlyObserving, err
	}
	slog.Warn("Not observing yet, since selectors would miss their pods. The plugin moves them back to vcluster's label keys, " +
		"and stays active until vcluster restarts")
	return leaving, nil
}

// failsOpen lets new pods pass during an outage, as an observer would.
func (p *plugin) failsOpen() bool {
	return p.options.FailOpen || p.mode == leaving
}

// lead starts the leader's tasks. They last as long as the process, since a vcluster that loses the lead exits.
func (p *plugin) lead() {
	p.leading.Do(func() {
		ctx := context.Background()
		if p.mode == onlyObserving {
			o := &observer{plugin: p}
			p.follower.onAway = o.reportOutage
			go p.follower.run(ctx, observationPeriod, o.observe)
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
