package main

import (
	"context"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/log"

	vtranslate "github.com/vtranslate/vtranslate/clients/go"
	"github.com/vtranslate/vtranslate/clients/go/vtranslatev1"
)

// With the 15 seconds that it takes to be sure of a rollback, an idle syncer follows one within 20.
const revisionPollPeriod = 2 * time.Second

// fullPasses decides when to sync everything: when the rules have changed, and now and then.
type fullPasses struct {
	period time.Duration
	due    chan struct{}
}

func newFullPasses(period time.Duration) *fullPasses {
	return &fullPasses{period: period, due: make(chan struct{}, 1)}
}

func (p *fullPasses) revisionChanged(revision *vtranslatev1.Revision) {
	select {
	case p.due <- struct{}{}:
		log.Log.Info("The rules have changed", "digest", revision.GetDigest(), "generation", revision.GetGeneration())
	default:
	}
}

func (p *fullPasses) run(ctx context.Context, service *vtranslate.Client, pass func(context.Context)) {
	sweep, poll := time.Tick(p.period), time.Tick(revisionPollPeriod)
	for {
		select {
		case <-ctx.Done():
			return
		case <-sweep:
			pass(ctx)
		case <-p.due:
			pass(ctx)
		case <-poll:
			// Any answer tells the client the revision; this one comes also while no object changes.
			if _, err := service.GetTenant(ctx); err != nil && ctx.Err() == nil {
				log.Log.Error(err, "Cannot read the rules' revision")
			}
		}
	}
}

// enqueueEverything takes both sides, so that a copy without a virtual object is swept away.
func (r *reconciler) enqueueEverything(ctx context.Context) {
	for _, kind := range synced {
		for _, object := range r.virtualKeys(ctx, kind, "") {
			r.queue.Add(object)
		}
		copies, err := r.host.list(ctx, kind)
		if err != nil {
			log.Log.Error(err, "Cannot list host objects", "kind", kind.name)
		}
		for i := range copies {
			if object, ok := kind.hostKey(&copies[i]); ok {
				r.queue.Add(object)
			}
		}
	}
}
