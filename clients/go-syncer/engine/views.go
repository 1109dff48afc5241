package engine

import (
	"context"
	"time"

	vtranslate "github.com/vtranslate/vtranslate/clients/go"
)

// lookUpDelay lets a wave of changes cost the objects that look at it one call.
const lookUpDelay = 100 * time.Millisecond

// view is a look-up that is kept answered from a cache, for all the objects that depend on it.
type view struct {
	*vtranslate.Tally
	key     string
	cache   *cache
	at      place
	readers map[*entry]struct{}
	// readAt is when the last read of the API server that it reflects began.
	readAt time.Time
}

func (e *Engine) updateViews(c *cache, at place, object *vtranslate.Document) {
	for _, scope := range []place{at, {namespace: at.namespace}, {}} {
		for v := range c.views[scope] {
			if v.Set(at.String(), object) {
				for reader := range v.readers {
					e.queue.AddAfter(reader.key, lookUpDelay)
				}
			}
		}
	}
}

func (p place) String() string {
	return p.namespace + "/" + p.name
}

// finder answers the look-ups of one sync.
type finder struct {
	*Engine
	// reader is woken when they change. It may be nil.
	reader *entry
	// since is when the object that matters was read. What a cache lacks is confirmed by a read that began later.
	since time.Time
	// awaited means that this is the object that waits, so that fresh look-ups need such a read too.
	awaited bool
	// unwatched is set once a look-up was answered that no watch follows.
	unwatched bool
}

func (f *finder) find(ctx context.Context, question *vtranslate.LookUp) (*vtranslate.LookUp, error) {
	ref, fresh := question.GetObjects(), f.awaited && question.GetFresh()
	if vtranslate.WantsScale(ref) || fresh && ref.GetName() == "" {
		return f.findLive(ctx, question)
	}
	c := f.cacheOf(ctx, question.GetSide(), kindOf(ref))
	if c == nil || c.scope.GetNamespace() != "" && c.scope.GetNamespace() != ref.GetNamespace() {
		return f.findLive(ctx, question)
	}

	f.mu.Lock()
	v := f.viewOf(c, question)
	result, mustRead := v.Result(), ref.GetName() != "" && (fresh || c.get(v.at) == nil) && !v.readAt.After(f.since)
	f.mu.Unlock()
	if !mustRead {
		return result, nil
	}
	began := time.Now()
	found, err := f.servers[c.side].Read(ctx, ref, "")
	if err != nil {
		return nil, err
	}
	if len(found) > 0 && !c.holds(found[0]) {
		f.unwatched = true
		return vtranslate.Find(question, found), nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	v = f.viewOf(c, question)
	v.noteRead(began)
	return v.Result(), nil
}

func (v *view) noteRead(began time.Time) {
	if began.After(v.readAt) {
		v.readAt = began
	}
}

func (f *finder) findLive(ctx context.Context, question *vtranslate.LookUp) (*vtranslate.LookUp, error) {
	f.unwatched = true
	return f.servers.Find(ctx, question)
}

// viewOf makes the reader one of the view's before it reads it, so that no change is missed.
func (f *finder) viewOf(c *cache, question *vtranslate.LookUp) *view {
	key := vtranslate.LookUpKey(question)
	v := f.views[key]
	if v == nil {
		at := place{question.GetObjects().GetNamespace(), question.GetObjects().GetName()}
		v = &view{Tally: vtranslate.NewTally(question), key: key, cache: c, at: at, readers: map[*entry]struct{}{}}
		v.fill()
		f.views[key] = v
		c.views.add(at, v)
	}
	if f.reader != nil {
		v.readers[f.reader], f.reader.views[v] = struct{}{}, struct{}{}
	}
	return v
}

func (v *view) fill() {
	if v.at.name != "" {
		if held := v.cache.get(v.at); held != nil {
			v.Set(v.at.String(), held.Document)
		}
		return
	}
	for namespace, items := range v.cache.items {
		if v.at.namespace == "" || v.at.namespace == namespace {
			for name, held := range items {
				v.Set(place{namespace, name}.String(), held.Document)
			}
		}
	}
}

// keepViews stops waking an object for all look-ups but these.
func (e *Engine) keepViews(reader *entry, kept []*vtranslate.LookUp) {
	keys := map[string]bool{}
	for _, lookUp := range kept {
		keys[vtranslate.LookUpKey(lookUp)] = true
	}
	for v := range reader.views {
		if !keys[v.key] {
			delete(reader.views, v)
			delete(v.readers, reader)
		}
	}
}

// dropIdleViews is done only now and then, since the next new pod reads what the last one did.
func (e *Engine) dropIdleViews() {
	e.mu.Lock()
	defer e.mu.Unlock()
	for key, v := range e.views {
		if len(v.readers) == 0 {
			delete(e.views, key)
			v.cache.views.remove(v.at, v)
		}
	}
	clear(e.guesses)
}
