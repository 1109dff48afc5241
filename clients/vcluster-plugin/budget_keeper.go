package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	vtranslate "github.com/vtranslate/vtranslate/clients/go"
	"github.com/vtranslate/vtranslate/clients/go-syncer/engine"
	"github.com/vtranslate/vtranslate/clients/go/vtranslatev1"
)

const (
	budgetWorkers   = 4
	sweepPeriod     = 10 * time.Minute
	readyPollPeriod = 10 * time.Millisecond
)

// budgetKeeper patches the host budgets that vcluster has made. vcluster calls no hook when it sees nothing to
// change, and it cannot see that a scale or the rules have.
type budgetKeeper struct {
	enabled bool
	service *service
	config  engine.Config
	started sync.Once
	running atomic.Pointer[engine.Engine]
}

func newBudgetKeeper(vcluster vcluster, service *service, virtual, host *cluster) *budgetKeeper {
	k := &budgetKeeper{enabled: vcluster.syncsBudgets, service: service}
	k.config = engine.Config{
		Client:        service.Client,
		Virtual:       virtual.watched,
		Host:          host.watched,
		HostNamespace: vcluster.tenant.Namespace,
		Kinds:         map[engine.Kind]engine.Policy{{APIVersion: budgetKind.GroupVersion().String(), Name: budgetKind.Kind}: {}},
		Workers:       budgetWorkers,
		SweepPeriod:   sweepPeriod,
		Prepare:       func(x *vtranslate.Exchange) { x.BeforeWrites = k.keepToTheSpec },
		Report:        virtual.report,
	}
	return k
}

// start syncs every budget, and goes on for as long as the process: a vcluster that loses the lead exits.
func (k *budgetKeeper) start() {
	if k.enabled {
		k.started.Do(func() {
			go func() {
				slog.Error("Budgets are no longer kept", "error", engine.Run(context.Background(), k.config, k.running.Store))
			}()
		})
	}
}

// ready is for hooks, which only the leader calls, and some before it says that it leads.
func (k *budgetKeeper) ready(ctx context.Context) (*engine.Engine, error) {
	k.start()
	err := wait.PollUntilContextCancel(ctx, readyPollPeriod, true, func(context.Context) (bool, error) { return k.running.Load() != nil, nil })
	if err != nil {
		return nil, fmt.Errorf("waiting to see the budgets: %w", err)
	}
	return k.running.Load(), nil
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
