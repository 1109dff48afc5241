package main

import (
	"context"
	"errors"
	"slices"
	"sync"

	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/vtranslate/vtranslate/clients/go/vtranslatev1"
)

const (
	forceSyncAnnotation = "vcluster.loft.sh/force-sync"
	byVirtualName       = "virtualName"
)

// wanted keeps a tenant's Secrets off the host, and the host's Nodes from the tenant, until something uses them.
// A copy that exists is kept up to date for as long as its source does: another syncer's objects may use it.
func (r *reconciler) wanted(ctx context.Context, object key) (bool, error) {
	if !slices.Contains(onDemand, object.kind) || r.references.used(object) {
		return true, nil
	}
	virtual := r.virtual.cached(ctx, object)
	if object.kind == nodes {
		return virtual != nil, nil
	}
	if virtual != nil && virtual.GetAnnotations()[forceSyncAnnotation] == "true" {
		return true, nil
	}
	copies, err := r.host.list(ctx, object.kind, client.MatchingFields{byVirtualName: object.String()})
	return len(copies) > 0, err
}

func indexCopies(ctx context.Context, host cache.Cache) error {
	index := func(kind kind) error {
		return host.IndexField(ctx, kind.object(), byVirtualName, func(object client.Object) []string {
			virtual, _ := kind.hostKey(object)
			return []string{virtual.String()}
		})
	}
	return errors.Join(index(secrets), index(configMaps))
}

// references remembers what the service said that each object uses. After a restart, the first pass refills it.
type references struct {
	mu    sync.Mutex
	uses  map[key][]key
	users map[key]int
}

// set replaces what an object uses, and returns what nothing used before.
func (r *references) set(user key, references []*vtranslatev1.Reference) (newlyUsed []key) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.uses == nil {
		r.uses, r.users = map[key][]key{}, map[key]int{}
	}
	before := r.uses[user]
	delete(r.uses, user)
	for _, reference := range references {
		used := keyOf(reference.GetVirtualObject())
		r.uses[user] = append(r.uses[user], used)
		if r.users[used]++; r.users[used] == 1 {
			newlyUsed = append(newlyUsed, used)
		}
	}
	for _, used := range before {
		if r.users[used]--; r.users[used] == 0 {
			delete(r.users, used)
		}
	}
	return newlyUsed
}

func (r *references) used(object key) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.users[object] > 0
}
