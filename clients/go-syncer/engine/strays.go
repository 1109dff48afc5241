package engine

import (
	"context"
	"log/slog"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// followStrays looks for mirrors of kinds that nothing watches, whose rule may have gone while no syncer ran.
func (e *Engine) followStrays(ctx context.Context) {
	var retry <-chan time.Time
	for unsearched := map[Kind]bool{}; ; {
		select {
		case <-ctx.Done():
			return
		case <-retry:
		case <-e.straysPossible:
			for kind, served := range e.config.Virtual.catalog.Load().kinds {
				if served.watchable {
					unsearched[kind] = true
				}
			}
		}
		for kind := range unsearched {
			err := e.findStrays(ctx, kind)
			if err != nil && ctx.Err() == nil {
				slog.Warn("Cannot look for mirrors", "kind", kind.String(), "error", err)
			}
			// A syncer that may not list a kind has made no mirror of it.
			if err == nil || apierrors.IsForbidden(err) {
				delete(unsearched, kind)
			}
		}
		if retry = nil; len(unsearched) > 0 {
			retry = time.After(recheckPeriod)
		}
	}
}

// findStrays starts the kind's flow if it has any, and that syncs them.
func (e *Engine) findStrays(ctx context.Context, kind Kind) error {
	e.mu.Lock()
	isWatched := e.flows[kind] != nil
	e.mu.Unlock()
	selector := e.plan.Load().tenant.GetMirrorSelector()
	served, isServed := e.config.Virtual.catalog.Load().kinds[kind]
	if isWatched || !isServed || selector == "" {
		return nil
	}
	mirrors, found := Key{Kind: kind}.ref(served.versions[0]), false
	mirrors.LabelSelector = selector
	_, err := e.config.Virtual.list(ctx, mirrors, func(string) { found = true })
	if found {
		e.mu.Lock()
		defer e.mu.Unlock()
		e.flowOf(kind)
	}
	return err
}
