package vtranslate

import (
	"fmt"
	"sync"
	"time"

	"google.golang.org/grpc/codes"

	"github.com/vtranslate/vtranslate/clients/go/vtranslatev1"
)

// The rules count as rolled back once no replica has given the newest for rollbackAfter, in which time at least
// rollbackProbes new connections were answered, with no silence longer than longestSilence.
const (
	rollbackAfter  = 15 * time.Second
	rollbackProbes = 20
	longestSilence = 5 * time.Second
)

// revisions keeps replicas that still run old rules from undoing the work of those that run new ones.
type revisions struct {
	onChange func(*vtranslatev1.Revision)

	mu     sync.Mutex
	newest *vtranslatev1.Revision
	// doubt is nil unless the last answer was older.
	doubt *doubt
}

// doubt is an unbroken run of older answers.
type doubt struct {
	since, lastProbe time.Time
	probes           int
	best             *vtranslatev1.Revision
}

// accept refuses a reply of an older generation than one seen before. A probe is a reply on a new connection.
func (r *revisions) accept(reply any, isProbe bool) *Error {
	revision := revisionOf(reply)
	if revision == nil {
		return nil
	}
	before, after := r.advance(revision, isProbe)
	changed := before != nil && (before.GetDigest() != after.GetDigest() || isOlder(after, before))
	if changed && r.onChange != nil {
		r.onChange(after)
	}
	if isOlder(revision, after) {
		return &Error{Code: codes.Unavailable, Reason: ReasonStaleRules, Message: fmt.Sprintf(
			"the service runs generation %d of the rules, but %d was seen before; wait for the rollout to end, or %v after a rollback",
			revision.GetGeneration(), after.GetGeneration(), rollbackAfter)}
	}
	return nil
}

// advance returns the newest revision before and after this one was seen.
func (r *revisions) advance(revision *vtranslatev1.Revision, isProbe bool) (before, after *vtranslatev1.Revision) {
	r.mu.Lock()
	defer r.mu.Unlock()
	before = r.newest
	if before == nil || !isOlder(revision, before) {
		r.newest, r.doubt = revision, nil
		return before, revision
	}
	now := time.Now()
	if r.doubt == nil || now.Sub(r.doubt.lastProbe) > longestSilence {
		r.doubt = &doubt{since: now, lastProbe: now, best: revision}
	}
	if isOlder(r.doubt.best, revision) {
		r.doubt.best = revision
	}
	if isProbe {
		r.doubt.probes++
		r.doubt.lastProbe = now
	}
	if r.doubt.probes >= rollbackProbes && now.Sub(r.doubt.since) >= rollbackAfter {
		r.newest, r.doubt = r.doubt.best, nil
	}
	return before, r.newest
}

func (r *revisions) inDoubt() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.doubt != nil
}

func isOlder(a, b *vtranslatev1.Revision) bool {
	return a.GetGeneration() < b.GetGeneration()
}

func revisionOf(reply any) *vtranslatev1.Revision {
	switch reply := reply.(type) {
	case interface{ GetRevision() *vtranslatev1.Revision }:
		return reply.GetRevision()
	case *vtranslatev1.BatchTranslateObjectsResponse:
		for _, result := range reply.GetResults() {
			if revision := result.GetResponse().GetRevision(); revision != nil {
				return revision
			}
		}
	}
	return nil
}
