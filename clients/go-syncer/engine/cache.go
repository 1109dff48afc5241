package engine

import (
	"context"
	"log/slog"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	vtranslate "github.com/vtranslate/vtranslate/clients/go"
)

// cache holds one kind of one side, as its watch and the syncer's own reads and writes have shown it.
// The engine's mutex guards what changes.
type cache struct {
	side vtranslate.Side
	kind Kind
	// scope is what is watched.
	scope   *vtranslate.ObjectRef
	matches func(*vtranslate.Document) bool
	// tried is closed once the first list has ended, well or not.
	tried chan struct{}
	// listed is false while the kind cannot be listed.
	listed atomic.Bool

	// version is how far the watch has come.
	version uint64
	items   map[string]map[string]*item
	// views are by what they look at: a name, a namespace, or neither.
	views index[place, *view]
}

type place struct{ namespace, name string }

type item struct {
	*vtranslate.Document
	// firstSeen is when its uid came into the cache, and lastSeen when this version did.
	firstSeen, lastSeen time.Time
}

// number is zero for a resourceVersion that cannot be compared, as an aggregated API's may be.
func number(version string) uint64 {
	parsed, _ := strconv.ParseUint(version, 10, 64)
	return parsed
}

func (c *cache) get(at place) *item {
	return c.items[at.namespace][at.name]
}

func (c *cache) holds(object *vtranslate.Document) bool {
	return (c.scope.GetNamespace() == "" || c.scope.GetNamespace() == object.Namespace) && c.matches(object)
}

// isAhead reports whether the cache has an object in a later version than this.
func (c *cache) isAhead(at place, version string) bool {
	held := c.get(at)
	return held != nil && number(held.ResourceVersion) > number(version)
}

// placeOf copies the names, or every index would hold on to the JSON that they are part of.
func placeOf(object *vtranslate.Document) place {
	return place{strings.Clone(object.Namespace), strings.Clone(object.Name)}
}

// store puts an object into a cache, or with nil takes it out, and wakes whatever that concerns.
func (e *Engine) store(c *cache, at place, object *vtranslate.Document) {
	before, now := c.get(at), time.Now()
	if before == nil && object == nil || before != nil && before.ResourceVersion == object.Version() {
		return
	}
	if before != nil {
		e.unindex(c, before.Document)
	}
	if object == nil {
		if delete(c.items[at.namespace], at.name); len(c.items[at.namespace]) == 0 {
			delete(c.items, at.namespace)
		}
	} else {
		after := &item{object, now, now}
		if before != nil && before.UID == object.UID {
			after.firstSeen = before.firstSeen
		}
		if c.items[at.namespace] == nil {
			c.items[at.namespace] = map[string]*item{}
		}
		c.items[at.namespace][at.name] = after
		e.index(c, object)
	}
	e.updateViews(c, at, object)
}

// overlay lays what a read or a write has returned over a cache, unless the watch has come that far.
func (e *Engine) overlay(c *cache, object *vtranslate.Document) {
	if at := placeOf(object); c.holds(object) && number(object.ResourceVersion) > c.version && !c.isAhead(at, object.ResourceVersion) {
		e.store(c, at, object)
	}
}

// evict takes out an object that a call did not find, unless there has been news of it since that call began.
func (e *Engine) evict(c *cache, at place, callBegan time.Time) {
	if held := c.get(at); held != nil && held.lastSeen.Before(callBegan) {
		e.store(c, at, nil)
	}
	for v := range c.views[at] {
		v.noteRead(callBegan)
	}
}

// follow keeps a cache filled until ctx ends.
func (e *Engine) follow(ctx context.Context, c *cache) {
	markTried := sync.OnceFunc(func() { close(c.tried) })
	defer markTried()
	version, pause := "", firstRetry
	for ctx.Err() == nil {
		var err error
		began := time.Now()
		if version == "" {
			version, err = e.relist(ctx, c)
			markTried()
		}
		if err == nil {
			version, err = e.watch(ctx, c, version)
		}
		// An API server that has answered with an error will do so again for this version.
		if apierrors.ReasonForError(err) != "" && !apierrors.IsTooManyRequests(err) {
			version = ""
		}
		if err != nil && ctx.Err() == nil && !apierrors.IsResourceExpired(err) {
			slog.Warn("Cannot watch", "side", c.side, "kind", c.kind.Name, "error", err)
		}
		if pause = min(2*pause, slowestRetry); time.Since(began) > slowestRetry {
			pause = firstRetry
		}
		sleep(ctx, pause)
	}
}

func (e *Engine) relist(ctx context.Context, c *cache) (version string, err error) {
	found, began := map[place]*vtranslate.Document{}, time.Now()
	version, err = e.clusters[c.side].list(ctx, c.scope, func(json string) {
		object := e.document(c.side, c.kind, json)
		found[placeOf(object)] = object
	})
	e.mu.Lock()
	defer e.mu.Unlock()
	if c.listed.Store(err == nil); err != nil {
		return "", err
	}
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
	return version, nil
}

// watch returns the version that it came to.
func (e *Engine) watch(ctx context.Context, c *cache, version string) (string, error) {
	err := e.clusters[c.side].watch(ctx, c.scope, version, func(change, json string) {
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
