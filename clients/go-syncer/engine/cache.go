package engine

import (
	"context"
	"strconv"
	"strings"
	"time"

	vtranslate "github.com/vtranslate/vtranslate/clients/go"
)

// cache holds the objects of one source, as its watch and the syncer's own reads and writes have shown them.
// The engine's mutex guards what changes.
type cache struct {
	source
	scope   *vtranslate.ObjectRef
	matches func(*vtranslate.Document) bool
	stop    context.CancelFunc
	// tried is closed once the first list has ended, well or not.
	tried chan struct{}
	// failure is why the cache cannot be trusted, or nil.
	failure error
	// flow is set if its objects are synced, and not only looked up.
	flow *flow
	// isOnLoan means that it is of the host's own objects, and ends with the last look-up that reads it.
	isOnLoan bool

	// version is how far the watch has come.
	version uint64
	items   map[string]map[string]*item
	// views are by their look-up's key, and viewsAt by what they look at: a name, a namespace, or neither.
	views   map[string]*view
	viewsAt index[place, *view]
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
	return (c.namespace == "" || c.namespace == object.Namespace) && c.matches(object)
}

func (c *cache) objects(yield func(*vtranslate.Document) bool) {
	for _, items := range c.items {
		for _, held := range items {
			if !yield(held.Document) {
				return
			}
		}
	}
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
	if c.kind == definitions {
		e.doubtCatalogs()
	}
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
	for v := range c.viewsAt[at] {
		v.noteRead(callBegan)
	}
}
