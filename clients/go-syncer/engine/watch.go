package engine

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/tidwall/gjson"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	vtranslate "github.com/vtranslate/vtranslate/clients/go"
)

var errNotListed = errors.New("it is not listed yet")

// address is a kind in one version on one side and, for a watch of one object, its name.
type address struct {
	side          vtranslate.Side
	kind          Kind
	version, name string
}

// source is what one watch covers. All who want the same share a cache, also across a change of the rules.
type source struct {
	address
	namespace, selector string
	// unread tells apart the caches that have dropped different fields.
	unread string
}

// cacheOf starts to watch a source if nothing does yet.
func (e *Engine) cacheOf(s source) *cache {
	s.unread = e.plan.Load().unread[s.kind].id
	if c := e.caches[s]; c != nil {
		return c
	}
	scope := Key{s.kind, s.namespace, s.name}.ref(s.version)
	scope.LabelSelector = s.selector
	ctx, stop := context.WithCancel(e.life)
	c := &cache{
		source: s, scope: scope, matches: vtranslate.Matcher(scope), stop: stop, tried: make(chan struct{}), failure: errNotListed,
		items: map[string]map[string]*item{}, views: map[string]*view{}, viewsAt: index[place, *view]{},
	}
	e.caches[s] = c
	e.cachesAt.add(s.address, c)
	go e.follow(ctx, c)
	return c
}

// stopIfIdle ends the watch of a cache that nothing reads.
func (e *Engine) stopIfIdle(c *cache) {
	if c.flow == nil && len(c.views) == 0 && e.caches[c.source] == c {
		c.stop()
		c.failure = errNotListed
		delete(e.caches, c.source)
		e.cachesAt.remove(c.address, c)
	}
}

func (c *cache) awaitList(ctx context.Context) {
	select {
	case <-c.tried:
	case <-ctx.Done():
	}
}

// follow keeps a cache filled until ctx ends.
func (e *Engine) follow(ctx context.Context, c *cache) {
	markTried := sync.OnceFunc(func() { close(c.tried) })
	defer markTried()
	version, pause, mayWatch := "", firstRetry, true
	for ctx.Err() == nil {
		var err error
		began := time.Now()
		if version == "" {
			// A role that allows the list and not the watch must not make the kind come and go.
			if version, err = e.relist(ctx, c); err != nil || mayWatch {
				e.setFailure(ctx, c, err)
			}
			markTried()
		}
		if err == nil {
			version, err = e.watch(ctx, c, version)
			if mayWatch = !apierrors.IsForbidden(err); !mayWatch {
				e.setFailure(ctx, c, err)
			} else if err != nil && ctx.Err() == nil && !apierrors.IsResourceExpired(err) {
				slog.Warn("A watch has broken", "side", c.side, "kind", c.kind.String(), "error", err)
			}
		}
		if errors.Is(err, errVanished) {
			version = ""
			e.doubtCatalogs()
		}
		// An API server that has answered with an error will do so again for this version.
		if apierrors.ReasonForError(err) != "" && !apierrors.IsTooManyRequests(err) {
			version = ""
		}
		if pause = min(2*pause, slowestRetry); time.Since(began) > slowestRetry {
			pause = firstRetry
		}
		sleep(ctx, pause)
	}
}

// setFailure wakes all that a cache concerns when it fails or recovers.
func (e *Engine) setFailure(ctx context.Context, c *cache, err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	before := c.failure
	if ctx.Err() != nil || fmt.Sprint(before) == fmt.Sprint(err) {
		return
	}
	if c.failure = err; err != nil {
		c.stoppage().log()
	} else if !errors.Is(before, errNotListed) {
		slog.Info("Watching again", "side", c.side, "kind", c.kind.String())
	}
	if c.flow != nil {
		e.wakeFlow(c.flow)
	}
	for _, v := range c.views {
		e.wakeReaders(v)
	}
}

func (e *Engine) relist(ctx context.Context, c *cache) (version string, err error) {
	found, began := map[place]*vtranslate.Document{}, time.Now()
	version, err = e.clusters[c.side].list(ctx, c.scope, func(json string) {
		object := e.document(c.side, c.kind, json)
		found[placeOf(object)] = object
	})
	if err != nil {
		return "", err
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	c.version = number(version)
	for namespace, items := range c.items {
		for name, held := range items {
			// Only a write made meanwhile can be ahead of a list. After a restore from a backup, much else would seem so.
			if at := (place{namespace, name}); held.lastSeen.Before(began) || !c.isAhead(at, version) {
				e.store(c, at, found[at])
			}
			delete(found, place{namespace, name})
		}
	}
	for at, object := range found {
		e.store(c, at, object)
	}
	for _, v := range c.views {
		v.noteRead(began)
	}
	return version, nil
}

// watch returns the version that it came to.
func (e *Engine) watch(ctx context.Context, c *cache, version string) (string, error) {
	opened := func() { e.setFailure(ctx, c, nil) }
	err := e.clusters[c.side].watch(ctx, c.scope, version, opened, func(change, json string) {
		if change == "BOOKMARK" {
			version = gjson.Get(json, "metadata.resourceVersion").Str
			return
		}
		object := e.document(c.side, c.kind, json)
		at := placeOf(object)
		if version = object.ResourceVersion; change == "DELETED" {
			object = nil
		}
		e.mu.Lock()
		defer e.mu.Unlock()
		if c.version = number(version); !c.isAhead(at, version) {
			e.store(c, at, object)
		}
	})
	return version, err
}

func sleep(ctx context.Context, length time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(length):
	}
}
