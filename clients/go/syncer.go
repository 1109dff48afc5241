package vtranslate

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/vtranslate/vtranslate/clients/go/vtranslatev1"
)

// Syncer brings both sides of an object into agreement. It holds no state: call [Syncer.Sync] whenever
// either side changes, and again after an error.
type Syncer struct {
	Client   *Client
	Clusters Clusters
	// VirtualCache and HostCache spare the API servers most reads, and may be nil. That an object is missing
	// is always confirmed, and so is whatever leads to a deletion.
	VirtualCache, HostCache Getter
	// RenewsTokens promises to sync each object again within its [Outcome.AgainAfter]. A pod's tokens then last only as
	// long as it asked, and otherwise ten years.
	RenewsTokens bool
	// BeforeWrites, if set, sees each direction of an answer that has writes. An error keeps all from being carried out.
	BeforeWrites func(ctx context.Context, step Step) error
}

// Step is the writes to one side, and what they were given for.
type Step struct {
	// Virtual and Host are the two sides; one may be nil.
	Virtual, Host *unstructured.Unstructured
	Direction     vtranslatev1.Direction
	Result        *Result
}

// Outcome is what [Syncer.Sync] learned, also when it failed.
type Outcome struct {
	// Virtual is the virtual object as it was last seen, or nil.
	Virtual *unstructured.Unstructured
	// Findings are those of all answers, each once.
	Findings []*vtranslatev1.Finding
	// References are the objects that this one uses, by their virtual names. Keep them in sync too.
	References []*vtranslatev1.Reference
	// Mirrors are the read-only virtual copies that this object calls for. Keep them in sync with [Syncer.SyncUnused].
	Mirrors []*ObjectRef
	// LookUps are the other objects whose changes call for another sync.
	LookUps []*LookUp
	// AgainAfter is when to sync again although nothing has changed. Zero means never.
	AgainAfter time.Duration
}

// Sync asks about a virtual object and carries out the writes, until both sides agree. Either may be gone.
// What must come first is synced first: a pod's Secrets, its Node, the budgets over it.
func (s *Syncer) Sync(ctx context.Context, virtual *ObjectRef) (Outcome, error) {
	return s.sync(ctx, &Exchange{Subject: virtual})
}

// SyncUnused is [Syncer.Sync] for an object that no other uses. A mirror, or an object of a kind that is on demand,
// then gets no new copy on the host.
func (s *Syncer) SyncUnused(ctx context.Context, virtual *ObjectRef) (Outcome, error) {
	return s.sync(ctx, &Exchange{Subject: virtual, Unused: true})
}

func (s *Syncer) sync(ctx context.Context, exchange *Exchange) (Outcome, error) {
	err := s.run(ctx, exchange, nil)
	// A pod's token Secret is synced with that pod.
	if host := exchange.Sides[Host]; err == nil && host != nil && host.tokensOf() != "" {
		err = s.run(ctx, &Exchange{Subject: host.Owner()}, nil)
	}
	object, decodeErr := exchange.Sides[Virtual].Unstructured()
	outcome := Outcome{
		Virtual:    object,
		Findings:   exchange.Findings,
		LookUps:    exchange.Answer.GetLookUps(),
		AgainAfter: time.Duration(exchange.Answer.GetAgainAfterSeconds()) * time.Second,
	}
	for _, used := range exchange.Uses() {
		if used, err := s.Clusters.Virtual.withVersion(used); err == nil {
			outcome.References = append(outcome.References, &vtranslatev1.Reference{VirtualObject: used})
		}
	}
	for _, mirror := range exchange.Answer.GetMirrors() {
		if mirror, err := s.Clusters.Virtual.withVersion(mirror); err == nil {
			outcome.Mirrors = append(outcome.Mirrors, mirror)
		}
	}
	return outcome, cmp.Or(err, decodeErr)
}

// run syncs an object that others may be waiting for.
func (s *Syncer) run(ctx context.Context, x *Exchange, waiting []*ObjectRef) error {
	x.Client, x.Servers, x.Renews = s.Client, s.Clusters.Servers(), s.RenewsTokens
	x.Find = func(ctx context.Context, question *LookUp) (*LookUp, error) {
		return s.find(ctx, question, len(waiting) > 0)
	}
	x.First = func(ctx context.Context, prerequisite *vtranslatev1.Prerequisite) error {
		first, err := s.Clusters.Virtual.withVersion(prerequisite.GetObject())
		chain := append(slices.Clone(waiting), x.Subject)
		// Two claims may clone each other.
		if meta.IsNoMatchError(err) || slices.ContainsFunc(chain, func(other *ObjectRef) bool { return sameName(other, first) }) {
			return nil
		}
		if err == nil {
			err = s.run(ctx, &Exchange{Subject: first}, chain)
		}
		return err
	}
	if s.BeforeWrites != nil {
		x.WithObjects = true
		x.BeforeWrites = func(ctx context.Context, answer *Answer) error { return s.showSteps(ctx, x.Sides, answer) }
	}
	// A cache could still show a budget that has just been lowered.
	if len(waiting) == 0 {
		if err := s.readCaches(ctx, x); err != nil {
			return err
		}
	}
	return x.Run(ctx)
}

// readCaches takes the caches' word only when they have both sides: a cache cannot tell gone from not yet seen.
func (s *Syncer) readCaches(ctx context.Context, x *Exchange) error {
	virtual := fromCache(ctx, s.VirtualCache, Virtual, x.Subject)
	if virtual == nil || s.HostCache == nil {
		return nil
	}
	if err := x.locate(ctx); err != nil || x.HostName == nil {
		return err
	}
	if host := fromCache(ctx, s.HostCache, Host, x.HostName); host != nil {
		x.Sides = Sides{Virtual: virtual, Host: host}
	}
	return nil
}

// fromCache returns nil for whatever the cache cannot answer losslessly, which leaves it to the API server.
func fromCache(ctx context.Context, cache Getter, side Side, ref *ObjectRef) *Document {
	if cache == nil {
		return nil
	}
	found, err := cache.Get(ctx, ref)
	if err != nil || len(found) != 1 {
		return nil
	}
	object, _ := found[0].(*unstructured.Unstructured)
	document, _ := encoder{}.document(side, object)
	return document
}

// find asks the API server about what a cache lacks: it may not yet have seen the Namespace that a pod was just created in.
func (s *Syncer) find(ctx context.Context, question *LookUp, isAwaited bool) (*LookUp, error) {
	cache := map[Side]Getter{Virtual: s.VirtualCache, Host: s.HostCache}[question.GetSide()]
	// A cache of the host is one of the tenant's copies.
	if cache != nil && !question.GetHostsOwn() && (!isAwaited || !question.GetFresh()) {
		found, err := s.Client.findIn(ctx, cache, question)
		if err != nil || len(found.GetFound()) > 0 || question.GetObjects().GetName() == "" {
			return found, err
		}
	}
	return s.Clusters.Servers().Find(ctx, question)
}

func (c *Client) findIn(ctx context.Context, getter Getter, question *LookUp) (*LookUp, error) {
	objects, err := getter.Get(ctx, question.GetObjects())
	if err != nil {
		return nil, err
	}
	found, err := c.encoder.documents(question.GetSide(), objects...)
	return Find(question, found), err
}

func (s *Syncer) showSteps(ctx context.Context, sides Sides, answer *Answer) error {
	virtual, virtualErr := sides[Virtual].Unstructured()
	host, hostErr := sides[Host].Unstructured()
	if err := errors.Join(virtualErr, hostErr); err != nil {
		return err
	}
	for _, step := range []Step{
		{virtual, host, ToHost, resultFor(answer, Host, answer.GetHostName(), answer.GetHostObject())},
		{virtual, host, ToVirtual, resultFor(answer, Virtual, answer.GetVirtualName(), answer.GetVirtualObject())},
	} {
		if len(step.Result.GetWrites()) > 0 {
			if err := s.BeforeWrites(ctx, step); err != nil {
				return err
			}
		}
	}
	return nil
}

// resultFor is the part of an answer that concerns one side.
func resultFor(answer *Answer, side Side, name *ObjectRef, object *vtranslatev1.Object) *Result {
	part := &vtranslatev1.TranslateObjectResponse{
		Object: object, Action: vtranslatev1.Action_ACTION_UPDATE, Findings: answer.GetFindings(), Revision: answer.GetRevision(),
	}
	for _, write := range answer.GetWrites() {
		if write.GetSide() != side {
			continue
		}
		part.Writes = append(part.Writes, write)
		switch {
		case !sameName(write.GetTarget(), name):
		case isDelete(write):
			part.Action = vtranslatev1.Action_ACTION_DELETE
		case write.GetVerb() == vtranslatev1.Verb_VERB_CREATE && write.GetSubresource() == "":
			part.Action = vtranslatev1.Action_ACTION_CREATE
		}
	}
	return &Result{part}
}
