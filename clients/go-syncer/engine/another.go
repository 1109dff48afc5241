package engine

import (
	"context"
	"encoding/json"
	"maps"
	"time"

	vtranslate "github.com/vtranslate/vtranslate/clients/go"
	"github.com/vtranslate/vtranslate/clients/go/vtranslatev1"
)

func (e *Engine) isAnothers(kind Kind) bool {
	return e.config.IsAnothers != nil && e.config.IsAnothers(kind)
}

// leaveToAnother asks for the copy of an object that is in use. It reports whether the service has more to say, which
// is only about mirrors.
func (e *Engine) leaveToAnother(ctx context.Context, held *entry, seen sight) (hasMore bool, err error) {
	virtual := seen.sides[vtranslate.Virtual]
	if missing := maps.Clone(e.plan.Load().demands[held.key.Kind]); seen.used && virtual != nil {
		maps.DeleteFunc(missing, func(key, value string) bool { return virtual.Annotations.Get(key) == value })
		if len(missing) > 0 {
			// The write wakes the object again.
			if err = e.annotate(ctx, held.key.ref(seen.flow.version), missing); err != nil {
				e.queue.AddAfter(held.key, e.backoff.When(held.key))
				e.config.Report(held.key, &Outcome{About: seen.about(held.key, seen.sides), Err: err})
			}
			return false, err
		}
	}
	if seen.calledFor || seen.isMirror || seen.flow.rule != nil {
		return true, nil
	}
	e.drop(held)
	return false, nil
}

func (e *Engine) annotate(ctx context.Context, virtual *vtranslate.ObjectRef, annotations map[string]string) error {
	patch, err := json.Marshal(map[string]any{"metadata": map[string]any{"annotations": annotations}})
	if err != nil {
		return err
	}
	_, err = e.servers[vtranslate.Virtual].Write(ctx, &vtranslatev1.Write{
		Side: vtranslate.Virtual, Verb: vtranslatev1.Verb_VERB_PATCH, Target: virtual,
		Body: &vtranslatev1.Object{Form: &vtranslatev1.Object_Json{Json: patch}},
	})
	return err
}

// Mirror makes the mirror that belongs in a place now, whether or not anything has called for it yet. It reports
// whether the place has one, or has just had one.
func (e *Engine) Mirror(ctx context.Context, virtual *vtranslate.ObjectRef) (bool, error) {
	key := keyOf(virtual)
	e.mu.Lock()
	e.callers.add(key, key)
	e.mu.Unlock()
	// The cache cannot tell an empty place from one whose mirror the tenant has deleted a moment ago.
	var wasTaken bool
	err := e.await(ctx, &worker{}, &vtranslatev1.Prerequisite{Object: virtual}, time.Now(), func(held *entry) {
		wasTaken = held.versions[vtranslate.Virtual] != ""
	})

	e.mu.Lock()
	defer e.mu.Unlock()
	e.relate(e.callers, key, []Key{key}, nil)
	if c := e.flowOf(key.Kind).virtual; c != nil {
		if held := c.get(place{key.Namespace, key.Name}); held != nil {
			return e.plan.Load().isMirror(held.Document), err
		}
	}
	return wasTaken, err
}
