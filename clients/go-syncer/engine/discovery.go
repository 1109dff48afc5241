package engine

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	vtranslate "github.com/vtranslate/vtranslate/clients/go"
)

const (
	// However much asks for it, the catalogs are read no more often than this.
	shortestDiscoveryPause = 500 * time.Millisecond
	// This is how long a host's new Gateway API, say, can go unnoticed.
	discoveryPeriod = time.Minute
)

// doubtCatalogs has them read again soon.
func (e *Engine) doubtCatalogs() {
	signal(e.catalogsInDoubt)
}

// followCatalogs reads them when in doubt, less and less often while a kind is missing, and otherwise now and then.
func (e *Engine) followCatalogs(ctx context.Context) {
	for pause := discoveryPeriod; ; {
		select {
		case <-ctx.Done():
			return
		case <-e.catalogsInDoubt:
			pause = shortestDiscoveryPause
		case <-time.After(pause):
		}
		// Discovery lags a little behind a definition.
		sleep(ctx, shortestDiscoveryPause)
		err := e.renewCatalogs(0)
		if err != nil && ctx.Err() == nil {
			slog.Warn("Cannot discover the kinds", "error", err)
		}
		if pause = min(2*pause, slowestRetry); err == nil && len(e.Stoppages()) == 0 {
			pause = discoveryPeriod
		}
	}
}

// renewCatalogs leaves alone those that are younger than maxAge, and has them read a moment later.
func (e *Engine) renewCatalogs(maxAge time.Duration) (failure error) {
	e.discovering.Lock()
	defer e.discovering.Unlock()
	anyChanged := false
	for side, cluster := range e.clusters {
		if time.Since(cluster.catalog.Load().readAt) < maxAge {
			e.doubtCatalogs()
			continue
		}
		changed, err := cluster.discover()
		if anyChanged = anyChanged || changed; err != nil {
			failure = fmt.Errorf("%v: %w", side, err)
		}
	}
	if anyChanged {
		e.arrange(nil)
	}
	return failure
}

// resolve gives a ref that names only a group a version. It fails with a NoKindMatchError if the side does not serve it.
func (e *Engine) resolve(side vtranslate.Side, ref *vtranslate.ObjectRef) (address, servedKind, error) {
	at, served, err := e.findInCatalog(side, ref)
	// Its definition may be new. That of a listed kind is being looked out for.
	if meta.IsNoMatchError(err) && e.plan.Load().kinds[at.kind] == nil {
		if err := e.renewCatalogs(shortestDiscoveryPause); err != nil {
			return at, served, err
		}
		return e.findInCatalog(side, ref)
	}
	return at, served, err
}

func (e *Engine) findInCatalog(side vtranslate.Side, ref *vtranslate.ObjectRef) (address, servedKind, error) {
	at := address{side: side, kind: kindOf(ref), version: versionOf(ref)}
	cluster, known := e.clusters[side]
	if !known {
		return at, servedKind{}, fmt.Errorf("this syncer does not know the side %v: upgrade it", side)
	}
	served, err := cluster.catalog.Load().find(at.kind, at.version)
	if err == nil && at.version == "" {
		// That the other side serves only other versions must not make the objects seem gone.
		at.version = commonVersion(served, servedKind{versions: []string{e.versionOf(at.kind)}})
	}
	return at, served, err
}
