package engine

import (
	"cmp"
	"context"
	"slices"
	"time"

	vtranslate "github.com/vtranslate/vtranslate/clients/go"
)

// sight is what the engine has of one object at one moment.
type sight struct {
	// flow is nil if nothing asks for the object or its kind.
	flow      *flow
	stoppage  *Stoppage
	sides     vtranslate.Sides
	firstSeen time.Time
	// ownsMore means that other host objects belong to it, as its tokens do to a pod.
	ownsMore bool
	// used is also true of an object that asks for a copy itself.
	used bool
	// calledFor means that an answer names it as a mirror, and isMirror that it is marked as one.
	calledFor, isMirror bool
}

func (f *finder) look() sight {
	f.mu.Lock()
	defer f.mu.Unlock()
	held := f.reader
	seen := sight{
		flow: f.flows[held.key.Kind], sides: vtranslate.Sides{},
		used: f.used || len(f.users[held.key]) > 0, calledFor: len(f.callers[held.key]) > 0,
	}
	if f.awaited || seen.used || seen.calledFor {
		seen.flow = f.flowOf(held.key.Kind)
	}
	if seen.flow == nil {
		return seen
	}
	seen.stoppage = seen.flow.stoppage(seen.lacks())
	if c := seen.flow.virtual; c != nil {
		if original := c.get(place{held.key.Namespace, held.key.Name}); original != nil {
			seen.sides[vtranslate.Virtual], seen.firstSeen = original.Document, original.firstSeen
		}
	}
	if seen.lacks() != vtranslate.Host {
		for owned := range f.onHost[held.key] {
			if slices.Contains(seen.flow.host, owned.cache) && (held.hostName == nil || held.hostName.GetName() == owned.at.name) {
				seen.sides[vtranslate.Host] = owned.cache.get(owned.at).Document
			} else {
				seen.ownsMore = true
			}
		}
	}
	origin, _ := seen.flow.sides()
	for key, value := range seen.flow.rule.GetDemandedBy() {
		seen.used = seen.used || seen.sides[origin] != nil && seen.sides[origin].Annotations.Get(key) == value
	}
	seen.isMirror = f.plan.Load().isMirror(seen.sides[vtranslate.Virtual])
	return seen
}

// lacks is the side that must not be read, or zero.
func (s sight) lacks() vtranslate.Side {
	if s.flow.rule == nil && !s.used {
		return vtranslate.Host
	}
	return s.flow.lacks
}

// isWanted tells the objects that the service is asked about. A copy is kept up to date for as long as its original
// exists, since another syncer's objects may use it.
func (s sight) isWanted(last *memory) bool {
	if s.flow == nil || s.used || s.calledFor || s.isMirror {
		return s.flow != nil
	}
	_, destination := s.flow.sides()
	return s.flow.rule != nil && (!s.flow.rule.GetOnDemand() || s.sides[destination] != nil || s.ownsMore || last.versions[destination] != "")
}

// readSides takes both sides from the caches where it can, and reports whether there is anything to sync.
func (f *finder) readSides(ctx context.Context, seen sight, x *vtranslate.Exchange) (exists bool, err error) {
	held := f.reader
	// The cache may not yet have seen a Secret that was created just before its pod.
	if origin, _ := seen.flow.sides(); f.awaited && seen.sides[origin] == nil && !held.originReadAt.After(f.since) {
		began := time.Now()
		if _, err := f.servers[origin].Read(ctx, x.Subject, ""); err != nil {
			return false, err
		}
		held.originReadAt, seen = began, f.look()
	}
	if !f.awaited {
		f.since = seen.firstSeen
	}
	x.Sides = seen.sides
	hasGone := func(side vtranslate.Side) bool {
		return x.Sides[side] == nil && held.versions[side] != "" && side != x.Lacks
	}
	switch f.unwatched = seen.stoppage != nil; {
	case f.unwatched, held.stranger != "" && hasPassed(held.recheck):
		err = x.Confirm(ctx)
	case x.Lacks != 0 && cmp.Or(x.Sides[vtranslate.Virtual], x.Sides[vtranslate.Host]) == nil:
		// With its only side gone, there is nothing left to delete on the word of a cache.
	case hasGone(vtranslate.Virtual):
		err = x.ConfirmGone(ctx, vtranslate.Virtual)
	case hasGone(vtranslate.Host):
		err = x.ConfirmGone(ctx, vtranslate.Host)
	}
	return x.Sides[vtranslate.Virtual] != nil || x.Sides[vtranslate.Host] != nil || seen.ownsMore || seen.calledFor, err
}
