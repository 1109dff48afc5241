package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	vtranslate "github.com/vtranslate/vtranslate/clients/go"
	"github.com/vtranslate/vtranslate/clients/go/vtranslatev1"
)

const (
	renewalPeriod = time.Hour
	// mostConflicts is how often a copy may change under a renewal, as a starting pod does.
	mostConflicts = 10
)

// renewAll amends every copy anew. It fails if a move could not safely go on, or if another try could do better.
func (p *plugin) renewAll(ctx context.Context, move *vtranslatev1.LabelMove) (wrote bool, err error) {
	// A hook that began earlier may have had the last step's keys.
	if err := p.memory.awaitWrites(ctx); err != nil {
		return false, err
	}
	gone := p.memory.withholding()
	var failures []error
	for _, kind := range p.vcluster.synced {
		err := p.host.eachCopy(ctx, kind, p.vcluster.tenant, func(held *object) {
			delete(gone, held.name)
			if len(failures) > 0 && isAway(failures[len(failures)-1]) {
				return
			}
			changed, err := p.renew(ctx, held, move)
			wrote = wrote || changed
			if isFinal := vtranslate.IsRefusal(err) || vtranslate.IsRejection(err); err != nil && (kind == pods || kind.selects || !isFinal) {
				failures = append(failures, fmt.Errorf("%s: %w", held.original(), err))
			}
		})
		if err != nil {
			return wrote, err
		}
	}
	for host := range gone {
		p.memory.withhold(host, nil)
	}
	if len(failures) > 0 {
		return wrote, fmt.Errorf("copies that do not follow the rules: %d; the first is of %w", len(failures), failures[0])
	}
	return wrote, nil
}

// renew patches a copy if the rules would now make something else of what vcluster wrote.
func (p *plugin) renew(ctx context.Context, held *object, move *vtranslatev1.LabelMove) (wrote bool, err error) {
	wrote, err = p.renewVersion(ctx, held, move)
	for tries := 0; apierrors.IsConflict(err) && tries < mostConflicts; tries++ {
		if held, err = p.host.get(ctx, held.name); err == nil {
			wrote, err = p.renewVersion(ctx, held, move)
		}
	}
	// vcluster deletes a copy without an original.
	if apierrors.IsNotFound(err) || errors.Is(err, errOriginalGone) {
		return false, nil
	}
	return wrote, err
}

func (p *plugin) renewVersion(ctx context.Context, held *object, move *vtranslatev1.LabelMove) (bool, error) {
	virtual, err := p.virtual.originalOf(ctx, held)
	if err != nil {
		return false, err
	}
	answer, err := p.amender.ask(ctx, p.shown(held), virtual, held, move)
	if err == nil {
		err = p.carryOut(ctx, answer, held.name, virtual)
	}
	patch := answer.GetHostPatch().GetJson()
	if err == nil {
		err = p.host.patch(ctx, held, patch)
	}
	// Findings about a copy that stays as it is were told when it was written.
	if len(patch) > 0 && err == nil || vtranslate.IsRefusal(err) || vtranslate.IsRejection(err) {
		p.tell(virtual, answer, err)
	}
	return len(patch) > 0, err
}
