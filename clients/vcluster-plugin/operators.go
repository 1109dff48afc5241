package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"

	vtranslate "github.com/vtranslate/vtranslate/clients/go"
	"github.com/vtranslate/vtranslate/clients/go-syncer/engine"
	"github.com/vtranslate/vtranslate/clients/go/vtranslatev1"
)

const (
	operatorWorkers = 4
	// startPatience leaves a hook, which has 10 seconds, the time for a call too.
	startPatience = 3 * time.Second
)

var (
	// vclustersGroups have the kinds that vcluster copies, or can be told to. All others are custom kinds.
	vclustersGroups = []string{
		"", "apps", "batch", "policy", "discovery.k8s.io", "events.k8s.io", "gateway.networking.k8s.io", "networking.k8s.io",
		"resource.k8s.io", "scheduling.k8s.io", "snapshot.storage.k8s.io", "storage.k8s.io",
	}
	hostEvents = engine.Kind{Kind: "Event"}
	// adopted are the kinds of which vcluster takes a host's object for its own copy, if a pod uses that name.
	adopted = []*kind{{GroupVersionKind: schema.FromAPIVersionAndKind("v1", "Secret")}, configMaps}

	errIsMirror = errors.New("the host has made this for one of your objects, so vtranslate mirrors it in vcluster's place")
)

// operators runs the generic syncer for what vcluster does not sync: custom kinds and their Events, what the host
// makes for them, and imports.
type operators struct {
	// engine is set once started is closed.
	engine         *engine.Engine
	started        chan struct{}
	hasCustomKinds atomic.Bool
}

// runOperators is for the leader, and returns only when ctx ends.
func (p *plugin) runOperators(ctx context.Context) error {
	// An engine notices a new kind by a change of its own catalog, so it shares none with the keeper of budgets.
	virtual, virtualErr := engine.NewCluster(p.virtual.config)
	host, hostErr := engine.NewCluster(p.host.config)
	owner, ownerErr := p.awaitOwner(ctx)
	if err := errors.Join(virtualErr, hostErr, ownerErr); err != nil {
		return err
	}
	syncer := engine.New(engine.Config{
		Client:        p.service.WithCluster(&vtranslatev1.Cluster{Owner: owner}),
		Virtual:       virtual,
		Host:          host,
		HostNamespace: p.vcluster.tenant.Namespace,
		Workers:       operatorWorkers,
		SweepPeriod:   sweepPeriod,
		Narrow:        p.narrowEvents,
		IsAnothers:    func(kind engine.Kind) bool { return kind != hostEvents && !isCustom(kind.Group) },
		Ignores:       isVclustersEvent,
		Report:        p.events.Report,
	})
	go func() {
		<-syncer.Started()
		p.operators.engine = syncer
		close(p.operators.started)
		slog.Info("Syncing custom kinds and imports")
	}()
	return syncer.Run(ctx)
}

// awaitOwner returns vcluster's Service, if it has one. That owns vcluster's copies too, so all go when the vcluster does.
func (p *plugin) awaitOwner(ctx context.Context) (owner *vtranslate.ObjectRef, err error) {
	err = wait.PollUntilContextCancel(ctx, time.Second, true, func(ctx context.Context) (bool, error) {
		service, err := p.host.get(ctx, name{services, p.vcluster.tenant.Namespace, p.vcluster.tenant.Name})
		if err == nil {
			owner = service.ref()
			owner.Uid = service.uid
		} else if !apierrors.IsNotFound(err) {
			slog.Warn("Cannot read vcluster's Service, which is to own the copies of custom kinds", "error", err)
		}
		return err == nil || apierrors.IsNotFound(err), nil
	})
	return owner, err
}

func isCustom(group string) bool {
	return !slices.Contains(vclustersGroups, group)
}

func groupKindOf(kind *vtranslatev1.SyncedKind) engine.Kind {
	return schema.FromAPIVersionAndKind(kind.GetObjects().GetApiVersion(), kind.GetObjects().GetKind()).GroupKind()
}

// narrowEvents watches Events only for the sake of custom kinds, and only where vcluster's role may.
func (p *plugin) narrowEvents(tenant *vtranslatev1.GetTenantResponse) {
	hasCustomKinds := slices.ContainsFunc(tenant.GetKinds(), func(kind *vtranslatev1.SyncedKind) bool {
		return isCustom(groupKindOf(kind).Group) && len(kind.GetOnHost()) > 0
	})
	p.operators.hasCustomKinds.Store(hasCustomKinds)
	if i := slices.IndexFunc(tenant.GetKinds(), func(kind *vtranslatev1.SyncedKind) bool { return groupKindOf(kind) == hostEvents }); i >= 0 {
		if hasCustomKinds {
			tenant.Kinds[i].OnHost = []*vtranslate.ObjectRef{{Namespace: p.vcluster.tenant.Namespace}}
		} else {
			tenant.Kinds = slices.Delete(tenant.GetKinds(), i, i+1)
		}
	}
}

func isVclustersEvent(host *vtranslate.Document) bool {
	return host.Kind == hostEvents.Kind && !isCustom(schema.FromAPIVersionAndKind(gjson.Get(host.JSON, "involvedObject.apiVersion").Str, "").Group)
}

// checkAdoption comes before vcluster makes a virtual object of a host's. It would then sync the two both ways, and
// delete the host's with the last pod. So where a mirror belongs, that is made instead, and vcluster leaves it alone.
func (o *operators) checkAdoption(ctx context.Context, virtual *object) (changes, error) {
	// vcluster calls hooks a moment before it says that it leads. With no rules in sight, it does as it would alone.
	select {
	case <-o.started:
	case <-time.After(startPatience):
		return nil, nil
	}
	if !o.hasCustomKinds.Load() {
		return nil, nil
	}
	if isMirror, err := o.engine.Mirror(ctx, virtual.ref()); isMirror {
		return nil, errIsMirror
	} else if err != nil {
		return nil, fmt.Errorf("checking whether a mirror belongs here: %w", err)
	}
	return nil, nil
}
