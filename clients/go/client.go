package vtranslate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/keepalive"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/vtranslate/vtranslate/clients/go/vtranslatev1"
)

const (
	defaultTimeout = 10 * time.Second
	// An answer can hold an object several times over, so gRPC's 4 MiB is too little.
	maxAnswerBytes = 256 << 20
	roundRobin     = `{"loadBalancingConfig": [{"round_robin": {}}]}`
)

// Config says where the service is and for whom to call it. Address and Tenant are required.
type Config struct {
	// Address is "host:port" or any gRPC target. Calls take turns over all addresses of the name,
	// so name a headless Service.
	Address string
	// Tenant is sent with every call.
	Tenant Tenant
	// Cluster is what only the syncer knows. Without it, a new Pod is only previewed.
	Cluster *vtranslatev1.Cluster
	// Scheme tells the kind of typed objects whose TypeMeta is empty, as client-go returns them.
	Scheme runtime.ObjectTyper

	// TLS turns encryption on.
	TLS *TLS
	// TokenFile holds a bearer token, and may be replaced at any time, as the kubelet does.
	TokenFile string
	// PlaintextToken lets the token be sent without TLS, for a service mesh that encrypts.
	PlaintextToken bool

	// Timeout bounds one call with its retries. The default is 10 seconds.
	Timeout time.Duration
	// OnRevisionChange is called when an answer's digest differs from the one before, or the rules were
	// rolled back: sync everything again. It must not block.
	OnRevisionChange func(*vtranslatev1.Revision)
	// DialOptions are applied after the client's own.
	DialOptions []grpc.DialOption
}

// Client calls the service for one tenant. It is safe for concurrent use.
//
// A call is retried until its deadline while the service is away or overloaded, or answers under older
// rules than the client has seen. A failed call returns an [*Error].
type Client struct {
	calls   *caller
	stop    context.CancelFunc
	stub    vtranslatev1.TranslatorServiceClient
	cluster *vtranslatev1.Cluster
	encoder encoder
}

// New checks the configuration and returns a client. It connects on the first call.
func New(config Config) (*Client, error) {
	if config.Address == "" {
		return nil, errors.New("the service's address is empty: set it to host:port")
	}
	if !config.Tenant.valid() {
		return nil, invalidTenant(config.Tenant.String())
	}
	transport, err := config.TLS.credentials()
	if err != nil {
		return nil, err
	}
	token, err := newTokenFile(config)
	if err != nil {
		return nil, err
	}
	options := append([]grpc.DialOption{
		grpc.WithTransportCredentials(transport),
		grpc.WithDefaultServiceConfig(roundRobin),
		grpc.WithDisableServiceConfig(),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(maxAnswerBytes)),
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: 20 * time.Second, Timeout: 10 * time.Second}),
		// By default gRPC would stay away for up to two minutes after an outage.
		grpc.WithConnectParams(grpc.ConnectParams{
			Backoff:           backoff.Config{BaseDelay: 100 * time.Millisecond, Multiplier: 1.6, Jitter: 0.2, MaxDelay: 3 * time.Second},
			MinConnectTimeout: 10 * time.Second,
		}),
	}, config.DialOptions...)
	calls := &caller{
		dial:      func() (*grpc.ClientConn, error) { return grpc.NewClient(config.Address, options...) },
		tenant:    config.Tenant,
		token:     token,
		timeout:   cmp.Or(config.Timeout, defaultTimeout),
		revisions: revisions{onChange: config.OnRevisionChange},
		doubted:   make(chan struct{}, 1),
	}
	conn, err := calls.dial()
	if err != nil {
		return nil, fmt.Errorf("address %q: %w", config.Address, err)
	}
	calls.conn.Store(conn)
	ctx, stop := context.WithCancel(context.Background())
	go calls.searchWhileInDoubt(ctx)
	return &Client{
		calls:   calls,
		stop:    stop,
		stub:    vtranslatev1.NewTranslatorServiceClient(calls),
		cluster: config.Cluster,
		encoder: encoder{scheme: config.Scheme},
	}, nil
}

// WithCluster returns a client that describes the cluster otherwise. The two share their connections.
func (c *Client) WithCluster(cluster *vtranslatev1.Cluster) *Client {
	other := *c
	other.cluster = cluster
	return &other
}

// Close ends the client's connections.
func (c *Client) Close() error {
	defer c.stop()
	return c.calls.conn.Load().Close()
}

// GetTenant returns the tenant's effective rules, and the label selectors that find its host objects.
func (c *Client) GetTenant(ctx context.Context) (*vtranslatev1.GetTenantResponse, error) {
	return c.stub.GetTenant(ctx, &vtranslatev1.GetTenantRequest{})
}

// HostNames says where the copies of virtual objects are, or would be, in the same order.
// Finding an object there does not prove that it is the copy.
func (c *Client) HostNames(ctx context.Context, virtual ...*ObjectRef) ([]*ObjectRef, error) {
	response, err := c.stub.TranslateName(ctx, &vtranslatev1.TranslateNameRequest{VirtualObjects: virtual})
	if err != nil {
		return nil, err
	}
	if len(response.GetHostObjects()) != len(virtual) {
		return nil, fmt.Errorf("asked for %d names and got %d", len(virtual), len(response.GetHostObjects()))
	}
	return response.GetHostObjects(), nil
}
