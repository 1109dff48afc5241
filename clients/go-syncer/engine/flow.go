package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	vtranslate "github.com/vtranslate/vtranslate/clients/go"
	"github.com/vtranslate/vtranslate/clients/go/vtranslatev1"
)

// flow is how the objects of one kind are synced. Nothing changes one: a new plan or catalog replaces it.
type flow struct {
	kind Kind
	// rule is nil for a kind that the service does not list. Its objects are synced only as mirrors, or while in use.
	rule *vtranslatev1.SyncedKind
	// hasCopies is set for such a kind once one of its objects has a place on the host.
	hasCopies bool
	version   string
	// lacks is a side that the kind does not have, or zero.
	lacks vtranslate.Side
	// unserved is set if a cluster does not serve the kind.
	unserved *Stoppage
	// definition is the name of the host's CustomResourceDefinition, if that is to be mirrored.
	definition string
	// virtual may be nil.
	virtual *cache
	host    []*cache
}

// newFlow starts the watches that it needs.
func (e *Engine) newFlow(kind Kind, hasCopies bool) *flow {
	rule := e.plan.Load().kinds[kind]
	f := &flow{kind: kind, rule: rule, hasCopies: hasCopies && rule == nil, version: e.versionOf(kind)}
	inVirtual, virtualErr := e.config.Virtual.catalog.Load().find(kind, f.version)
	onHost, hostErr := e.config.Host.catalog.Load().find(kind, "")
	if hostErr == nil && rule.GetHasDefinition() {
		f.definition = onHost.plural + "." + kind.Group
	}
	scopes := rule.GetOnHost()
	if f.hasCopies {
		scopes = []*vtranslate.ObjectRef{e.scopeOfCopies(onHost)}
	}
	if len(scopes) > 0 {
		_, hostErr = e.config.Host.catalog.Load().find(kind, f.version)
	}
	switch {
	case rule != nil && len(scopes) == 0, e.isAnothers(kind):
		f.lacks = vtranslate.Host
	case f.isFromHost() && onHost.namespaced:
		// The host's namespaces are not the tenant's, so the subject's name says nothing about the virtual cluster.
		f.lacks = vtranslate.Virtual
	}
	if hostErr != nil && (len(scopes) > 0 || rule.GetHasDefinition()) {
		f.unserved = &Stoppage{kind, vtranslate.Host, hostErr}
	} else if virtualErr != nil {
		f.unserved = &Stoppage{kind, vtranslate.Virtual, virtualErr}
	}

	// The objects of a kind that is at fault are watched, so that each can be told.
	if virtualErr == nil && inVirtual.watchable && f.lacks != vtranslate.Virtual && (f.unserved == nil || !rule.GetOptional()) {
		f.virtual = e.cacheOf(source{address: address{vtranslate.Virtual, kind, f.version, ""}, selector: rule.GetObjects().GetLabelSelector()})
	}
	if f.unserved == nil {
		for _, scope := range scopes {
			at := address{vtranslate.Host, kind, f.version, scope.GetName()}
			f.host = append(f.host, e.cacheOf(source{address: at, namespace: scope.GetNamespace(), selector: scope.GetLabelSelector()}))
		}
	}
	return f
}

// versionOf is the version in which a kind is synced, or empty if neither cluster serves it.
func (e *Engine) versionOf(kind Kind) string {
	common := commonVersion(e.config.Virtual.catalog.Load().kinds[kind], e.config.Host.catalog.Load().kinds[kind])
	return cmp.Or(versionOf(e.plan.Load().kinds[kind].GetObjects()), common)
}

func (e *Engine) scopeOfCopies(served servedKind) *vtranslate.ObjectRef {
	tenant := e.plan.Load().tenant
	if served.namespaced {
		return &vtranslate.ObjectRef{Namespace: e.config.HostNamespace, LabelSelector: tenant.GetLabelSelector()}
	}
	return &vtranslate.ObjectRef{LabelSelector: tenant.GetClusterLabelSelector()}
}

func (f *flow) isFromHost() bool {
	return f.rule.GetOrigin() == vtranslate.Host
}

// sides returns where the originals are, and where the copies.
func (f *flow) sides() (origin, destination vtranslate.Side) {
	if f.isFromHost() {
		return vtranslate.Host, vtranslate.Virtual
	}
	return vtranslate.Virtual, vtranslate.Host
}

// isAtFault tells a kind that a cluster should serve, and does not.
func (f *flow) isAtFault() bool {
	return f.unserved != nil && f.rule != nil && (!f.rule.GetOptional() || f.unserved.Side == vtranslate.Virtual && f.definition != "")
}

// stoppage is nil while an object can be synced from the caches. One without a host side needs nothing of the host,
// so that mirrors still go when the host has lost their kind.
func (f *flow) stoppage(lacks vtranslate.Side) *Stoppage {
	if f.unserved != nil && (lacks != vtranslate.Host || f.virtual == nil) {
		return f.unserved
	}
	for _, c := range f.caches() {
		if c.failure != nil && c.side != lacks {
			return c.stoppage()
		}
	}
	return nil
}

func (f *flow) caches() []*cache {
	switch {
	case f == nil:
		return nil
	case f.virtual == nil:
		return f.host
	default:
		return append([]*cache{f.virtual}, f.host...)
	}
}

func (f *flow) awaitLists(ctx context.Context) {
	for _, c := range f.caches() {
		c.awaitList(ctx)
	}
}

func (f *flow) equal(other *flow) bool {
	return f != nil && other != nil && proto.Equal(f.rule, other.rule) && slices.Equal(f.caches(), other.caches()) &&
		f.version == other.version && f.hasCopies == other.hasCopies && f.definition == other.definition &&
		fmt.Sprint(f.unserved) == fmt.Sprint(other.unserved)
}

// setFlow replaces a kind's flow, or with nil ends it. The caches that both have go on, and so does all memory.
func (e *Engine) setFlow(kind Kind, next *flow) {
	last := e.flows[kind]
	if last.equal(next) {
		return
	}
	for _, c := range last.caches() {
		for object := range c.objects {
			e.unindex(c, object)
		}
		c.flow = nil
	}
	delete(e.flows, kind)
	if next != nil {
		e.flows[kind] = next
		for _, c := range next.caches() {
			c.flow = next
		}
		e.wakeFlow(next)
		// A definition that is about to be mirrored is no news.
		if next.isAtFault() && next.definition == "" {
			next.unserved.log()
		}
	}
	for _, c := range last.caches() {
		e.stopIfIdle(c)
	}
}

// flowOf starts one for a kind that has none.
func (e *Engine) flowOf(kind Kind) *flow {
	if e.flows[kind] == nil {
		e.setFlow(kind, e.newFlow(kind, false))
	}
	return e.flows[kind]
}

func (e *Engine) wakeFlow(f *flow) {
	for _, c := range f.caches() {
		for object := range c.objects {
			e.index(c, object)
		}
	}
	for key := range e.known {
		if key.Kind == f.kind {
			e.queue.Add(key)
		}
	}
}

// dropIdleFlows ends those of the unlisted kinds that have nothing to sync.
func (e *Engine) dropIdleFlows() {
	busy, plan := map[Kind]bool{}, e.plan.Load()
	for key := range e.known {
		busy[key.Kind] = true
	}
	for kind, f := range e.flows {
		if f.rule != nil || busy[kind] {
			continue
		}
		if c := f.virtual; c == nil || c.failure == nil && !slices.ContainsFunc(slices.Collect(c.objects), plan.isMirror) {
			e.setFlow(kind, nil)
		}
	}
}
