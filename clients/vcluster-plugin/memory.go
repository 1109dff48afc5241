package main

import (
	"context"
	"maps"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/lru"
)

const (
	recentReads = 256
	// longestWrite is how long after a hook a write can still reach the host.
	longestWrite = 15 * time.Second
)

// memory is what hooks leave for one another, by the copy's name. Losing it at a restart does no harm.
type memory struct {
	recent *lru.Cache
	// readings alone are by the copy's JSON.
	readings *lru.Cache

	mu       sync.Mutex
	withheld map[name]map[string]string
	// writing has the time of each write hook since which vcluster has not read the copy.
	writing map[name]time.Time
}

func newMemory() *memory {
	return &memory{
		recent: lru.New(recentReads), readings: lru.New(recentReads / 2),
		withheld: map[name]map[string]string{}, writing: map[name]time.Time{},
	}
}

func (m *memory) noteRead(held *object) {
	m.recent.Add(held.name, held)
	m.recent.Add(copyOf(held.original()), held)
	m.endWrite(held.name)
}

func (m *memory) lastRead(host name) *object {
	found, _ := m.recent.Get(host)
	held, _ := found.(*object)
	return held
}

// copyOf is a virtual object's name, as the key of its copy.
type copyOf name

func (m *memory) lastReadOfCopy(virtual name) *object {
	found, _ := m.recent.Get(copyOf(virtual))
	held, _ := found.(*object)
	return held
}

func (m *memory) noteWrite(host name) {
	m.mu.Lock()
	defer m.mu.Unlock()
	// A replica that does not lead never reads what it has written.
	maps.DeleteFunc(m.writing, func(_ name, began time.Time) bool { return time.Since(began) > longestWrite })
	m.writing[host] = time.Now()
}

func (m *memory) endWrite(host name) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.writing, host)
}

// awaitWrites returns once the writes of all hooks that have begun so far are on the host, or have failed.
func (m *memory) awaitWrites(ctx context.Context) error {
	now := time.Now()
	return wait.PollUntilContextCancel(ctx, 50*time.Millisecond, true, func(context.Context) (bool, error) {
		m.mu.Lock()
		defer m.mu.Unlock()
		for _, began := range m.writing {
			if began.Before(now) && time.Since(began) < longestWrite {
				return false, nil
			}
		}
		return true, nil
	})
}

func (m *memory) withhold(host name, annotations map[string]string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.withheld[host] = annotations; len(annotations) == 0 {
		delete(m.withheld, host)
	}
}

func (m *memory) withheldFrom(host name) map[string]string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.withheld[host]
}

// withholding returns the copies that annotations are kept for, but for those that may be yet to be created.
func (m *memory) withholding() map[name]bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	names := map[name]bool{}
	for host := range m.withheld {
		if time.Since(m.writing[host]) > longestWrite {
			names[host] = true
		}
	}
	return names
}
