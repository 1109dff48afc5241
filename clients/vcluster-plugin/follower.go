package main

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	vtranslate "github.com/vtranslate/vtranslate/clients/go"
	"github.com/vtranslate/vtranslate/clients/go/vtranslatev1"
)

const (
	pollPeriod   = 2 * time.Second
	slowestRetry = time.Minute
)

// follower makes a pass over the copies at the start and for new rules, neither of which makes vcluster call a hook.
type follower struct {
	service *vtranslate.Client
	// missed asks for a pass, since a write has gone by without the rules or a report is out of date.
	missed atomic.Bool
	// onAway, if set, hears once in each outage why the rules cannot be read.
	onAway func(context.Context, error)
}

// run also makes a pass in each period, until ctx ends.
func (f *follower) run(ctx context.Context, period time.Duration, pass func(context.Context, *vtranslatev1.GetTenantResponse) error) {
	var (
		digest  string
		due     time.Time
		wasAway bool
		retry   = pollPeriod
	)
	for ; ctx.Err() == nil; sleep(ctx, pollPeriod) {
		tenant, err := f.service.GetTenant(ctx)
		if err != nil && !wasAway {
			slog.Warn("Cannot read the rules", "error", err)
			if f.onAway != nil {
				f.onAway(ctx, err)
			}
		}
		if wasAway = err != nil; wasAway {
			continue
		}
		if missed := f.missed.Swap(false); !missed && digest == tenant.GetRevision().GetDigest() && time.Now().Before(due) {
			continue
		}
		digest = tenant.GetRevision().GetDigest()
		if err := pass(ctx, tenant); err != nil {
			slog.Warn("The pass over the copies is incomplete", "error", err, "retry", retry)
			due, retry = time.Now().Add(retry), min(2*retry, slowestRetry)
		} else {
			due, retry = time.Now().Add(period), pollPeriod
		}
	}
}

func sleep(ctx context.Context, length time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(length):
	}
}
