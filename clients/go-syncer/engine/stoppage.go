package engine

import (
	"errors"
	"fmt"
	"log/slog"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"

	vtranslate "github.com/vtranslate/vtranslate/clients/go"
)

// Cause is why a kind cannot be watched.
type Cause string

// The first two last until someone acts.
const (
	Forbidden   Cause = "forbidden"
	NotServed   Cause = "not-served"
	Unreachable Cause = "unreachable"
)

// Stoppage is a kind that cannot be watched on one side. It ends by itself once its cause has.
type Stoppage struct {
	Kind Kind
	Side vtranslate.Side
	Err  error
}

// Cause sums up Err.
func (s *Stoppage) Cause() Cause {
	switch {
	case apierrors.IsForbidden(s.Err):
		return Forbidden
	case meta.IsNoMatchError(s.Err):
		return NotServed
	default:
		return Unreachable
	}
}

func (s *Stoppage) Error() string {
	cluster := map[vtranslate.Side]string{vtranslate.Virtual: "the virtual cluster", vtranslate.Host: "the host"}[s.Side]
	wayOut := map[Cause]string{
		Forbidden: "; the syncer needs that permission, and `vtranslate rules rbac` prints those for the host",
		NotServed: "; it needs the kind's definition, in a version that both clusters serve",
	}[s.Cause()]
	return fmt.Sprintf("%s cannot be watched in %s: %v%s", s.Kind, cluster, s.Err, wayOut)
}

func (s *Stoppage) Unwrap() error {
	return s.Err
}

func isStoppage(err error) bool {
	return errors.As(err, new(*Stoppage))
}

func (s *Stoppage) log() {
	slog.Error("A kind is stopped", "kind", s.Kind.String(), "cause", s.Cause(), "error", s)
}

// stoppage is nil for a cache that can be trusted.
func (c *cache) stoppage() *Stoppage {
	if c == nil || c.failure == nil {
		return nil
	}
	return &Stoppage{c.kind, c.side, c.failure}
}

// Stoppages are all that there are now. One kind may have several.
func (e *Engine) Stoppages() (all []*Stoppage) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, f := range e.flows {
		if f.isAtFault() {
			all = append(all, f.unserved)
		}
	}
	for _, c := range e.caches {
		if c.failure != nil && !errors.Is(c.failure, errNotListed) {
			all = append(all, c.stoppage())
		}
	}
	return all
}
