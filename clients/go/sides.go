package vtranslate

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

// sides are a virtual object and whatever has its copy's name. Either may be nil.
type sides struct {
	virtual, host *unstructured.Unstructured
	cached        bool
}

// lookUp answers needs. A cache may not yet have seen, say, the Namespace that a pod was just created in.
func (s *Syncer) lookUp(ctx context.Context, need *ObjectRef) ([]runtime.Object, error) {
	if s.VirtualCache != nil {
		found, err := s.VirtualCache.Get(ctx, need)
		if err != nil || len(found) > 0 || need.GetName() == "" {
			return found, err
		}
	}
	return s.Clusters.Virtual.Get(ctx, need)
}

// read takes the caches' word only when they have both sides: a cache cannot tell gone from not yet seen.
func (r *syncRun) read(ctx context.Context) error {
	virtual, host := fromCache(ctx, r.VirtualCache, r.virtualRef), fromCache(ctx, r.HostCache, r.hostRef)
	if virtual == nil || host == nil {
		return r.readLive(ctx)
	}
	r.sides = sides{virtual: virtual, host: host, cached: true}
	return nil
}

// readLive sees a missing side only after it has seen the other, so that an object which another
// worker creates in between is never taken for one that is gone.
func (r *syncRun) readLive(ctx context.Context) error {
	virtual, err := r.Clusters.Virtual.object(ctx, r.virtualRef)
	if err != nil {
		return fmt.Errorf("reading virtual %s: %w", describe(r.virtualRef), err)
	}
	host, err := r.Clusters.Host.object(ctx, r.hostRef)
	if err != nil {
		return fmt.Errorf("reading host %s: %w", describe(r.hostRef), err)
	}
	if virtual == nil && host != nil {
		if virtual, err = r.Clusters.Virtual.object(ctx, r.virtualRef); err != nil {
			return fmt.Errorf("reading virtual %s: %w", describe(r.virtualRef), err)
		}
	}
	r.sides = sides{virtual: virtual, host: host}
	return nil
}

// fromCache returns nil for whatever the cache cannot answer losslessly, which leaves it to the API server.
func fromCache(ctx context.Context, cache Getter, ref *ObjectRef) *unstructured.Unstructured {
	if cache == nil {
		return nil
	}
	found, err := cache.Get(ctx, ref)
	if err != nil || len(found) != 1 {
		return nil
	}
	object, _ := found[0].(*unstructured.Unstructured)
	return object
}
