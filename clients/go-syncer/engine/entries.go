package engine

import (
	"context"
	"iter"
	"maps"
	"strings"
	"sync"

	vtranslate "github.com/vtranslate/vtranslate/clients/go"
)

// entry is what is known of one object beyond the caches. The engine's mutex guards it.
type entry struct {
	key Key
	// holder is the worker that syncs it, and released is closed when that is done. Only the holder touches memory.
	holder   *worker
	released chan struct{}
	// views are by their look-up's key.
	views map[string]*view
	// guarded counts the objects that have passed it as their guard, and have yet to write. Only the holder adds or waits.
	guarded sync.WaitGroup
	isGuard bool
	memory
}

// worker is one goroutine's chain of syncs, each waiting for the next.
type worker struct{ waitsFor *entry }

// hold lets one worker at a time at an object, or one that read the old scale of a budget could write last. It returns
// nil where waiting would never end, as for two claims that clone each other.
func (e *Engine) hold(ctx context.Context, w *worker, key Key) (*entry, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for ctx.Err() == nil {
		held := e.entries[key]
		if held == nil {
			held = &entry{key: key, views: map[string]*view{}}
			e.entries[key] = held
		}
		if held.holder == nil {
			held.holder, held.released = w, make(chan struct{})
			return held, nil
		}
		for next := held; next != nil && next.holder != nil; next = next.holder.waitsFor {
			if next.holder == w {
				return nil, nil
			}
		}
		w.waitsFor = held
		released := held.released
		e.mu.Unlock()
		select {
		case <-released:
		case <-ctx.Done():
		}
		e.mu.Lock()
		w.waitsFor = nil
	}
	return nil, ctx.Err()
}

// release also forgets an object that has no memory.
func (e *Engine) release(held *entry) {
	e.mu.Lock()
	defer e.mu.Unlock()
	held.holder = nil
	close(held.released)
	if held.versions == nil && held.originReadAt.IsZero() {
		delete(e.entries, held.key)
	}
}

// relate replaces the objects that one names in a relation, and wakes what has come into it or dropped out.
func (e *Engine) relate(relation index[Key, Key], from Key, before, after []Key) {
	kept := map[Key]bool{}
	for _, named := range after {
		if len(relation[named]) == 0 {
			e.queue.Add(named)
		}
		relation.add(named, from)
		kept[named] = true
	}
	for _, named := range before {
		if !kept[named] {
			if relation.remove(named, from); len(relation[named]) == 0 {
				e.queue.Add(named)
			}
		}
	}
}

// subjectOf names the object that one in a cache is synced with, if any.
func (c *cache) subjectOf(object *vtranslate.Document) (Key, bool) {
	if c.flow == nil {
		return Key{}, false
	}
	if c.side == vtranslate.Virtual || c.flow.isFromHost() {
		at := placeOf(object)
		return Key{c.kind, at.namespace, at.name}, true
	}
	owner := object.Owner()
	key := Key{c.kind, strings.Clone(owner.GetNamespace()), strings.Clone(owner.GetName())}
	if owner.GetApiVersion() != "" {
		key.Kind = kindOf(owner)
	}
	return key, owner != nil
}

// hostObject is a place in one of the host's caches.
type hostObject struct {
	cache *cache
	at    place
}

func (e *Engine) index(c *cache, object *vtranslate.Document) {
	if c.side == vtranslate.Host && e.config.Ignores != nil && e.config.Ignores(object) {
		return
	}
	if key, ok := c.subjectOf(object); ok {
		if c.side == vtranslate.Host {
			e.onHost.add(key, hostObject{c, placeOf(object)})
		}
		e.queue.Add(key)
	}
}

func (e *Engine) unindex(c *cache, object *vtranslate.Document) {
	if key, ok := c.subjectOf(object); ok {
		e.onHost.remove(key, hostObject{c, placeOf(object)})
		e.queue.Add(key)
	}
}

// known yields the keys that have a memory or that something names, some more than once.
func (e *Engine) known(yield func(Key) bool) {
	for _, keys := range []iter.Seq[Key]{maps.Keys(e.entries), maps.Keys(e.users), maps.Keys(e.callers)} {
		for key := range keys {
			if !yield(key) {
				return
			}
		}
	}
}

// wakeAll costs no call for an object whose answer would be the last one.
func (e *Engine) wakeAll() {
	e.mu.Lock()
	defer e.mu.Unlock()
	for key := range e.known {
		e.queue.Add(key)
	}
}
