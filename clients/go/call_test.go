package vtranslate_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/resolver"
	"google.golang.org/grpc/resolver/manual"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"

	vtranslate "github.com/vtranslate/vtranslate/clients/go"
	"github.com/vtranslate/vtranslate/clients/go/vtranslatev1"
)

func retryIn(code codes.Code, delay time.Duration) error {
	return must(status.New(code, "busy").WithDetails(&errdetails.RetryInfo{RetryDelay: durationpb.New(delay)})).Err()
}

func TestOnlyPassingFailuresAreRetried(t *testing.T) {
	for name, test := range map[string]struct {
		failure error
		calls   int64
		refusal bool
	}{
		"unavailable":  {failure: status.Error(codes.Unavailable, "draining"), calls: 7},
		"rate limited": {failure: retryIn(codes.ResourceExhausted, time.Millisecond), calls: 7},
		"too large":    {failure: status.Error(codes.ResourceExhausted, "too large"), calls: 1, refusal: true},
		"not ours":     {failure: status.Error(codes.FailedPrecondition, "not ours"), calls: 1, refusal: true},
		"denied":       {failure: status.Error(codes.PermissionDenied, "no"), calls: 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := serveScript(t, func(_ context.Context, call int64, _ *request) (*response, error) {
				if call < 7 {
					return nil, test.failure
				}
				return &response{}, nil
			})
			_, err := connect(t, vtranslate.Config{Address: server.address}).Translate(t.Context(), vtranslate.Request{})
			if server.calls.Load() != test.calls || (err == nil) != (test.calls > 1) || vtranslate.IsRefusal(err) != test.refusal {
				t.Errorf("%d calls ended in %v", server.calls.Load(), err)
			}
		})
	}
}

func TestRetryWaitsAsLongAsTheServiceAsks(t *testing.T) {
	server := serveScript(t, func(context.Context, int64, *request) (*response, error) {
		return nil, retryIn(codes.Unavailable, time.Hour)
	})
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		for server.calls.Load() == 0 {
			time.Sleep(time.Millisecond)
		}
		time.Sleep(200 * time.Millisecond)
		cancel()
	}()
	_, err := connect(t, vtranslate.Config{Address: server.address}).Translate(ctx, vtranslate.Request{})
	if !errors.Is(err, context.Canceled) || server.calls.Load() != 1 {
		t.Errorf("%d calls ended in %v", server.calls.Load(), err)
	}
}

func TestTimeoutEndsACallThatHangs(t *testing.T) {
	server := serveScript(t, func(ctx context.Context, _ int64, _ *request) (*response, error) {
		<-ctx.Done()
		return nil, status.Error(codes.Canceled, "Timeout expired")
	})
	client := connect(t, vtranslate.Config{Address: server.address, Timeout: 100 * time.Millisecond})
	_, err := client.Translate(t.Context(), vtranslate.Request{})
	if status.Code(err) != codes.DeadlineExceeded || !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestAnswersOfOlderRulesAreDiscarded(t *testing.T) {
	old, latest := &vtranslatev1.Revision{Digest: "old", Generation: 1}, &vtranslatev1.Revision{Digest: "new", Generation: 2}
	revisions := []*vtranslatev1.Revision{old, old, latest, old, old, latest}
	server := serveScript(t, func(_ context.Context, call int64, _ *request) (*response, error) {
		return &response{Revision: revisions[call-1]}, nil
	})
	var changes, seen []string
	client := connect(t, vtranslate.Config{
		Address:          server.address,
		OnRevisionChange: func(revision *vtranslatev1.Revision) { changes = append(changes, revision.GetDigest()) },
	})
	for range 4 {
		seen = append(seen, must(client.Translate(t.Context(), vtranslate.Request{})).GetRevision().GetDigest())
	}
	if !slices.Equal(seen, []string{"old", "old", "new", "new"}) || !slices.Equal(changes, []string{"new"}) {
		t.Errorf("saw %v, and changes to %v", seen, changes)
	}
}

func TestRulesThatStayOldEndInTheirOwnReason(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	server := serveScript(t, func(_ context.Context, call int64, _ *request) (*response, error) {
		return &response{Revision: &vtranslatev1.Revision{Generation: max(0, 2-call)}}, nil
	})
	cancelAfterOld := func(inner context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
		err := invoke(inner, method, request, reply, conn, options...)
		if server.calls.Load() == 3 {
			cancel()
		}
		return err
	}
	client := connect(t, vtranslate.Config{Address: server.address, DialOptions: []grpc.DialOption{grpc.WithChainUnaryInterceptor(cancelAfterOld)}})
	must(client.Translate(ctx, vtranslate.Request{}))
	_, err := client.Translate(ctx, vtranslate.Request{})
	if failure, _ := errors.AsType[*vtranslate.Error](err); failure == nil || failure.Reason != vtranslate.ReasonStaleRules {
		t.Errorf("got %v", err)
	}
}

func TestAClientThatIsPinnedToALaggardMovesOn(t *testing.T) {
	// As behind a cluster IP, each connection stays with one replica. Only the fourth keeps the new rules.
	var connections sync.Map
	var opened atomic.Int64
	server := serveScript(t, func(ctx context.Context, call int64, _ *request) (*response, error) {
		from, _ := peer.FromContext(ctx)
		nth, known := connections.LoadOrStore(from.Addr.String(), opened.Load()+1)
		if !known {
			opened.Add(1)
		}
		if call == 1 || nth == int64(4) {
			return &response{Revision: &vtranslatev1.Revision{Generation: 2}}, nil
		}
		return &response{Revision: &vtranslatev1.Revision{Generation: 1}}, nil
	})
	client := connect(t, vtranslate.Config{Address: server.address})
	for range 5 {
		if generation := must(client.Translate(t.Context(), vtranslate.Request{})).GetRevision().GetGeneration(); generation != 2 {
			t.Fatalf("took generation %d", generation)
		}
	}
	if opened.Load() != 4 {
		t.Errorf("opened %d connections", opened.Load())
	}
}

func TestItemsThatABatchHadNoRoomForAreSentAgain(t *testing.T) {
	server := serveScript(t, answerAll)
	requests := make([]vtranslate.Request, 6)
	for i := range requests {
		if i != 3 {
			requests[i].Object = object(fmt.Sprintf(`{"kind": "Secret", "metadata": {"name": "%d"}}`, i))
		}
	}
	var got []string
	for _, item := range must(connect(t, vtranslate.Config{Address: server.address}).TranslateBatch(t.Context(), vtranslate.Batch{Requests: requests})) {
		if refusal, ok := errors.AsType[*vtranslate.Error](item.Err); ok {
			got = append(got, refusal.Field)
		} else {
			got = append(got, must(item.Result.Unstructured()).GetName())
		}
	}
	if !slices.Equal(got, []string{"0", "1", "2", "requests[3]", "4", "5"}) {
		t.Errorf("got %v in %d calls", got, server.calls.Load())
	}
}

func TestCallsTakeTurnsOverAllAddresses(t *testing.T) {
	var replicas []*scripted
	var state resolver.State
	for range 3 {
		replica := serveScript(t, answerAll)
		replicas = append(replicas, replica)
		state.Addresses = append(state.Addresses, resolver.Address{Addr: replica.address})
	}
	headless := manual.NewBuilderWithScheme("headless")
	headless.InitialState(state)
	client := connect(t, vtranslate.Config{Address: "headless:///vtranslate", DialOptions: []grpc.DialOption{grpc.WithResolvers(headless)}})

	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	for slices.ContainsFunc(replicas, func(replica *scripted) bool { return replica.calls.Load() == 0 }) {
		must(client.Translate(ctx, vtranslate.Request{}))
	}
	for _, connected := range replicas {
		connected.calls.Store(0)
	}
	for range 30 {
		must(client.Translate(ctx, vtranslate.Request{}))
	}
	for i, replica := range replicas {
		if calls := replica.calls.Load(); calls != 10 {
			t.Errorf("replica %d got %d of 30 calls", i, calls)
		}
	}
}

func TestAReplacedTokenIsUsedAtOnce(t *testing.T) {
	var valid atomic.Value
	server := serveScript(t, func(ctx context.Context, _ int64, _ *request) (*response, error) {
		if !slices.Equal(metadata.ValueFromIncomingContext(ctx, "authorization"), []string{valid.Load().(string)}) {
			return nil, status.Error(codes.Unauthenticated, "expired")
		}
		return &response{}, nil
	})
	path := filepath.Join(t.TempDir(), "token")
	check(os.WriteFile(path, []byte("first"), 0o600))
	client := connect(t, vtranslate.Config{Address: server.address, TokenFile: path, PlaintextToken: true})

	for _, step := range []struct {
		saved, valid string
		code         codes.Code
	}{
		{"first", "Bearer first", codes.OK},
		{"second\n", "Bearer second", codes.OK},
		{"\ufeffthird\r\n", "Bearer third", codes.OK},
		{"", "Bearer third", codes.OK},
		{"", "Bearer fourth", codes.Unauthenticated},
	} {
		check(os.WriteFile(path, []byte(step.saved), 0o600))
		valid.Store(step.valid)
		if _, err := client.Translate(t.Context(), vtranslate.Request{}); status.Code(err) != step.code {
			t.Errorf("with %q saved: %v", step.saved, err)
		}
	}
}

func TestBadConfigurationNamesTheWayOut(t *testing.T) {
	prose := filepath.Join(t.TempDir(), "prose")
	check(os.WriteFile(prose, []byte("two words"), 0o600))
	for message, spoil := range map[string]func(*vtranslate.Config){
		"set it to host:port":    func(c *vtranslate.Config) { c.Address = "" },
		"must be NAMESPACE/NAME": func(c *vtranslate.Config) { c.Tenant.Name = "Team\nA" },
		"turn TLS on":            func(c *vtranslate.Config) { c.TokenFile = prose },
		"must hold one token":    func(c *vtranslate.Config) { c.TokenFile, c.PlaintextToken = prose, true },
		"reading the token file": func(c *vtranslate.Config) { c.TokenFile, c.PlaintextToken = prose+".missing", true },
		"no PEM certificate":     func(c *vtranslate.Config) { c.TLS = &vtranslate.TLS{CAFile: prose} },
		"and its key file":       func(c *vtranslate.Config) { c.TLS = &vtranslate.TLS{CertFile: prose} },
	} {
		config := vtranslate.Config{Address: "127.0.0.1:50051", Tenant: testTenant}
		spoil(&config)
		if _, err := vtranslate.New(config); err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("want %q, got %v", message, err)
		}
	}
}

func TestParseTenant(t *testing.T) {
	if tenant := must(vtranslate.ParseTenant("vc-team-a/team-a")); tenant != testTenant {
		t.Errorf("got %v", tenant)
	}
	for _, text := range []string{"", "team-a", "a/", "/a", "a/b/c", "A/b"} {
		if _, err := vtranslate.ParseTenant(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}
