// Package engine keeps two clusters in step by doing what the service says: it watches, looks up, sends and writes.
//
// It has no list of kinds and decodes no object. It calls the service only when the answer could differ from the last.
package engine

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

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

var errStarting = errors.New("the caches are being filled")

// Config is all that an engine needs.
type Config struct {
	Client        *vtranslate.Client
	Virtual, Host *Cluster
	// HostNamespace holds the tenant's copies.
	HostNamespace string
	Workers       int
	// SweepPeriod is how often every object is compared with what was last sent of it, whether or not a watch has woken it.
	SweepPeriod time.Duration
	// Narrow, if set, edits the service's kinds and mirror selector, for a program that leaves some to another.
	Narrow func(*vtranslatev1.GetTenantResponse)
	// IsAnothers, if set, tells the kinds that another syncer copies to the host. The engine then keeps only their
	// mirrors, and asks that syncer for a copy of what its own objects use.
	IsAnothers func(Kind) bool
	// Ignores, if set, tells the host's objects that are not to be synced although their kind is.
	Ignores func(host *vtranslate.Document) bool
	// Prepare, if set, sees each exchange before it runs.
	Prepare func(*vtranslate.Exchange)
	// Report sees the outcome of each sync, and nil when an object is synced no longer.
	Report func(Key, *Outcome)
}

// Outcome is what came of one sync.
type Outcome struct {
	// About is the virtual object to tell of it, or nil. A mirror that does not exist has no uid.
	About    *vtranslate.ObjectRef
	Findings []*vtranslatev1.Finding
	// Err is a [*Stoppage] if the object's kind is stopped.
	Err error
}

// Engine syncs one tenant.
type Engine struct {
	config   Config
	clusters map[vtranslate.Side]*Cluster
	servers  vtranslate.Servers
	queue    workqueue.TypedDelayingInterface[Key]
	backoff  workqueue.TypedRateLimiter[Key]
	plan     atomic.Pointer[plan]
	// life ends the watches.
	life                            context.Context
	catalogsInDoubt, straysPossible chan struct{}
	// discovering is taken before mu.
	discovering sync.Mutex
	started     chan struct{}

	mu sync.Mutex
	// pollFailure is why the rules could not be followed when that was last tried.
	pollFailure error
	flows       map[Kind]*flow
	caches      map[source]*cache
	cachesAt    index[address, *cache]
	entries     map[Key]*entry
	onHost      index[Key, hostObject]
	// users and callers are the objects that use one, and that call for it as a mirror.
	users, callers index[Key, Key]
	// definitions are the mirrors that the plan itself calls for.
	definitions []Key
	guesses     map[likeness][]*vtranslate.LookUp
}

// New calls nothing yet.
func New(config Config) *Engine {
	e := &Engine{
		config:          config,
		clusters:        map[vtranslate.Side]*Cluster{vtranslate.Virtual: config.Virtual, vtranslate.Host: config.Host},
		queue:           workqueue.NewTypedDelayingQueue[Key](),
		backoff:         workqueue.NewTypedItemExponentialFailureRateLimiter[Key](firstRetry, slowestRetry),
		catalogsInDoubt: make(chan struct{}, 1),
		straysPossible:  make(chan struct{}, 1),
		started:         make(chan struct{}),
		flows:           map[Kind]*flow{},
		caches:          map[source]*cache{},
		cachesAt:        index[address, *cache]{},
		entries:         map[Key]*entry{},
		onHost:          index[Key, hostObject]{},
		users:           index[Key, Key]{},
		callers:         index[Key, Key]{},
		guesses:         map[likeness][]*vtranslate.LookUp{},
	}
	e.servers = vtranslate.Servers{vtranslate.Virtual: server{e, vtranslate.Virtual}, vtranslate.Host: server{e, vtranslate.Host}}
	e.plan.Store(&plan{})
	return e
}

// Run syncs until ctx ends, and returns once nothing is being written. Call it once.
func (e *Engine) Run(ctx context.Context) error {
	var tasks sync.WaitGroup
	defer tasks.Wait()
	defer e.queue.ShutDown()
	for e.life = ctx; e.poll(ctx) != nil; sleep(ctx, time.Second) {
		if ctx.Err() != nil {
			return ctx.Err()
		}
	}
	slog.Info("Starting workers", "count", e.config.Workers)
	for range e.config.Workers {
		tasks.Go(func() { e.work(ctx) })
	}
	tasks.Go(func() { e.announceStart(ctx) })
	tasks.Go(func() { e.followStrays(ctx) })
	// Discovery cannot be cancelled, and writes nothing.
	go e.followCatalogs(ctx)

	sweep, poll, tidy := time.Tick(e.config.SweepPeriod), time.Tick(revisionPollPeriod), time.Tick(tidyPeriod)
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-sweep:
			e.wakeAll()
		case <-tidy:
			e.tidy()
		case <-poll:
			_ = e.poll(ctx)
		}
	}
}

func (e *Engine) poll(ctx context.Context) error {
	err := e.followRules(ctx)
	if err != nil && ctx.Err() == nil {
		slog.Warn("Cannot follow the rules", "error", err)
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.pollFailure = err
	return err
}

func (e *Engine) announceStart(ctx context.Context) {
	e.mu.Lock()
	flows := slices.Collect(maps.Values(e.flows))
	e.mu.Unlock()
	for _, f := range flows {
		f.awaitLists(ctx)
	}
	close(e.started)
}

// tidy is done only now and then, since the next new pod reads what the last one did.
func (e *Engine) tidy() {
	for _, stoppage := range e.Stoppages() {
		stoppage.log()
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.dropIdleFlows()
	e.dropIdleViews()
	clear(e.guesses)
}

// Started is closed once the list of each kind has been tried. [Engine.Find], [Engine.Await] and [Engine.Servers] need that.
func (e *Engine) Started() <-chan struct{} {
	return e.started
}

// Ready returns nil if the engine has started and the service answers. A stopped kind does not count: the others go on.
func (e *Engine) Ready() error {
	e.mu.Lock()
	defer e.mu.Unlock()
	select {
	case <-e.started:
		return e.pollFailure
	default:
		return errors.Join(errStarting, e.pollFailure)
	}
}

// Backlog is how many objects wait for a worker.
func (e *Engine) Backlog() int {
	return e.queue.Len()
}

// Watches is how many lists of objects are being followed, on both sides.
func (e *Engine) Watches() int {
	e.mu.Lock()
	defer e.mu.Unlock()
	return len(e.caches)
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
