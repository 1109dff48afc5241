package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	vtranslate "github.com/vtranslate/vtranslate/clients/go"
	"github.com/vtranslate/vtranslate/clients/go-syncer/engine"
	"github.com/vtranslate/vtranslate/clients/go/vtranslatev1"
)

const (
	budgetWorkers = 4
	sweepPeriod   = 10 * time.Minute
)

// budgetKeeper patches the host budgets that vcluster has made. vcluster calls no hook when it sees nothing to
// change, and it cannot see that a scale or the rules have.
type budgetKeeper struct {
	enabled bool
	service *service
	engine  *engine.Engine
	started sync.Once
}

func newBudgetKeeper(vcluster vcluster, service *service, virtual, host *cluster) *budgetKeeper {
	k := &budgetKeeper{enabled: vcluster.syncsBudgets, service: service}
	k.engine = engine.New(engine.Config{
		Client:        service.Client,
		Virtual:       virtual.watched,
		Host:          host.watched,
		HostNamespace: vcluster.tenant.Namespace,
		Workers:       budgetWorkers,
		SweepPeriod:   sweepPeriod,
		Narrow:        keepOnlyBudgets,
		Prepare:       func(x *vtranslate.Exchange) { x.BeforeWrites = k.keepToTheSpec },
		Report:        virtual.report,
	})
	return k
}

// keepOnlyBudgets leaves all other kinds to vcluster.
func keepOnlyBudgets(tenant *vtranslatev1.GetTenantResponse) {
	tenant.MirrorSelector = ""
	tenant.Kinds = slices.DeleteFunc(tenant.GetKinds(), func(kind *vtranslatev1.SyncedKind) bool {
		objects := kind.GetObjects()
		return schema.FromAPIVersionAndKind(objects.GetApiVersion(), objects.GetKind()).GroupKind() != budgetKind.GroupKind()
	})
}

// start syncs every budget, and goes on for as long as the process: a vcluster that loses the lead exits.
func (k *budgetKeeper) start() {
	if k.enabled {
		k.started.Do(func() {
			go func() {
				slog.Error("Budgets are no longer kept", "error", k.engine.Run(context.Background()))
			}()
		})
	}
}

// ready is for hooks, which only the leader calls, and some before it says that it leads.
func (k *budgetKeeper) ready(ctx context.Context) (*engine.Engine, error) {
	k.start()
	select {
	case <-k.engine.Started():
		return k.engine, nil
	case <-ctx.Done():
		return nil, fmt.Errorf("waiting to see the budgets: %w", ctx.Err())
	}
}

// find answers a look-up from the keeper's caches, which have nothing if vcluster syncs no budgets.
func (k *budgetKeeper) find(ctx context.Context, question *vtranslate.LookUp) (*vtranslate.LookUp, error) {
	if !k.enabled {
		return vtranslate.Find(question, nil), nil
	}
	caches, err := k.ready(ctx)
	if err != nil {
		return nil, err
	}
	return caches.Find(ctx, question, time.Now())
}

// raiseFor syncs the budgets that come before a new pod. What else does is vcluster's to sync.
func (k *budgetKeeper) raiseFor(ctx context.Context, pod *vtranslate.Answer, readAt time.Time) error {
	for _, first := range pod.GetFirst() {
		if first.GetObject().GetKind() != budgetKind.Kind {
			continue
		}
		keeper, err := k.ready(ctx)
		if err == nil {
			// vcluster may have seen the pod before the keeper's watch has.
			_, err = keeper.Servers()[vtranslate.Virtual].Read(ctx, pod.GetVirtualName(), "")
		}
		if err == nil {
			err = keeper.Await(ctx, first.GetObject(), readAt)
		}
		if err != nil {
			return fmt.Errorf("raising the budget %s first: %w", first.GetObject().GetName(), err)
		}
	}
	return nil
}

// keepToTheSpec leaves it to vcluster to create and delete a budget, and to write its metadata and status.
func (k *budgetKeeper) keepToTheSpec(ctx context.Context, answer *vtranslate.Answer) error {
	var kept []*vtranslatev1.Write
	for _, write := range answer.GetWrites() {
		if write.GetSide() != vtranslate.Host || write.GetVerb() != vtranslatev1.Verb_VERB_PATCH {
			continue
		}
		var patch struct {
			Metadata struct {
				ResourceVersion string `json:"resourceVersion"`
			} `json:"metadata"`
			Spec json.RawMessage `json:"spec"`
		}
		if err := vtranslate.Decode(write.GetBody(), &patch); err != nil {
			return err
		}
		if patch.Spec != nil {
			body, err := json.Marshal(patch)
			if err != nil {
				return err
			}
			write.Body = &vtranslatev1.Object{Form: &vtranslatev1.Object_Json{Json: body}}
			kept = append(kept, write)
		}
	}
	answer.Writes = kept
	return k.service.checkRevision(ctx, answer)
}
