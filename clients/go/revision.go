package vtranslate

import (
	"fmt"
	"sync"

	"google.golang.org/grpc/codes"

	"github.com/vtranslate/vtranslate/clients/go/vtranslatev1"
)

// revisions keeps replicas that still run old rules from undoing the work of those that run new ones.
type revisions struct {
	onChange func(*vtranslatev1.Revision)

	mu     sync.Mutex
	newest *vtranslatev1.Revision
}

// accept refuses a reply of an older generation than one seen before.
func (r *revisions) accept(reply any) *Error {
	revision := revisionOf(reply)
	if revision == nil {
		return nil
	}
	r.mu.Lock()
	known := r.newest
	stale := known != nil && revision.GetGeneration() < known.GetGeneration()
	if !stale {
		r.newest = revision
	}
	r.mu.Unlock()

	if stale {
		return &Error{Code: codes.Unavailable, Reason: ReasonStaleRules, Message: fmt.Sprintf(
			"the service runs generation %d of the rules, but %d was seen before; to roll rules back, give them a higher generation",
			revision.GetGeneration(), known.GetGeneration())}
	}
	if known != nil && known.GetDigest() != revision.GetDigest() && r.onChange != nil {
		r.onChange(revision)
	}
	return nil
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
