package vtranslate

import (
	"context"
	"time"

	"google.golang.org/grpc"

	"github.com/vtranslate/vtranslate/clients/go/vtranslatev1"
)

const (
	probePeriod  = 500 * time.Millisecond
	probeTimeout = 2 * time.Second
)

// searchWhileInDoubt looks for a replica with the newest rules whenever an older one has answered, also if no more
// calls are made: only asking tells a rollout from a rollback.
func (c *caller) searchWhileInDoubt(ctx context.Context) {
	defer func() { _ = c.conn.Load().Close() }()
	for {
		select {
		case <-ctx.Done():
			return
		case <-c.doubted:
		}
		for tick := time.Tick(probePeriod); c.revisions.inDoubt(); {
			select {
			case <-ctx.Done():
				return
			case <-tick:
				c.search(ctx)
			}
		}
	}
}

// search asks the next address in turn, and then a new connection: behind a cluster IP, only that reaches another
// replica. If it has the newest rules, the calls move there.
func (c *caller) search(ctx context.Context) {
	if !c.revisions.inDoubt() || c.hasNewest(ctx, c.conn.Load(), false) {
		return
	}
	conn, err := c.dial()
	if err != nil {
		return
	}
	if !c.hasNewest(ctx, conn, true) {
		_ = conn.Close()
		return
	}
	old := c.conn.Swap(conn)
	// By then the calls on it have ended.
	time.AfterFunc(c.timeout, func() { _ = old.Close() })
}

func (c *caller) hasNewest(ctx context.Context, conn *grpc.ClientConn, isProbe bool) bool {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	var reply *vtranslatev1.GetTenantResponse
	failure := c.authenticated(ctx, func(ctx context.Context) (err error) {
		reply, err = vtranslatev1.NewTranslatorServiceClient(conn).GetTenant(ctx, &vtranslatev1.GetTenantRequest{})
		return err
	})
	return failure == nil && c.revisions.accept(reply, isProbe) == nil
}
