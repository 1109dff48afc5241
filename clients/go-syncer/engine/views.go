package engine

import (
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

// viewOf makes the reader, which may be nil, one of the view's before it reads it, so that no change is missed.
func (e *Engine) viewOf(c *cache, question *vtranslate.LookUp, reader *entry) *view {
	key := vtranslate.LookUpKey(question)
	v := c.views[key]
	if v == nil {
		at := place{question.GetObjects().GetNamespace(), question.GetObjects().GetName()}
		v = &view{Tally: vtranslate.NewTally(question), key: key, cache: c, at: at, readers: map[*entry]struct{}{}}
		v.fill()
		c.views[key] = v
		c.viewsAt.add(at, v)
	}
	if reader != nil && reader.views[key] != v {
		if last := reader.views[key]; last != nil {
			e.leave(last, reader)
		}
		v.readers[reader], reader.views[key] = struct{}{}, v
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
	within := v.cache.items
	if namespace := v.at.namespace; namespace != "" {
		within = map[string]map[string]*item{namespace: within[namespace]}
	}
	for namespace, items := range within {
		for name, held := range items {
			v.Set(place{namespace, name}.String(), held.Document)
		}
	}
}

func (v *view) noteRead(began time.Time) {
	if began.After(v.readAt) {
		v.readAt = began
	}
}

func (e *Engine) updateViews(c *cache, at place, object *vtranslate.Document) {
	for _, scope := range []place{at, {namespace: at.namespace}, {}} {
		for v := range c.viewsAt[scope] {
			if v.Set(at.String(), object) {
				e.wakeReaders(v)
			}
		}
	}
}

func (e *Engine) wakeReaders(v *view) {
	for reader := range v.readers {
		e.queue.AddAfter(reader.key, lookUpDelay)
	}
}

func (p place) String() string {
	return p.namespace + "/" + p.name
}

// keepViews stops waking an object for all look-ups but these.
func (e *Engine) keepViews(reader *entry, kept []*vtranslate.LookUp) {
	keys := map[string]bool{}
	for _, lookUp := range kept {
		keys[vtranslate.LookUpKey(lookUp)] = true
	}
	for key, v := range reader.views {
		if !keys[key] {
			e.leave(v, reader)
		}
	}
}

// leave ends a watch of the host's own objects at once: the permission for it may go with the rule.
func (e *Engine) leave(v *view, reader *entry) {
	delete(reader.views, v.key)
	if delete(v.readers, reader); v.cache.isOnLoan {
		e.dropIfIdle(v)
	}
}

func (e *Engine) dropIfIdle(v *view) {
	if len(v.readers) == 0 {
		delete(v.cache.views, v.key)
		v.cache.viewsAt.remove(v.at, v)
		e.stopIfIdle(v.cache)
	}
}

func (e *Engine) dropIdleViews() {
	for _, c := range e.caches {
		for _, v := range c.views {
			e.dropIfIdle(v)
		}
	}
}
