package main

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/keymutex"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cluster"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	vtranslate "github.com/vtranslate/vtranslate/clients/go"
)

const (
	firstRetry   = 50 * time.Millisecond
	slowestRetry = 15 * time.Second
	// A refusal can end without an event on the object, as when whatever had its host name goes away.
	refusalRetry = time.Minute
)

type queue = workqueue.TypedRateLimitingInterface[key]

// reconciler is the one loop for every kind.
type reconciler struct {
	virtual, host side
	syncer        *vtranslate.Syncer
	references    references
	reporter      reporter
	budgetLocks   keymutex.KeyMutex
	counted       vtranslate.LookUps
	queue         queue
}

func addController(ctx context.Context, virtual manager.Manager, host cluster.Cluster, service *vtranslate.Client, passes *fullPasses) error {
	virtualSide, virtualErr := newSide(virtual)
	hostSide, hostErr := newSide(host)
	if err := errors.Join(virtualErr, hostErr, indexCopies(ctx, host.GetCache())); err != nil {
		return err
	}
	r := &reconciler{
		virtual:     virtualSide,
		host:        hostSide,
		reporter:    reporter{recorder: virtual.GetEventRecorder(name)},
		budgetLocks: keymutex.NewHashed(64),
	}
	r.syncer = &vtranslate.Syncer{
		Client:       service,
		Clusters:     vtranslate.Clusters{Virtual: virtualSide.api, Host: hostSide.api},
		VirtualCache: virtualSide,
		HostCache:    hostSide,
		BeforeWrites: r.keepBudgetOrder,
	}

	setup := builder.TypedControllerManagedBy[key](virtual).Named("sync").
		WithOptions(controller.TypedOptions[key]{
			RateLimiter:    workqueue.NewTypedItemExponentialFailureRateLimiter[key](firstRetry, slowestRetry),
			LogConstructor: logConstructor,
		}).
		WatchesRawSource(source.TypedFunc[key](func(ctx context.Context, queue queue) error {
			r.queue = queue
			go passes.run(ctx, service, r.enqueueEverything)
			return nil
		}))
	for _, watch := range r.watches() {
		setup = setup.WatchesRawSource(watch)
	}
	return setup.Complete(r)
}

// Reconcile syncs one object. While the service is away it fails before any write, and the queue brings it back.
func (r *reconciler) Reconcile(ctx context.Context, object key) (reconcile.Result, error) {
	if wanted, err := r.wanted(ctx, object); !wanted {
		return reconcile.Result{}, err
	}
	outcome, err := r.sync(ctx, object)
	if errors.Is(err, vtranslate.ErrSurplusPods) {
		log.FromContext(ctx).Info("The host budget stays until the surplus pods are terminating")
		return reconcile.Result{RequeueAfter: slowestRetry}, nil
	}
	if err == nil || len(outcome.References) > 0 {
		for _, used := range r.references.set(object, outcome.References) {
			r.queue.Add(used)
		}
	}
	if vtranslate.IsRefusal(err) {
		log.FromContext(ctx).Error(err, "Refused")
		return reconcile.Result{RequeueAfter: refusalRetry}, nil
	}
	if err == nil && slices.ContainsFunc(outcome.Findings, isUncomputable) {
		return reconcile.Result{RequeueAfter: refusalRetry}, nil
	}
	return reconcile.Result{}, err
}

func logConstructor(object *key) logr.Logger {
	if object == nil {
		return log.Log
	}
	return log.Log.WithValues("kind", object.kind.name, "object", object.String())
}
