package engine

import (
	"context"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"

	vtranslate "github.com/vtranslate/vtranslate/clients/go"
)

// finder answers the look-ups of one sync.
type finder struct {
	*Engine
	// reader is woken when they change. It may be nil.
	reader *entry
	// since is when the object that matters was read, or zero. What a cache lacks is confirmed by a read that began later.
	since time.Time
	// awaited means that this is the object that waits, so that fresh look-ups need such a read too.
	awaited bool
	// used means that the other object uses this one, which its answer is yet to record.
	used bool
	// unwatched is set once something was read that no watch follows.
	unwatched bool
	// forbidden is the last look-up whose watch the host does not allow.
	forbidden *vtranslate.LookUp
}

func (f *finder) find(ctx context.Context, question *vtranslate.LookUp) (*vtranslate.LookUp, error) {
	ref, fresh := question.GetObjects(), f.awaited && question.GetFresh()
	at, served, err := f.resolve(question.GetSide(), ref)
	if meta.IsNoMatchError(err) {
		// A change of the catalogs wakes everything.
		return vtranslate.Find(question, nil), nil
	} else if err != nil {
		return nil, err
	}
	if vtranslate.WantsScale(ref) || fresh && ref.GetName() == "" || !served.watchable {
		return f.findLive(ctx, question)
	}
	v := f.viewFor(question, at, served)
	if v == nil {
		return f.findLive(ctx, question)
	}
	v.cache.awaitList(ctx)

	f.mu.Lock()
	result, stoppage := v.Result(), v.cache.stoppage()
	mustRead := ref.GetName() != "" && (fresh || v.cache.get(v.at) == nil) && !f.since.IsZero() && !v.readAt.After(f.since)
	f.mu.Unlock()
	switch {
	case stoppage != nil && question.GetHostsOwn() && apierrors.IsForbidden(stoppage):
		// Each of an import's mirrors would otherwise ask the host, and be refused.
		f.forbidden = question
		return nil, stoppage
	case stoppage != nil:
		return f.findLive(ctx, question)
	case mustRead:
		return f.confirm(ctx, question, v)
	default:
		return result, nil
	}
}

// confirm reads the one object that a view is of.
func (f *finder) confirm(ctx context.Context, question *vtranslate.LookUp, v *view) (*vtranslate.LookUp, error) {
	began := time.Now()
	found, err := f.servers[v.cache.side].Read(ctx, question.GetObjects(), "")
	if err != nil {
		return nil, err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(found) > 0 && !v.cache.holds(found[0]) {
		// The watch will tell when an object comes to match, but nothing of one that matches without it.
		result := vtranslate.Find(question, found)
		f.unwatched, v.readAt = f.unwatched || len(result.GetFound()) > 0, time.Time{}
		return result, nil
	}
	v.noteRead(began)
	return v.Result(), nil
}

func (f *finder) findLive(ctx context.Context, question *vtranslate.LookUp) (*vtranslate.LookUp, error) {
	f.unwatched = true
	return f.servers.Find(ctx, question)
}

// viewFor starts the narrowest watch that answers a look-up, unless one runs. It returns nil if none may.
func (f *finder) viewFor(question *vtranslate.LookUp, at address, served servedKind) *view {
	f.mu.Lock()
	defer f.mu.Unlock()
	ref, wanted := question.GetObjects(), source{address: at}
	if at.side == vtranslate.Virtual {
		return f.viewOf(f.cacheOf(wanted), question, f.reader)
	}
	if served.namespaced {
		wanted.namespace = ref.GetNamespace()
	}
	running := f.flows[at.kind].caches()
	if i := slices.IndexFunc(running, func(c *cache) bool {
		return c.address == at && c.namespace == wanted.namespace && (c.selector == "" || !question.GetHostsOwn())
	}); i >= 0 {
		return f.viewOf(running[i], question, f.reader)
	}
	switch copies := f.scopeOfCopies(served); {
	case question.GetHostsOwn() && ref.GetLabelSelector() != "":
		wanted.selector = ref.GetLabelSelector()
	case question.GetHostsOwn():
		wanted.name = ref.GetName()
	case copies.GetNamespace() == wanted.namespace:
		wanted.selector = copies.GetLabelSelector()
	default:
		return nil
	}
	c := f.cacheOf(wanted)
	c.isOnLoan = question.GetHostsOwn()
	return f.viewOf(c, question, f.reader)
}
