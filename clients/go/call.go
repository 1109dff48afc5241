package vtranslate

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"k8s.io/apimachinery/pkg/util/wait"
)

const (
	firstPause   = 10 * time.Millisecond
	longestPause = time.Second
)

// caller holds what all calls share: the connection, identity, deadline, retries and the newest revision.
type caller struct {
	conn      atomic.Pointer[grpc.ClientConn]
	dial      func() (*grpc.ClientConn, error)
	tenant    Tenant
	token     *tokenFile
	timeout   time.Duration
	revisions revisions
	// doubted gets a value when an answer was of older rules.
	doubted chan struct{}
}

// NewStream completes [grpc.ClientConnInterface].
func (c *caller) NewStream(context.Context, *grpc.StreamDesc, string, ...grpc.CallOption) (grpc.ClientStream, error) {
	return nil, errors.ErrUnsupported
}

// Invoke retries freely, since no call has a side effect. gRPC's own retries stop at five
// attempts, and know neither RetryInfo nor revisions.
func (c *caller) Invoke(ctx context.Context, method string, request, reply any, options ...grpc.CallOption) error {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()

	var last *Error
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		failure := c.authenticated(ctx, func(ctx context.Context) error {
			return c.conn.Load().Invoke(ctx, method, request, reply, options...)
		})
		if failure == nil {
			failure = c.revisions.accept(reply, false)
		}
		if failure == nil {
			return nil
		}
		if !failure.retryable() {
			return explainTimeout(ctx, failure, last)
		}
		if failure.Reason == ReasonStaleRules {
			select {
			case c.doubted <- struct{}{}:
			default:
			}
		}
		last = failure
		select {
		case <-time.After(wait.Jitter(max(pause, failure.RetryAfter), 0.5)):
		case <-ctx.Done():
			last.cause = ctx.Err()
			return last
		}
	}
}

// authenticated sends the tenant and the token, and sends again if a refused one has been replaced meanwhile.
func (c *caller) authenticated(ctx context.Context, send func(context.Context) error) *Error {
	ctx = metadata.AppendToOutgoingContext(ctx, "x-tenant-namespace", c.tenant.Namespace, "x-tenant-name", c.tenant.Name)
	if c.token == nil {
		return errorOf(send(ctx))
	}
	sendWith := func(token string) *Error {
		return errorOf(send(metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer "+token)))
	}
	token := c.token.get(tokenMaxAge)
	failure := sendWith(token)
	if failure != nil && failure.Code == codes.Unauthenticated {
		if fresh := c.token.get(0); fresh != token {
			return sendWith(fresh)
		}
	}
	return failure
}

// explainTimeout prefers what made the call retry to the news that its last attempt ran out of time.
func explainTimeout(ctx context.Context, failure, previous *Error) *Error {
	if failure.Code != codes.DeadlineExceeded && failure.Code != codes.Canceled {
		return failure
	}
	cause := ctx.Err()
	// The service, which reports a deadline as CANCELLED, can notice it before the context does.
	if deadline, _ := ctx.Deadline(); cause == nil && !time.Now().Before(deadline) {
		cause = context.DeadlineExceeded
	}
	if errors.Is(cause, context.DeadlineExceeded) {
		failure.Code = codes.DeadlineExceeded
		if previous != nil {
			failure = previous
		}
	}
	failure.cause = cause
	return failure
}
