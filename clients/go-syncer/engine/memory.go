package engine

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	vtranslate "github.com/vtranslate/vtranslate/clients/go"
)

// recheckPeriod is how often what no watch follows is read again. The service is called only if it has changed.
const recheckPeriod = time.Minute

// memory is what the last sync sent, and what came of it.
type memory struct {
	hostName *vtranslate.ObjectRef
	versions map[vtranslate.Side]string
	// stranger is the version of a host object that has the copy's name and is not the copy, which no cache will tell of.
	stranger string
	found    []*vtranslate.LookUp
	// forbidden is a look-up that it had to do without. That one's watch wakes the object when it recovers.
	forbidden *vtranslate.LookUp
	unused    bool
	// digest is the revision's. It is empty if the sync failed.
	digest  string
	refusal error
	// due is when to call again although nothing has changed, and recheck when to see whether something has. Zero is never.
	due, recheck time.Time
	unsettled    bool
	// originReadAt is when a read of the API server last found no original.
	originReadAt  time.Time
	uses, mirrors []Key
}

func hasPassed(moment time.Time) bool {
	return !moment.IsZero() && !time.Now().Before(moment)
}

// isUnchanged reports whether the answer would be the last one.
func (e *Engine) isUnchanged(ctx context.Context, f *finder, seen sight, x *vtranslate.Exchange) bool {
	last := &f.reader.memory
	// To be unused only keeps an object from getting a copy.
	_, destination := seen.flow.sides()
	needsCopy := last.unused && !x.Unused && x.Sides[destination] == nil
	if last.digest != e.plan.Load().digest() || last.unsettled && f.awaited || hasPassed(last.due) || needsCopy {
		return false
	}
	hostVersion := last.versions[vtranslate.Host]
	if last.stranger != "" && !x.ReadAt.IsZero() {
		hostVersion = last.stranger
	}
	if x.Sides[vtranslate.Virtual].Version() != last.versions[vtranslate.Virtual] || x.Sides[vtranslate.Host].Version() != hostVersion {
		return false
	}
	if last.forbidden != nil {
		if _, err := x.Find(ctx, last.forbidden); !isStoppage(err) {
			return false
		}
	}
	return !slices.ContainsFunc(last.found, func(sent *vtranslate.LookUp) bool {
		found, err := x.Find(ctx, sent)
		return err != nil || !vtranslate.SameFinds(sent, found)
	})
}

// remember takes the digest that the rules had before the exchange, for a refusal, which has none.
func (e *Engine) remember(f *finder, x *vtranslate.Exchange, digest string, err error) {
	held := f.reader
	held.hostName, held.found, held.unsettled, held.unused = x.HostName, x.Found, x.Unsettled, x.Unused
	held.digest, held.refusal, held.due, held.recheck = "", nil, time.Time{}, time.Time{}
	dueIn := func(wait time.Duration) {
		if due := time.Now().Add(wait); held.due.IsZero() || due.Before(held.due) {
			held.due = due
		}
	}
	if seconds := x.Answer.GetAgainAfterSeconds(); seconds > 0 {
		dueIn(time.Duration(seconds) * time.Second)
	}
	if held.forbidden = nil; isStoppage(x.LookUpFailure) {
		held.forbidden = f.forbidden
	} else if x.LookUpFailure != nil {
		dueIn(recheckPeriod)
	}
	if x.Answer != nil {
		digest = x.Answer.GetRevision().GetDigest()
	}
	switch {
	case errors.Is(err, vtranslate.ErrFirstFailed) || err != nil && !vtranslate.IsRefusal(err) && !isStoppage(err):
		dueIn(e.backoff.When(held.key))
	case x.Unsettled:
		// Often the clusters build on a write at once, as the scheduler does on a new pod, and one call does for both.
		held.digest, held.refusal = digest, err
		dueIn(e.backoff.When(held.key))
	default:
		held.digest, held.refusal = digest, err
		e.backoff.Forget(held.key)
	}

	e.mu.Lock()
	defer e.mu.Unlock()
	e.rememberSides(f, x)
	if held.digest != "" {
		e.keepViews(held, append(slices.Clip(held.found), held.forbidden))
	}
	if x.Answer != nil {
		e.setRelations(held, keysOf(x.Uses()), keysOf(x.Answer.GetMirrors()))
	}
}

func (e *Engine) rememberSides(f *finder, x *vtranslate.Exchange) {
	held, current := f.reader, e.flowOf(f.reader.key.Kind)
	if current.rule == nil && !current.hasCopies && x.Lacks != vtranslate.Host && x.HostName != nil {
		current = e.newFlow(current.kind, true)
		e.setFlow(current.kind, current)
	}
	held.versions, held.stranger = map[vtranslate.Side]string{}, ""
	for side, object := range x.Sides {
		isShownBy := func(c *cache) bool {
			subject, ok := c.subjectOf(object)
			return ok && subject == held.key && c.holds(object)
		}
		if version := strings.Clone(object.Version()); object == nil || side == vtranslate.Virtual || slices.ContainsFunc(current.host, isShownBy) {
			held.versions[side] = version
		} else {
			held.stranger = version
		}
	}
}

// schedule is needed after every wake, since the queue keeps only an object's earliest time.
func (e *Engine) schedule(f *finder) {
	held := f.reader
	if !f.unwatched && (held.stranger == "" || held.refusal == nil) {
		held.recheck = time.Time{}
	} else if held.recheck.IsZero() || hasPassed(held.recheck) {
		held.recheck = time.Now().Add(recheckPeriod)
	}
	for _, moment := range []time.Time{held.due, held.recheck} {
		if !moment.IsZero() {
			e.queue.AddAfter(held.key, time.Until(moment))
		}
	}
}

func (e *Engine) forget(held *entry) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.backoff.Forget(held.key)
	e.keepViews(held, nil)
	e.setRelations(held, nil, nil)
	var kept memory
	if len(e.users[held.key]) > 0 {
		kept.originReadAt = held.originReadAt
	}
	held.memory = kept
}

func (e *Engine) setRelations(held *entry, uses, mirrors []Key) {
	e.relate(e.users, held.key, held.uses, uses)
	e.relate(e.callers, held.key, held.mirrors, mirrors)
	held.uses, held.mirrors = uses, mirrors
}

func keysOf(refs []*vtranslate.ObjectRef) (keys []Key) {
	for _, ref := range refs {
		keys = append(keys, keyOf(ref))
	}
	return keys
}
