package lifecycle

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/vtranslate/vtranslate/tests/e2e/harness"
)

type stage string

const (
	created stage = "created"
	ready   stage = "ready"
	gone    stage = "gone"
)

// timeline notes when a watch first showed each pod of one side at each stage. Pods go by their virtual names.
type timeline struct {
	side      string
	lock      sync.Mutex
	reached   map[stage]map[string]time.Time
	creations int
}

func follow(t testing.TB, side string, pods cache.SharedInformer) *timeline {
	line := &timeline{side: side, reached: map[stage]map[string]time.Time{created: {}, ready: {}, gone: {}}}
	_, err := pods.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc: func(pod any) { line.note(created, pod) },
		UpdateFunc: func(_, pod any) {
			if slices.ContainsFunc(pod.(*corev1.Pod).Status.Conditions, isReadiness) {
				line.note(ready, pod)
			}
		},
		DeleteFunc: func(pod any) { line.note(gone, pod) },
	})
	harness.Check(t, err)
	return line
}

func isReadiness(condition corev1.PodCondition) bool {
	return condition.Type == corev1.PodReady && condition.Status == corev1.ConditionTrue
}

func (l *timeline) note(stage stage, object any) {
	now := time.Now()
	if missed, ok := object.(cache.DeletedFinalStateUnknown); ok {
		object = missed.Obj
	}
	pod := object.(*corev1.Pod)
	name := cmp.Or(pod.Annotations[objectName], pod.Name)

	l.lock.Lock()
	defer l.lock.Unlock()
	if stage == created {
		l.creations++
	}
	if _, seen := l.reached[stage][name]; !seen {
		l.reached[stage][name] = now
	}
}

func (l *timeline) count(stage stage) int {
	l.lock.Lock()
	defer l.lock.Unlock()
	return len(l.reached[stage])
}

// await lasts for as long as more pods keep reaching the stage, so that patience does not limit a run's size.
func (l *timeline) await(t testing.TB, stage stage, pods int) {
	for before := l.count(stage); before < pods; before = l.count(stage) {
		harness.Eventually(t, fmt.Sprintf("%d %s pods are %s", pods, l.side, stage), func() error {
			if l.count(stage) == before {
				return fmt.Errorf("only %d are", before)
			}
			return nil
		})
	}
}

// expectNoSpares fails if a pod was made twice, or replaced: that would be more work than the other contender's.
func (l *timeline) expectNoSpares(t testing.TB, pods int) {
	l.lock.Lock()
	defer l.lock.Unlock()
	harness.Expect(t, "the "+l.side+" pods ever created", l.creations, pods)
}

// delays are sorted.
type delays []time.Duration

// delaysTo returns how much later each pod reached a stage on the other side.
func (l *timeline) delaysTo(t testing.TB, other *timeline, stage stage) (found delays) {
	l.lock.Lock()
	defer l.lock.Unlock()
	other.lock.Lock()
	defer other.lock.Unlock()
	for name, start := range l.reached[stage] {
		end, ok := other.reached[stage][name]
		if !ok {
			t.Fatalf("the %s pod %s was never %s", other.side, name, stage)
		}
		found = append(found, end.Sub(start))
	}
	slices.Sort(found)
	return found
}

// quantile is by nearest rank.
func (d delays) quantile(share float64) time.Duration {
	return d[int(math.Ceil(share*float64(len(d))))-1]
}
