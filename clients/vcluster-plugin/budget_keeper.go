package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/runtime/schema"

	vtranslate "github.com/vtranslate/vtranslate/clients/go"
	"github.com/vtranslate/vtranslate/clients/go-syncer/engine"
	"github.com/vtranslate/vtranslate/clients/go/vtranslatev1"
)

const (
	budgetWorkers = 4
	sweepPeriod   = 10 * time.Minute
)

// budgetKeeper keeps minAvailable right in the host's budgets, since vcluster cannot see that a scale has changed.
type budgetKeeper struct {
	plugin  *plugin
	engine  *engine.Engine
	started sync.Once
}

func newBudgetKeeper(p *plugin) *budgetKeeper {
	k := &budgetKeeper{plugin: p}
	k.engine = engine.New(engine.Config{
		Client:        p.service,
		Virtual:       p.virtual.watched,
		Host:          p.host.watched,
		HostNamespace: p.vcluster.tenant.Namespace,
		Workers:       budgetWorkers,
		SweepPeriod:   sweepPeriod,
		Narrow:        keepOnlyBudgets,
		Prepare: func(x *vtranslate.Exchange) {
			x.BeforeWrites = func(ctx context.Context, answer *vtranslate.Answer) error {
				return k.keepToTheNumber(ctx, answer, x.Sides[vtranslate.Host])
			}
		},
		Report: k.report,
	})
	return k
}

// keepOnlyBudgets leaves all other kinds to vcluster.
func keepOnlyBudgets(tenant *vtranslatev1.GetTenantResponse) {
	tenant.MirrorSelector = ""
	tenant.Kinds = slices.DeleteFunc(tenant.GetKinds(), func(kind *vtranslatev1.SyncedKind) bool {
		objects := kind.GetObjects()
		return schema.FromAPIVersionAndKind(objects.GetApiVersion(), objects.GetKind()).GroupKind() != budgets.GroupKind()
	})
}

func (k *budgetKeeper) start() {
	k.started.Do(func() {
		go func() {
			slog.Error("Budgets are no longer kept", "error", k.engine.Run(context.Background()))
		}()
	})
}

// find answers a look-up from the keeper's caches. Only the leader asks, though perhaps before it says that it leads.
func (k *budgetKeeper) find(ctx context.Context, question *vtranslate.LookUp) (*vtranslate.LookUp, error) {
	k.start()
	select {
	case <-k.engine.Started():
		return k.engine.Find(ctx, question, time.Now())
	case <-ctx.Done():
		return nil, fmt.Errorf("waiting to see the budgets: %w", ctx.Err())
	}
}

// raise syncs the budgets that come before a new pod. It takes those that [budgetKeeper.find] has found.
func (k *budgetKeeper) raise(ctx context.Context, first []*vtranslate.ObjectRef, pod name, readAt time.Time) error {
	if len(first) == 0 {
		return nil
	}
	// vcluster may have seen the pod before the keeper's watch has.
	if _, err := k.engine.Servers()[vtranslate.Virtual].Read(ctx, pod.ref(), ""); err != nil {
		return err
	}
	for _, budget := range first {
		if err := k.engine.Await(ctx, budget, readAt); err != nil {
			return fmt.Errorf("raising the budget %s first: %w", budget.GetName(), err)
		}
	}
	return nil
}

// keepToTheNumber leaves it to vcluster and the hooks to create and delete a budget, and to write all else in it.
func (k *budgetKeeper) keepToTheNumber(ctx context.Context, answer *vtranslate.Answer, held *vtranslate.Document) error {
	writes := answer.GetWrites()
	answer.Writes = nil
	if held != nil && isUnamended(held) {
		return k.amendFirst(ctx, budgets.parse(held.JSON))
	}
	for _, write := range writes {
		patch := gjson.ParseBytes(write.GetBody().GetJson())
		number := patch.Get("spec.minAvailable")
		if write.GetSide() == vtranslate.Host && write.GetVerb() == vtranslatev1.Verb_VERB_PATCH && number.Exists() {
			body := fmt.Appendf(nil, `{"metadata":{"resourceVersion":%q},"spec":{"minAvailable":%s}}`, patch.Get("metadata.resourceVersion").Str, number.Raw)
			write.Body = &vtranslatev1.Object{Form: &vtranslatev1.Object_Json{Json: body}}
			answer.Writes = append(answer.Writes, write)
		}
	}
	return nil
}

// isUnamended tells a budget as vcluster left it, whose selector would count the pods of other namespaces. A record
// may be left from before the plugin was removed.
func isUnamended(budget *vtranslate.Document) bool {
	selector := gjson.Get(budget.JSON, "spec.selector")
	return !budget.Annotations.Has(recordAnnotation) || selector.Exists() && !vtranslate.StringMap(selector.Get("matchLabels").Raw).Has(markerLabel)
}

func (k *budgetKeeper) amendFirst(ctx context.Context, held *object) error {
	// Until the first pass has begun, the keys to select by are in doubt. That pass amends the budget.
	if !held.isCopy() || !k.plugin.status.isOurs() {
		return nil
	}
	state, err := k.plugin.status.load(ctx)
	if err == nil {
		_, err = k.plugin.renew(ctx, held, state.move)
	}
	return err
}

// report passes over the refusal of a budget that the first pass is yet to amend.
func (k *budgetKeeper) report(key engine.Key, outcome *engine.Outcome) {
	if outcome != nil {
		if refusal, ok := errors.AsType[*vtranslate.Error](outcome.Err); ok && refusal.Reason == "ISOLATION_CHANGED" {
			return
		}
	}
	k.plugin.events.Report(key, outcome)
}
