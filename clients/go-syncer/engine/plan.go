package engine

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	vtranslate "github.com/vtranslate/vtranslate/clients/go"
	"github.com/vtranslate/vtranslate/clients/go/vtranslatev1"
)

var (
	definitions = Kind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}
	errNoKinds  = errors.New("the service names no kinds to sync: upgrade it")
)

// plan is what the service wants watched under one revision of the rules. Nothing changes one.
type plan struct {
	tenant *vtranslatev1.GetTenantResponse
	kinds  map[Kind]*vtranslatev1.SyncedKind
	// demands are the annotations that ask another syncer for a copy, by its kinds.
	demands       map[Kind]map[string]string
	unread        map[Kind]unread
	matchesMirror func(*vtranslate.Document) bool
}

type unread struct {
	vtranslate.Unread
	id string
}

func (e *Engine) newPlan(tenant *vtranslatev1.GetTenantResponse) *plan {
	p := &plan{
		tenant: tenant, kinds: map[Kind]*vtranslatev1.SyncedKind{}, demands: map[Kind]map[string]string{}, unread: map[Kind]unread{},
		matchesMirror: vtranslate.Matcher(&vtranslate.ObjectRef{LabelSelector: tenant.GetMirrorSelector()}),
	}
	for _, rule := range tenant.GetKinds() {
		if kind := kindOf(rule.GetObjects()); e.isAnothers(kind) && len(rule.GetOnHost()) > 0 {
			p.demands[kind] = rule.GetDemandedBy()
		} else {
			p.kinds[kind] = rule
		}
	}
	for _, kind := range tenant.GetUnread() {
		p.unread[kindOf(kind)] = unread{vtranslate.UnreadOf(kind), strings.Join(kind.GetFields(), " ")}
	}
	return p
}

func (p *plan) digest() string {
	return p.tenant.GetRevision().GetDigest()
}

// isMirror takes nil for an object that there is not.
func (p *plan) isMirror(virtual *vtranslate.Document) bool {
	return virtual != nil && p.tenant.GetMirrorSelector() != "" && p.matchesMirror(virtual)
}

// followRules asks for the revision, and takes up a new one while the workers go on.
func (e *Engine) followRules(ctx context.Context) error {
	tenant, err := e.config.Client.GetTenant(ctx)
	if err != nil {
		return err
	}
	last := e.plan.Load()
	if last.tenant != nil && last.digest() == tenant.GetRevision().GetDigest() {
		return nil
	}
	if len(tenant.GetKinds()) == 0 {
		return errNoKinds
	}
	if e.config.Narrow != nil {
		e.config.Narrow(tenant)
	}
	hasNewKinds := last.tenant == nil ||
		!slices.EqualFunc(tenant.GetKinds(), last.tenant.GetKinds(), func(a, b *vtranslatev1.SyncedKind) bool { return proto.Equal(a, b) })
	if hasNewKinds {
		// Old catalogs will do for a start, but none will not.
		if err := e.renewCatalogs(0); err != nil && last.tenant == nil {
			return err
		}
		signal(e.catalogsInDoubt)
		defer signal(e.straysPossible)
	}
	slog.Info("Following the rules", "digest", tenant.GetRevision().GetDigest(), "generation", tenant.GetRevision().GetGeneration())
	e.arrange(e.newPlan(tenant))
	return nil
}

// arrange brings the flows into line with the catalogs and a new plan, or with nil the present one.
func (e *Engine) arrange(next *plan) {
	defer e.wakeAll()
	e.mu.Lock()
	defer e.mu.Unlock()
	if next != nil {
		e.plan.Store(next)
	}
	for kind, f := range e.flows {
		e.setFlow(kind, e.newFlow(kind, f.hasCopies))
	}
	var wanted []Key
	for kind := range e.plan.Load().kinds {
		if name := e.flowOf(kind).definition; name != "" {
			wanted = append(wanted, Key{Kind: definitions, Name: name})
		}
	}
	e.relate(e.callers, Key{}, e.definitions, wanted)
	e.definitions = wanted
}

// signal never waits: the channel has room for one, and one stands for many.
func signal(channel chan<- struct{}) {
	select {
	case channel <- struct{}{}:
	default:
	}
}
