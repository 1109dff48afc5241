package vtranslate

import (
	"fmt"
	"sync"
	"time"

	"google.golang.org/grpc/codes"

	"github.com/vtranslate/vtranslate/clients/go/vtranslatev1"
)

// rollbackAfter is longer than a rollout: after so long with nothing but older answers, the rules were rolled back.
const rollbackAfter = 5 * time.Minute

// revisions keeps replicas that still run old rules from undoing the work of those that run new ones.
type revisions struct {
	onChange func(*vtranslatev1.Revision)

	mu             sync.Mutex
	newest         *vtranslatev1.Revision
	onlyOlderSince time.Time
}

// accept refuses a reply of an older generation than one seen before.
func (r *revisions) accept(reply any) *Error {
	revision := revisionOf(reply)
	if revision == nil {
		return nil
	}
	known, stale := r.advance(revision)
	if stale {
		return &Error{Code: codes.Unavailable, Reason: ReasonStaleRules, Message: fmt.Sprintf(
			"the service runs generation %d of the rules, but %d was seen before; wait for the rollout to end, or raise the generation",
			revision.GetGeneration(), known.GetGeneration())}
	}
	if known != nil && known.GetDigest() != revision.GetDigest() && r.onChange != nil {
		r.onChange(revision)
	}
	return nil
}

// advance takes the revision as the newest unless it is stale, and returns the one that was.
func (r *revisions) advance(revision *vtranslatev1.Revision) (known *vtranslatev1.Revision, stale bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	known = r.newest
	if known != nil && revision.GetGeneration() < known.GetGeneration() {
		if r.onlyOlderSince.IsZero() {
			r.onlyOlderSince = time.Now()
		}
		if time.Since(r.onlyOlderSince) < rollbackAfter {
			return known, true
		}
	}
	r.newest, r.onlyOlderSince = revision, time.Time{}
	return known, false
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
