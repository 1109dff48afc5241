package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"reflect"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/retry"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/keymutex"

	vtranslate "github.com/vtranslate/vtranslate/clients/go"
)

const (
	budgetWorkers = 4
	budgetLocks   = 64
	syncTimeout   = 30 * time.Second
	// With the 15 seconds that it takes to be sure of a rollback, an idle plugin follows one within 20.
	revisionPeriod = 2 * time.Second
	// A scale can change without any pod doing so, and a custom controller's kind can appear at any time.
	fullPassPeriod = time.Minute
)

var errNoCopy = errors.New("vcluster has not copied the budget")

// budgetKeeper patches the host budgets that vcluster has made. vcluster calls no hook when it sees nothing to
// change, and it cannot see that a scale or the rules have.
type budgetKeeper struct {
	vcluster      vcluster
	service       *service
	virtual, host *cluster
	cache         *virtualCache
	queue         workqueue.TypedRateLimitingInterface[cache.ObjectName]
	// One worker or hook at a time is at a budget, or one that read the old scale could write last.
	locks   keymutex.KeyMutex
	started sync.Once
}

func newBudgetKeeper(vcluster vcluster, service *service, virtual, host *cluster) *budgetKeeper {
	queue := workqueue.NewTypedRateLimitingQueue(
		workqueue.NewTypedItemExponentialFailureRateLimiter[cache.ObjectName](100*time.Millisecond, 10*time.Second))
	return &budgetKeeper{
		vcluster: vcluster,
		service:  service,
		virtual:  virtual,
		host:     host,
		cache:    newVirtualCache(virtual, queue.Add),
		queue:    queue,
		locks:    keymutex.NewHashed(budgetLocks),
	}
}

// start syncs every budget, and goes on for as long as the process: a vcluster that loses the lead exits.
func (k *budgetKeeper) start() {
	if !k.vcluster.syncsBudgets {
		return
	}
	k.started.Do(func() {
		ctx := context.Background()
		k.cache.start(ctx)
		go k.followRules(ctx)
		for range budgetWorkers {
			go k.work(ctx)
		}
	})
}

// ready is for hooks, which only the leader calls, and some before it says that it leads.
func (k *budgetKeeper) ready(ctx context.Context) error {
	k.start()
	return k.cache.filled(ctx)
}

// revisit looks at a budget again once vcluster has had the time to write what a hook gave it.
func (k *budgetKeeper) revisit(budget cache.ObjectName) {
	k.queue.AddAfter(budget, time.Second)
}

// raiseFor syncs the budgets over a virtual pod before the host gets it.
func (k *budgetKeeper) raiseFor(ctx context.Context, pod *unstructured.Unstructured) error {
	if !k.vcluster.syncsBudgets {
		return nil
	}
	if err := k.ready(ctx); err != nil {
		return err
	}
	for _, budget := range k.cache.budgetsOver(pod) {
		if err := k.cache.awaitPod(ctx, pod); err != nil {
			return err
		}
		if err := k.sync(ctx, budget, pod); err != nil && !isWaiting(err) {
			return fmt.Errorf("raising the budget %s first: %w", budget, err)
		}
	}
	return nil
}

func (k *budgetKeeper) followRules(ctx context.Context) {
	poll, pass := time.Tick(revisionPeriod), time.Tick(fullPassPeriod)
	for {
		select {
		case <-poll:
			// Any answer tells the client the revision; this one comes also while no object changes.
			if err := k.service.checkRules(ctx); err != nil {
				slog.Warn("Cannot use the service", "error", err)
			}
			continue
		case <-pass:
			k.virtual.kinds.Reset()
		case <-k.service.rulesChanged:
		}
		k.cache.announceAll()
	}
}

func (k *budgetKeeper) work(ctx context.Context) {
	for k.cache.filled(ctx) == nil {
		budget, _ := k.queue.Get()
		if err := k.sync(ctx, budget, nil); err == nil {
			k.queue.Forget(budget)
		} else {
			if !isWaiting(err) {
				slog.Warn("Cannot sync a budget", "budget", budget, "error", err)
			}
			k.queue.AddRateLimited(budget)
		}
		k.queue.Done(budget)
	}
}

func isWaiting(err error) bool {
	return errors.Is(err, vtranslate.ErrSurplusPods) || errors.Is(err, errNoCopy)
}

// sync has nothing to do for the sake of a pod, if one is given, that the last sync counted.
func (k *budgetKeeper) sync(ctx context.Context, budget cache.ObjectName, pod *unstructured.Unstructured) error {
	ctx, cancel := context.WithTimeout(ctx, syncTimeout)
	defer cancel()
	k.locks.LockKey(budget.String())
	defer func() { _ = k.locks.UnlockKey(budget.String()) }()
	if pod != nil && k.cache.counted.Saw(budget.String(), pod) {
		return nil
	}
	return k.cache.counted.Record(budget.String(), k.cache, func(getter vtranslate.Getter) error {
		// The host's disruption controller writes the status whenever a pod changes.
		return retry.RetryOnConflict(retry.DefaultRetry, func() error { return k.syncOnce(ctx, budget, getter) })
	})
}

func (k *budgetKeeper) syncOnce(ctx context.Context, budget cache.ObjectName, getter vtranslate.Getter) error {
	virtual, err := k.virtual.read(ctx, budgetResource, budget)
	if apierrors.IsNotFound(err) {
		k.cache.counted.Forget(budget.String())
		return nil
	} else if err != nil {
		return err
	}
	answer, err := k.service.askForCopy(ctx, virtual, getter)
	if err != nil {
		return err
	}
	k.virtual.reportUncomputable(ctx, virtual, answer.GetFindings())
	wanted, err := answer.Unstructured()
	if err != nil {
		return err
	}
	current, err := k.host.read(ctx, budgetResource, nameOf(wanted))
	// Two virtual names can share a host name.
	if apierrors.IsNotFound(err) || err == nil && virtualNameOf(current) != budget {
		return errNoCopy
	}
	if err != nil || reflect.DeepEqual(current.Object["spec"], wanted.Object["spec"]) {
		return err
	}
	update := vtranslate.BudgetUpdate{Virtual: virtual, Current: current, Wanted: wanted, Getter: k.cache, HostPods: k.hostPods}
	if err := k.service.CheckBudgetOrder(ctx, update); err != nil {
		return err
	}
	patch, err := json.Marshal([]map[string]any{
		{"op": "replace", "path": "/metadata/resourceVersion", "value": current.GetResourceVersion()},
		{"op": "replace", "path": "/spec", "value": wanted.Object["spec"]},
	})
	if err != nil {
		return err
	}
	_, err = k.host.client.Resource(budgetResource).Namespace(current.GetNamespace()).
		Patch(ctx, current.GetName(), types.JSONPatchType, patch, metav1.PatchOptions{FieldManager: "vtranslate"})
	return err
}

func (k *budgetKeeper) hostPods(ctx context.Context, selector labels.Selector) ([]unstructured.Unstructured, error) {
	list, err := k.host.client.Resource(podResource).Namespace(k.vcluster.tenant.Namespace).
		List(ctx, metav1.ListOptions{LabelSelector: selector.String()})
	if err != nil {
		return nil, err
	}
	return list.Items, nil
}
