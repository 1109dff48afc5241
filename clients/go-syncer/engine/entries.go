package engine

import (
	"context"
	"strings"
	"sync"
	"time"

	vtranslate "github.com/vtranslate/vtranslate/clients/go"
)

// entry is what is known of one object beyond the caches. The engine's mutex guards it.
type entry struct {
	key Key
	// holder is the worker that syncs it, and released is closed when that is done. Only the holder touches memory.
	holder   *worker
	released chan struct{}
	views    map[*view]struct{}
	// guarded counts the objects that have passed it as their guard, and have yet to write. Only the holder adds or waits.
	guarded sync.WaitGroup
	isGuard bool
	memory
}

// memory is what the last sync sent, and what came of it.
type memory struct {
	hostName *vtranslate.ObjectRef
	versions map[vtranslate.Side]string
	found    []*vtranslate.LookUp
	// digest is the revision's. It is empty if the sync failed.
	digest  string
	sweeps  int64
	refusal error
	// due is when to call again although nothing has changed, or zero.
	due       time.Time
	unsettled bool
	// originReadAt is when a read of the API server last found no original.
	originReadAt time.Time
	uses         []Key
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
			held = &entry{key: key, views: map[*view]struct{}{}}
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

func (e *Engine) forget(held *entry) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.backoff.Forget(held.key)
	e.keepViews(held, nil)
	e.setUses(held, nil)
	var kept memory
	if len(e.users[held.key]) > 0 {
		kept.originReadAt = held.originReadAt
	}
	held.memory = kept
}

// setUses replaces what an object uses, and wakes what has got its first user or lost its last.
func (e *Engine) setUses(user *entry, uses []Key) {
	kept := map[Key]bool{}
	for _, used := range uses {
		if len(e.users[used]) == 0 {
			e.queue.Add(used)
		}
		e.users.add(used, user.key)
		kept[used] = true
	}
	for _, used := range user.uses {
		if !kept[used] {
			if e.users.remove(used, user.key); len(e.users[used]) == 0 {
				e.queue.Add(used)
			}
		}
	}
	user.uses = uses
}

// keyOf names the object that one in a cache is synced with, if any.
func (e *Engine) keyOf(c *cache, object *vtranslate.Document) (Key, bool) {
	if c.side == vtranslate.Virtual || e.config.Kinds[c.kind].FromHost {
		at := placeOf(object)
		return Key{c.kind, at.namespace, at.name}, true
	}
	owner := object.Owner()
	key := Key{kindOf(owner), strings.Clone(owner.GetNamespace()), strings.Clone(owner.GetName())}
	if key.Kind.APIVersion == "" {
		key.Kind = c.kind
	}
	return key, owner != nil
}

// hostObject is a place in one of the host's caches.
type hostObject struct {
	cache *cache
	at    place
}

func (e *Engine) index(c *cache, object *vtranslate.Document) {
	if key, ok := e.keyOf(c, object); ok {
		if c.side == vtranslate.Host {
			e.onHost.add(key, hostObject{c, placeOf(object)})
		}
		e.wake(key)
	}
}

func (e *Engine) unindex(c *cache, object *vtranslate.Document) {
	if key, ok := e.keyOf(c, object); ok {
		e.onHost.remove(key, hostObject{c, placeOf(object)})
		e.wake(key)
	}
}

// wake leaves out the kinds that are only looked up.
func (e *Engine) wake(key Key) {
	if _, listed := e.config.Kinds[key.Kind]; listed || e.entries[key] != nil {
		e.queue.Add(key)
	}
}
