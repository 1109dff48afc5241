package main

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/tidwall/gjson"
	"google.golang.org/grpc/codes"
	grpcstatus "google.golang.org/grpc/status"

	vtranslate "github.com/vtranslate/vtranslate/clients/go"
	"github.com/vtranslate/vtranslate/clients/vcluster-plugin/internal/protocol"
)

// hook sees an object that vcluster has read or is about to write. An error fails that call.
type hook func(ctx context.Context, kind *kind, json string) (*protocol.HookReply, error)

// hookKey has a verb and a side, such as CreatePhysical.
type hookKey struct {
	*kind
	event string
}

// hooks cost vcluster a call each, so there are no others than these. Without any, an observer cannot hold up a write.
func (p *plugin) hooks() map[hookKey]hook {
	hooks := map[hookKey]hook{}
	if p.mode == onlyObserving {
		return hooks
	}
	for _, kind := range p.vcluster.synced {
		hooks[hookKey{kind, "GetPhysical"}] = p.read
		hooks[hookKey{kind, "CreatePhysical"}] = p.changing(p.create)
		hooks[hookKey{kind, "UpdatePhysical"}] = p.changing(p.update)
	}
	if slices.Contains(p.vcluster.synced, pods) && p.host.mayResize() {
		hooks[hookKey{pods, "UpdateVirtual"}] = p.changing(p.keepOwnKeys)
	}
	for _, kind := range adopted {
		hooks[hookKey{kind, "CreateVirtual"}] = p.changing(p.operators.checkAdoption)
	}
	return hooks
}

func (p *plugin) changing(change func(context.Context, *object) (changes, error)) hook {
	return func(ctx context.Context, kind *kind, json string) (*protocol.HookReply, error) {
		sent := kind.parse(json)
		changes, err := change(ctx, sent)
		if err != nil {
			// Tenants read this in an Event. Of the service's own status, gRPC would pass on only the bare cause.
			return nil, grpcstatus.Error(codes.Aborted, err.Error())
		}
		return reply(sent, changes, p.vcluster.hasOtherPlugins), nil
	}
}

// reading is a read hook's reply, with all that it depends on.
type reading struct {
	held     *object
	withheld map[string]string
	reply    *protocol.HookReply
}

// read shows vcluster the copy that it expects. It would take any difference for an edit on the host.
func (p *plugin) read(_ context.Context, kind *kind, json string) (*protocol.HookReply, error) {
	// Two reads in three are of a version that has been read before.
	found, _ := p.memory.readings.Get(json)
	last, isKnown := found.(reading)
	if !isKnown || !maps.Equal(last.withheld, p.memory.withheldFrom(last.held.name)) {
		held := kind.parse(json)
		withheld := p.memory.withheldFrom(held.name)
		last = reading{held, withheld, reply(held, held.undo(withheld), p.vcluster.hasOtherPlugins)}
		p.memory.readings.Add(json, last)
	}
	p.memory.noteRead(last.held)
	return last.reply, nil
}

// shown is a copy as [plugin.read] leaves it.
func (p *plugin) shown(held *object) *object {
	return held.with(held.undo(p.memory.withheldFrom(held.name)))
}

func (p *plugin) create(ctx context.Context, proposed *object) (changes, error) {
	if proposed.original().name == "" {
		return nil, nil
	}
	answer, readAt, err := p.amendWrite(ctx, proposed, nil)
	if isAway(err) && p.mayCreateUnasked(ctx, proposed.kind) {
		slog.Warn("The service is away, so a copy passes without the rules", "object", proposed.original(), "error", err)
		p.follower.missed.Store(true)
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	if err := p.budgets.raise(ctx, answer.GetFirst(), proposed.original(), readAt); err != nil && (!p.failsOpen() || !isAway(err)) {
		return nil, err
	}
	return proposed.edit(editsOf(answer)), nil
}

func (p *plugin) update(ctx context.Context, proposed *object) (changes, error) {
	if proposed.original().name == "" {
		return nil, nil
	}
	current, err := p.currentOf(ctx, proposed)
	if err != nil {
		return nil, fmt.Errorf("reading the host's %s: %w", proposed.name, err)
	}
	// The host refuses a write to an older version.
	if current.version != proposed.version {
		return nil, nil
	}
	// vcluster also writes to what its last write has returned, which no hook has seen.
	wanted := p.shown(proposed)
	intended := p.shown(current).towards(wanted)
	if len(intended) == 0 {
		return proposed.towards(current), nil
	}
	answer, _, err := p.amendWrite(ctx, wanted, current)
	if isAway(err) && p.mayUpdateUnasked(ctx, current, intended) {
		slog.Warn("The service is away, so an update passes without the rules", "object", proposed.original(), "error", err)
		p.follower.missed.Store(true)
		delete(intended, tolerationsPart)
		return proposed.towards(current.withButForRecord(intended)), nil
	}
	if err != nil {
		return nil, err
	}
	return proposed.towards(wanted.with(wanted.edit(editsOf(answer)))), nil
}

// currentOf seldom has to ask the host, since vcluster reads a copy just before it writes to it.
func (p *plugin) currentOf(ctx context.Context, proposed *object) (*object, error) {
	if recent := p.memory.lastRead(proposed.name); recent != nil && recent.version == proposed.version {
		return recent, nil
	}
	return p.host.get(ctx, proposed.name)
}

// amendWrite does all that comes before one of vcluster's writes. It also tells when the virtual object had been read.
func (p *plugin) amendWrite(ctx context.Context, proposed, current *object) (_ *vtranslate.Amendment, _ time.Time, err error) {
	p.memory.noteWrite(proposed.name)
	defer func() {
		if err != nil && !isAway(err) {
			p.memory.endWrite(proposed.name)
		}
	}()
	state, err := p.status.load(ctx)
	if err != nil {
		return nil, time.Time{}, err
	}
	virtual, err := p.virtual.originalOf(ctx, proposed)
	readAt := time.Now()
	if err != nil {
		return nil, readAt, err
	}
	answer, err := p.amender.ask(ctx, proposed, virtual, current, state.move)
	if err != nil {
		return nil, readAt, err
	}
	p.tell(virtual, answer, nil)
	return answer, readAt, p.carryOut(ctx, answer, proposed.name, virtual)
}

// carryOut sees to the parts of an answer that are not for the host.
func (p *plugin) carryOut(ctx context.Context, answer *vtranslate.Amendment, host name, virtual *object) error {
	// A replica that does not lead creates Services too, and would keep their annotations past the tenant's edits.
	if virtual == nil {
		return nil
	}
	// One that is no longer excluded must still be shown if the write that brings it to the host fails.
	withheld := map[string]string{}
	for key, value := range p.memory.withheldFrom(host) {
		if value != "" && virtual.annotations.Get(key) == value {
			withheld[key] = value
		}
	}
	maps.Copy(withheld, answer.GetWithheld())
	p.memory.withhold(host, withheld)
	return p.virtual.patch(ctx, virtual, answer.GetVirtualPatch().GetJson())
}

func editsOf(answer *vtranslate.Amendment) gjson.Result {
	return gjson.ParseBytes(answer.GetEdits().GetJson())
}
