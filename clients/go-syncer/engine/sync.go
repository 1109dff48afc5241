package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	vtranslate "github.com/vtranslate/vtranslate/clients/go"
	"github.com/vtranslate/vtranslate/clients/go/vtranslatev1"
)

const (
	// Some things end without an event on the object, as a refusal does when whatever had its host name goes away.
	recheckPeriod = time.Minute
	// maxRounds bounds the exchanges of an object that another waits for.
	maxRounds = 10
)

// Await brings an object into step for the sake of another, which was read at the given time.
func (e *Engine) Await(ctx context.Context, object *vtranslate.ObjectRef, readAt time.Time) error {
	return e.await(ctx, &worker{}, object, readAt, nil)
}

// await adds the object to passed, unless that is nil.
func (e *Engine) await(ctx context.Context, w *worker, object *vtranslate.ObjectRef, since time.Time, passed *guards) error {
	key, err := e.resolve(object)
	if meta.IsNoMatchError(err) {
		return nil
	} else if err != nil {
		return err
	}
	held, err := e.hold(ctx, w, key)
	if held == nil {
		return err
	}
	defer e.release(held)
	defer passed.add(held)
	for range maxRounds {
		if err := e.sync(ctx, w, &finder{Engine: e, reader: held, since: since, awaited: true}); err != nil || !held.unsettled {
			return err
		}
	}
	return vtranslate.ErrUnsettled
}

// resolve gives a reference without a version the one that the virtual cluster prefers.
func (e *Engine) resolve(ref *vtranslate.ObjectRef) (Key, error) {
	key := Key{kindOf(ref), ref.GetNamespace(), ref.GetName()}
	mapping, err := e.clusters[vtranslate.Virtual].mapping(key.Kind)
	if err == nil {
		key.Kind.APIVersion = mapping.GroupVersionKind.GroupVersion().String()
	}
	return key, err
}

// sync makes one exchange about the finder's reader, unless the answer would be the last one.
func (e *Engine) sync(ctx context.Context, w *worker, f *finder) error {
	held := f.reader
	x := &vtranslate.Exchange{
		Client: e.config.Client, Servers: e.servers, Subject: held.key.Ref(), HostName: held.hostName, Watched: true, Renews: true,
	}
	x.Find = func(ctx context.Context, question *vtranslate.LookUp) (*vtranslate.LookUp, error) {
		if x.ReadAt.After(f.since) {
			f.since = x.ReadAt
		}
		return f.find(ctx, question)
	}
	var passed guards
	defer passed.letGo()
	x.First = func(ctx context.Context, first *vtranslatev1.Prerequisite) error {
		// A new answer starts over, and must not wait for a guard that waits for it.
		if first == x.Answer.GetFirst()[0] {
			passed.letGo()
		}
		if first.GetUsed() || first.GetOptional() {
			return e.await(ctx, w, first.GetObject(), f.since, nil)
		}
		return cmp.Or(e.await(ctx, w, first.GetObject(), f.since, &passed), e.checkCurrent(held, x.Sides[vtranslate.Virtual]))
	}
	x.AwaitGuarded = held.awaitGuarded

	if wanted, err := e.readSides(ctx, f, x); err != nil {
		e.queue.AddAfter(held.key, e.backoff.When(held.key))
		e.config.Report(held.key, x, err)
		return err
	} else if !wanted {
		e.forget(held)
		e.config.Report(held.key, nil, nil)
		return nil
	}
	if e.isUnchanged(ctx, f, x) {
		e.schedule(held)
		return held.refusal
	}
	isNew, like := held.versions == nil, likenessOf(held.key, x.Sides)
	if x.Expected, held.sweeps = held.found, e.sweeps.Load(); isNew {
		x.Expected = e.guess(like)
	}
	if e.config.Prepare != nil {
		e.config.Prepare(x)
	}
	err := x.Run(ctx)
	if isNew && x.Answer != nil {
		e.learn(like, held.key, x.Answer.GetLookUps())
	}
	if e.remember(ctx, f, x, err); !errors.Is(err, errOvertaken) {
		e.config.Report(held.key, x, err)
	}
	return err
}

// readSides takes both sides from the caches where it can, and reports whether there is anything to sync.
func (e *Engine) readSides(ctx context.Context, f *finder, x *vtranslate.Exchange) (wanted bool, err error) {
	held := f.reader
	policy, listed := e.config.Kinds[held.key.Kind]
	origin, destination := policy.sides()
	virtual, host := e.cacheOf(ctx, vtranslate.Virtual, held.key.Kind), e.cacheOf(ctx, vtranslate.Host, held.key.Kind)

	seen := e.look(held, virtual, host)
	if !f.awaited && !seen.used && (!listed || policy.OnDemand) && seen.sides[destination] == nil && held.versions[destination] == "" &&
		(seen.sides[origin] == nil || policy.Demanded == nil || !policy.Demanded(seen.sides[origin])) {
		return false, nil
	}
	// The cache may not yet have seen a Secret that was created just before its pod.
	if f.awaited && seen.sides[origin] == nil && !held.originReadAt.After(f.since) {
		began := time.Now()
		if _, err := e.servers[origin].Read(ctx, x.Subject, ""); err != nil {
			return false, err
		}
		held.originReadAt, seen = began, e.look(held, virtual, host)
	}
	if !f.awaited {
		f.since = seen.firstSeen
	}
	x.Sides = seen.sides
	hasGone := func(side vtranslate.Side) bool { return x.Sides[side] == nil && held.versions[side] != "" }
	switch f.unwatched = virtual == nil || host == nil; {
	case f.unwatched:
		err = x.Confirm(ctx)
	case hasGone(vtranslate.Virtual):
		err = x.ConfirmGone(ctx, vtranslate.Virtual)
	case hasGone(vtranslate.Host):
		err = x.ConfirmGone(ctx, vtranslate.Host)
	}
	return x.Sides[vtranslate.Virtual] != nil || x.Sides[vtranslate.Host] != nil || seen.ownsMore, err
}

// sight is what the caches have of one object.
type sight struct {
	sides     vtranslate.Sides
	firstSeen time.Time
	// ownsMore means that other host objects belong to it, as its tokens do to a pod.
	ownsMore, used bool
}

// look takes nil for a cache that there is not.
func (e *Engine) look(held *entry, virtual, host *cache) sight {
	e.mu.Lock()
	defer e.mu.Unlock()
	seen := sight{sides: vtranslate.Sides{}, used: len(e.users[held.key]) > 0}
	for owned := range e.onHost[held.key] {
		if owned.cache == host && (held.hostName == nil || held.hostName.GetName() == owned.at.name) {
			seen.sides[vtranslate.Host] = host.get(owned.at).Document
		} else {
			seen.ownsMore = true
		}
	}
	if virtual != nil {
		if original := virtual.get(place{held.key.Namespace, held.key.Name}); original != nil {
			seen.sides[vtranslate.Virtual], seen.firstSeen = original.Document, original.firstSeen
		}
	}
	return seen
}

func (e *Engine) isUnchanged(ctx context.Context, f *finder, x *vtranslate.Exchange) bool {
	last := &f.reader.memory
	if last.digest != *e.digest.Load() || last.sweeps != e.sweeps.Load() || last.unsettled && f.awaited ||
		!last.due.IsZero() && !time.Now().Before(last.due) {
		return false
	}
	for _, side := range []vtranslate.Side{vtranslate.Virtual, vtranslate.Host} {
		if x.Sides[side].Version() != last.versions[side] {
			return false
		}
	}
	return !slices.ContainsFunc(last.found, func(sent *vtranslate.LookUp) bool {
		found, err := x.Find(ctx, sent)
		return err != nil || !vtranslate.SameFinds(sent, found)
	})
}

func (e *Engine) remember(ctx context.Context, f *finder, x *vtranslate.Exchange, err error) {
	held, uses := f.reader, e.keysOf(x.Uses())
	held.hostName, held.found, held.unsettled = x.HostName, x.Found, x.Unsettled
	held.versions = map[vtranslate.Side]string{}
	for side, object := range x.Sides {
		// What has the copy's name may be a stranger's, which the cache will never show under this key.
		if c := e.cacheOf(ctx, side, held.key.Kind); object != nil && (c == nil || e.isUnder(held.key, c, object)) {
			held.versions[side] = strings.Clone(object.ResourceVersion)
		}
	}

	held.digest, held.refusal, held.due = "", nil, time.Time{}
	dueIn := func(wait time.Duration) {
		if due := time.Now().Add(wait); held.due.IsZero() || due.Before(held.due) {
			held.due = due
		}
	}
	if seconds := x.Answer.GetAgainAfterSeconds(); seconds > 0 {
		dueIn(time.Duration(seconds) * time.Second)
	}
	if f.unwatched || x.LookUpFailure != nil || vtranslate.IsRefusal(err) {
		dueIn(recheckPeriod)
	}
	if errors.Is(err, vtranslate.ErrFirstFailed) || err != nil && !vtranslate.IsRefusal(err) {
		dueIn(e.backoff.When(held.key))
	} else if held.digest, held.refusal = x.Answer.GetRevision().GetDigest(), err; x.Unsettled {
		// Often the clusters build on a write at once, as the scheduler does on a new pod, and one call does for both.
		dueIn(e.backoff.When(held.key))
	} else {
		e.backoff.Forget(held.key)
	}
	e.schedule(held)

	e.mu.Lock()
	defer e.mu.Unlock()
	if held.digest != "" {
		e.keepViews(held, held.found)
	}
	if x.Answer != nil {
		e.setUses(held, uses)
	}
}

func (e *Engine) isUnder(key Key, c *cache, object *vtranslate.Document) bool {
	owner, ok := e.keyOf(c, object)
	return ok && owner == key && c.holds(object)
}

// schedule is needed after every wake, since the queue keeps only an object's earliest time.
func (e *Engine) schedule(held *entry) {
	if !held.due.IsZero() {
		e.queue.AddAfter(held.key, time.Until(held.due))
	}
}

// keysOf leaves out the kinds that the virtual cluster does not serve.
func (e *Engine) keysOf(refs []*vtranslate.ObjectRef) (keys []Key) {
	for _, ref := range refs {
		if key, err := e.resolve(ref); err == nil {
			keys = append(keys, key)
		}
	}
	return keys
}
