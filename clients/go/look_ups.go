package vtranslate

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
)

// LookUps remembers what the last good sync of an object looked up, so that a budget is counted once for a wave of
// pods and not once for each. The zero value is ready, and it is safe for concurrent use.
type LookUps struct {
	records sync.Map
}

// record holds a resourceVersion by uid, from when its sync has ended well.
type record = atomic.Pointer[map[types.UID]string]

// Record runs a sync, and notes what it reads from the getter that it is given. [ErrSurplusPods] counts as good.
func (l *LookUps) Record(key string, getter Getter, sync func(Getter) error) error {
	current, versions := new(record), map[types.UID]string{}
	l.records.Store(key, current)
	err := sync(GetterFunc(func(ctx context.Context, ref *ObjectRef) ([]runtime.Object, error) {
		found, err := getter.Get(ctx, ref)
		for _, object := range found {
			if metadata, err := meta.Accessor(object); err == nil {
				versions[metadata.GetUID()] = metadata.GetResourceVersion()
			}
		}
		return found, err
	}))
	if err == nil || errors.Is(err, ErrSurplusPods) {
		current.Store(&versions)
	}
	return err
}

// Forget drops the record, also that of a sync under way. Call it when the object changes or goes.
func (l *LookUps) Forget(key string) {
	l.records.Delete(key)
}

// Saw reports whether the last sync ended well, and read this very version of an object.
func (l *LookUps) Saw(key string, object metav1.Object) bool {
	version, ok := l.versions(key)[object.GetUID()]
	return ok && version == object.GetResourceVersion()
}

// Ignored reports whether the last sync ended well, and read no version of an object.
func (l *LookUps) Ignored(key string, object metav1.Object) bool {
	versions := l.versions(key)
	_, ok := versions[object.GetUID()]
	return versions != nil && !ok
}

func (l *LookUps) versions(key string) map[types.UID]string {
	if last, ok := l.records.Load(key); ok {
		if versions := last.(*record).Load(); versions != nil {
			return *versions
		}
	}
	return nil
}
