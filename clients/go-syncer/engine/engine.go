// Package engine keeps two clusters in step by doing what SyncObject says: it watches, looks up, sends and writes.
//
// It knows no kind and decodes no object. It calls the service only when the answer could differ from the last.
package engine

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/protobuf/proto"
	"k8s.io/client-go/util/workqueue"

	vtranslate "github.com/vtranslate/vtranslate/clients/go"
	"github.com/vtranslate/vtranslate/clients/go/vtranslatev1"
)

const (
	firstRetry   = 100 * time.Millisecond
	slowestRetry = 15 * time.Second
	// With the 15 seconds that it takes to be sure of a rollback, an idle syncer follows one within 20.
	revisionPollPeriod = 2 * time.Second
	tidyPeriod         = time.Minute
)

var errOutdated = errors.New("what is to be watched has changed")

// Config is all that an engine needs.
type Config struct {
	Client        *vtranslate.Client
	Virtual, Host *Cluster
	// HostNamespace holds the tenant's copies.
	HostNamespace string
	// Kinds are watched from the start. Any other is watched once an answer names it, and synced while an object uses it.
	Kinds   map[Kind]Policy
	Workers int
	// SweepPeriod is how often the service is asked about everything, changed or not.
	SweepPeriod time.Duration
	// Prepare, if set, sees each exchange before it runs.
	Prepare func(*vtranslate.Exchange)
	// Report sees each exchange after it has run, and nil when an object is synced no longer.
	Report func(Key, *vtranslate.Exchange, error)
}

// Engine syncs one tenant.
type Engine struct {
	config   Config
	tenant   *vtranslatev1.GetTenantResponse
	unread   map[Kind]vtranslate.Unread
	clusters map[vtranslate.Side]*Cluster
	servers  vtranslate.Servers
	queue    workqueue.TypedDelayingInterface[Key]
	backoff  workqueue.TypedRateLimiter[Key]
	// digest is that of the newest revision.
	digest atomic.Pointer[string]
	// sweeps counts the times that all memory was declared void.
	sweeps atomic.Int64
	// life ends the watches.
	life context.Context
	stop context.CancelFunc

	mu      sync.Mutex
	caches  map[source]*cache
	views   map[string]*view
	entries map[Key]*entry
	onHost  index[Key, hostObject]
	users   index[Key, Key]
	guesses map[likeness][]*vtranslate.LookUp
}

type source struct {
	side vtranslate.Side
	kind Kind
}

// Run syncs until ctx ends. It shows each engine to started: there is a new one when the service wants other things cached.
func Run(ctx context.Context, config Config, started func(*Engine)) error {
	for {
		e, err := newEngine(ctx, config)
		if err == nil {
			started(e)
			err = e.run()
		}
		if !errors.Is(err, errOutdated) {
			return err
		}
		slog.Info("Filling the caches anew", "reason", err)
	}
}

// newEngine waits for the service, and until the caches are filled.
func newEngine(ctx context.Context, config Config) (*Engine, error) {
	tenant, err := config.Client.GetTenant(ctx)
	for ; err != nil; tenant, err = config.Client.GetTenant(ctx) {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		slog.Warn("Waiting for the service", "error", err)
		sleep(ctx, time.Second)
	}
	e := &Engine{
		config:   config,
		tenant:   tenant,
		unread:   map[Kind]vtranslate.Unread{},
		clusters: map[vtranslate.Side]*Cluster{vtranslate.Virtual: config.Virtual, vtranslate.Host: config.Host},
		queue:    workqueue.NewTypedDelayingQueue[Key](),
		backoff:  workqueue.NewTypedItemExponentialFailureRateLimiter[Key](firstRetry, slowestRetry),
		caches:   map[source]*cache{},
		views:    map[string]*view{},
		entries:  map[Key]*entry{},
		onHost:   index[Key, hostObject]{},
		users:    index[Key, Key]{},
		guesses:  map[likeness][]*vtranslate.LookUp{},
	}
	e.servers = vtranslate.Servers{vtranslate.Virtual: server{e, vtranslate.Virtual}, vtranslate.Host: server{e, vtranslate.Host}}
	for _, kind := range tenant.GetUnread() {
		e.unread[kindOf(kind)] = vtranslate.UnreadOf(kind)
	}
	e.digest.Store(new(tenant.GetRevision().GetDigest()))
	e.life, e.stop = context.WithCancel(ctx)
	context.AfterFunc(e.life, e.queue.ShutDown)

	for kind := range config.Kinds {
		for side := range e.clusters {
			for e.cacheOf(ctx, side, kind) == nil && ctx.Err() == nil {
				slog.Warn("Waiting for a list", "side", side, "kind", kind.Name)
				sleep(ctx, time.Second)
			}
		}
	}
	return e, ctx.Err()
}

func (e *Engine) run() error {
	var workers sync.WaitGroup
	defer workers.Wait()
	defer e.stop()
	slog.Info("Starting workers", "count", e.config.Workers)
	for range e.config.Workers {
		workers.Go(func() { e.work(e.life) })
	}
	sweep, poll, tidy := time.Tick(e.config.SweepPeriod), time.Tick(revisionPollPeriod), time.Tick(tidyPeriod)
	for {
		select {
		case <-e.life.Done():
			return e.life.Err()
		case <-sweep:
			e.sweeps.Add(1)
			e.wakeAll()
		case <-tidy:
			e.dropIdleViews()
		case <-poll:
			if err := e.followRules(e.life); errors.Is(err, errOutdated) {
				return err
			} else if err != nil && e.life.Err() == nil {
				slog.Warn("Cannot read the rules' revision", "error", err)
			}
		}
	}
}

// Backlog is how many objects wait for a worker.
func (e *Engine) Backlog() int {
	return e.queue.Len()
}

// Find answers a look-up as it would for an object that another, read at the given time, waits for.
func (e *Engine) Find(ctx context.Context, question *vtranslate.LookUp, readAt time.Time) (*vtranslate.LookUp, error) {
	return (&finder{Engine: e, since: readAt, awaited: true}).find(ctx, question)
}

// Servers are the two API servers. What is read from them is not missed by the look-ups that follow.
func (e *Engine) Servers() vtranslate.Servers {
	return e.servers
}

func (e *Engine) work(ctx context.Context) {
	for w := new(worker); ; {
		key, stopped := e.queue.Get()
		if stopped {
			return
		}
		if held, _ := e.hold(ctx, w, key); held != nil {
			// The sync has reported its error, and scheduled the next attempt.
			_ = e.sync(ctx, w, &finder{Engine: e, reader: held})
			e.release(held)
		}
		e.queue.Done(key)
	}
}

func (e *Engine) followRules(ctx context.Context) error {
	tenant, err := e.config.Client.GetTenant(ctx)
	if err != nil {
		return err
	}
	if tenant.GetLabelSelector() != e.tenant.GetLabelSelector() || tenant.GetClusterLabelSelector() != e.tenant.GetClusterLabelSelector() ||
		!slices.EqualFunc(tenant.GetUnread(), e.tenant.GetUnread(), func(a, b *vtranslate.ObjectRef) bool { return proto.Equal(a, b) }) {
		return errOutdated
	}
	if revision := tenant.GetRevision(); *e.digest.Swap(new(revision.GetDigest())) != revision.GetDigest() {
		slog.Info("The rules have changed", "digest", revision.GetDigest(), "generation", revision.GetGeneration())
		e.wakeAll()
	}
	return nil
}

func (e *Engine) wakeAll() {
	e.mu.Lock()
	defer e.mu.Unlock()
	for key := range e.entries {
		e.queue.Add(key)
	}
}

// cacheOf starts to watch a kind if nothing does yet. It returns nil while the kind cannot be watched.
func (e *Engine) cacheOf(ctx context.Context, side vtranslate.Side, kind Kind) *cache {
	cluster, known := e.clusters[side]
	if !known {
		return nil
	}
	mapping, err := cluster.mapping(kind)
	if err != nil {
		return nil
	}
	e.mu.Lock()
	c := e.caches[source{side, kind}]
	if c == nil {
		scope := e.scopeOf(side, kind, isNamespaced(mapping))
		c = &cache{
			side: side, kind: kind, scope: scope, matches: vtranslate.Matcher(scope),
			tried: make(chan struct{}), items: map[string]map[string]*item{}, views: index[place, *view]{},
		}
		e.caches[source{side, kind}] = c
		go e.follow(e.life, c)
	}
	e.mu.Unlock()
	select {
	case <-c.tried:
	case <-ctx.Done():
	}
	if !c.listed.Load() {
		return nil
	}
	return c
}

// scopeOf is everything in the virtual cluster, and on the host the tenant's copies and the host's own originals.
func (e *Engine) scopeOf(side vtranslate.Side, kind Kind, namespaced bool) *vtranslate.ObjectRef {
	scope := Key{Kind: kind}.Ref()
	if side == vtranslate.Host && namespaced {
		scope.Namespace = e.config.HostNamespace
	}
	switch {
	case side == vtranslate.Virtual || e.config.Kinds[kind].FromHost:
	case namespaced:
		scope.LabelSelector = e.tenant.GetLabelSelector()
	default:
		scope.LabelSelector = e.tenant.GetClusterLabelSelector()
	}
	return scope
}
