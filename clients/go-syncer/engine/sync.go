package engine

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	vtranslate "github.com/vtranslate/vtranslate/clients/go"
	"github.com/vtranslate/vtranslate/clients/go/vtranslatev1"
)

// maxRounds bounds the exchanges of an object that another waits for.
const maxRounds = 10

// Await brings an object into step for the sake of another, which was read at the given time.
func (e *Engine) Await(ctx context.Context, object *vtranslate.ObjectRef, readAt time.Time) error {
	return e.await(ctx, &worker{}, &vtranslatev1.Prerequisite{Object: object}, readAt, nil)
}

// await shows the object to then, unless that is nil, before it lets go of it. One of a kind that is not served holds
// nothing up.
func (e *Engine) await(ctx context.Context, w *worker, first *vtranslatev1.Prerequisite, since time.Time, then func(*entry)) error {
	key := keyOf(first.GetObject())
	if _, _, err := e.resolve(vtranslate.Virtual, first.GetObject()); err != nil && !meta.IsNoMatchError(err) {
		return err
	}
	e.mu.Lock()
	flow := e.flowOf(key.Kind)
	e.mu.Unlock()
	flow.awaitLists(ctx)

	held, err := e.hold(ctx, w, key)
	if held == nil {
		return err
	}
	defer e.release(held)
	if then != nil {
		defer then(held)
	}
	for range maxRounds {
		err := e.sync(ctx, w, &finder{Engine: e, reader: held, since: since, awaited: true, used: first.GetUsed()})
		if err != nil || !held.unsettled {
			return err
		}
	}
	return vtranslate.ErrUnsettled
}

// sync makes one exchange about the finder's reader, unless the answer would be the last one.
func (e *Engine) sync(ctx context.Context, w *worker, f *finder) error {
	held, seen := f.reader, f.look()
	if !f.awaited && !seen.isWanted(&held.memory) {
		e.drop(held)
		return nil
	}
	// An object that another waits for can do without caches.
	if seen.stoppage != nil && (!f.awaited || seen.stoppage == seen.flow.unserved) {
		e.postpone(held, seen)
		return nil
	}
	if e.isAnothers(held.key.Kind) {
		if hasMore, err := e.leaveToAnother(ctx, held, seen); !hasMore {
			return err
		}
	}
	var passed guards
	defer passed.letGo()
	x := e.newExchange(w, f, seen, &passed)
	if exists, err := f.readSides(ctx, seen, x); err != nil {
		e.queue.AddAfter(held.key, e.backoff.When(held.key))
		e.config.Report(held.key, &Outcome{About: seen.about(held.key, seen.sides), Err: err})
		return err
	} else if !exists {
		e.drop(held)
		return nil
	}
	defer e.schedule(f)
	if e.isUnchanged(ctx, f, seen, x) {
		return held.refusal
	}

	isNew, like, digest := held.versions == nil, likenessOf(held.key, x.Sides), e.plan.Load().digest()
	if x.Expected = held.found; isNew {
		x.Expected = e.guess(like)
	}
	if e.config.Prepare != nil {
		e.config.Prepare(x)
	}
	err := x.Run(ctx)
	if isNew && x.Answer != nil {
		e.learn(like, held.key, x.Answer.GetLookUps())
	}
	if e.remember(f, x, digest, err); !errors.Is(err, errOvertaken) {
		e.config.Report(held.key, &Outcome{About: seen.about(held.key, x.Sides), Findings: x.Findings, Err: err})
	}
	return err
}

func (e *Engine) newExchange(w *worker, f *finder, seen sight, passed *guards) *vtranslate.Exchange {
	held := f.reader
	x := &vtranslate.Exchange{
		Client: e.config.Client, Servers: e.servers, Subject: held.key.ref(seen.flow.version), Watched: true, Renews: true,
		// A copy that could not be read must not be made.
		Lacks: seen.lacks(), Unused: !seen.used || seen.lacks() == vtranslate.Host, AwaitGuarded: held.awaitGuarded,
		MirrorOnly: e.isAnothers(held.key.Kind),
	}
	if name := held.hostName; name != nil {
		x.HostName = Key{held.key.Kind, name.GetNamespace(), name.GetName()}.ref(seen.flow.version)
	}
	x.Find = func(ctx context.Context, question *vtranslate.LookUp) (*vtranslate.LookUp, error) {
		if x.ReadAt.After(f.since) {
			f.since = x.ReadAt
		}
		return f.find(ctx, question)
	}
	x.First = func(ctx context.Context, first *vtranslatev1.Prerequisite) error {
		// A new answer starts over, and must not wait for a guard that waits for it.
		if first == x.Answer.GetFirst()[0] {
			passed.letGo()
		}
		if first.GetUsed() || first.GetOptional() {
			return e.await(ctx, w, first, f.since, nil)
		}
		return cmp.Or(e.await(ctx, w, first, f.since, passed.add), e.checkCurrent(held, x.Sides[vtranslate.Virtual]))
	}
	return x
}

func (e *Engine) drop(held *entry) {
	e.forget(held)
	e.config.Report(held.key, nil)
}

// postpone leaves an object of a stopped kind as it is, with what it uses and calls for. The kind's recovery wakes it.
func (e *Engine) postpone(held *entry, seen sight) {
	held.unsettled = false
	isGone := seen.sides[vtranslate.Virtual] == nil && !seen.calledFor
	switch {
	case errors.Is(seen.stoppage, errNotListed):
	case isGone && (seen.flow.virtual == nil || seen.stoppage.Side == vtranslate.Host):
		e.drop(held)
	case seen.sides[vtranslate.Virtual] != nil:
		held.digest = ""
		e.config.Report(held.key, &Outcome{About: seen.about(held.key, seen.sides), Err: seen.stoppage})
	}
}

func (s sight) about(key Key, sides vtranslate.Sides) *vtranslate.ObjectRef {
	virtual := sides[vtranslate.Virtual]
	if virtual == nil && !s.calledFor {
		return nil
	}
	about := key.ref(s.flow.version)
	if virtual != nil {
		about.Uid = strings.Clone(virtual.UID)
	}
	return about
}
