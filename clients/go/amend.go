package vtranslate

import (
	"context"
	"strings"

	"github.com/vtranslate/vtranslate/clients/go/vtranslatev1"
)

// Amendment is what the rules change in a copy that an unmodified vcluster has made.
type Amendment = vtranslatev1.AmendCopyResponse

// Finder answers a look-up, as [Servers.Find] does or from a cache.
type Finder = func(ctx context.Context, question *LookUp) (*LookUp, error)

// AmendCopy returns a complete answer. It adds the look-ups that this takes to the request, which may bring some.
//
// If those cannot be read or sent, and would not be next time, the service is told why. A budget then blocks, and says
// why in a finding.
func (c *Client) AmendCopy(ctx context.Context, request *vtranslatev1.AmendCopyRequest, find Finder) (*Amendment, error) {
	answer, err := c.amendWithLookUps(ctx, request, find)
	if !isUnmet(err) {
		return answer, err
	}
	request.LookUps, request.LookUpFailure = nil, strings.ToValidUTF8(err.Error(), "")
	answer, blindErr := c.stub.AmendCopy(ctx, request)
	if IsRefusal(blindErr) || answer.GetIncomplete() {
		return nil, err
	}
	return answer, blindErr
}

func (c *Client) amendWithLookUps(ctx context.Context, request *vtranslatev1.AmendCopyRequest, find Finder) (*Amendment, error) {
	for round := range maxLookupRounds {
		answer, err := c.stub.AmendCopy(ctx, request)
		if round > 0 && IsRefusal(err) {
			return nil, unmetNeeds{err}
		}
		if !answer.GetIncomplete() {
			return answer, err
		}
		if request.LookUps, err = withMissing(ctx, request.GetLookUps(), answer.GetLookUps(), find); err != nil {
			return nil, err
		}
	}
	return nil, errEndlessNeeds
}
