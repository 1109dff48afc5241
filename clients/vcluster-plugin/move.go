package main

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/vtranslate/vtranslate/clients/go/vtranslatev1"
)

// stepPause lets the host's controllers see one step of a move before the next: they watch pods and selectors apart.
const stepPause = 5 * time.Second

type spelling = vtranslatev1.LabelSpelling

// step is one pass over all copies.
type step struct {
	phase phase
	move  *vtranslatev1.LabelMove
}

// followRules renews every copy, in as many steps as its label keys need. It goes on wherever the last leader stopped.
func (p *plugin) followRules(ctx context.Context, tenant *vtranslatev1.GetTenantResponse) error {
	before, err := p.startOfMove(ctx)
	if err != nil {
		return err
	}
	wanted, podsOnly, summary := spellingOf(tenant.GetRules()), arePodsOnly(tenant.GetRules()), ""
	if p.mode == leaving {
		wanted, summary = &spelling{}, "The plugin is still active. Restart vcluster, and it only observes"
	}
	steps := stepsTo(wanted, before, p.vcluster.lastingSpellings())
	for i, step := range steps {
		if err := p.status.change(ctx, func(s *state) { s.phase, s.move, s.podsOnly = step.phase, step.move, s.podsOnly && podsOnly }); err != nil {
			return err
		}
		if step.phase != settled {
			slog.Info("Moving the label keys", "phase", step.phase)
		}
		wrote, err := p.renewAll(ctx, step.move)
		if err != nil {
			return errors.Join(err, p.status.change(ctx, func(s *state) { s.summary = err.Error() }))
		}
		if wrote && i < len(steps)-1 {
			sleep(ctx, stepPause)
		}
	}
	digest := tenant.GetRevision().GetDigest()
	if err := p.status.change(ctx, func(s *state) { s.phase, s.digest, s.podsOnly, s.summary = settled, digest, podsOnly, summary }); err != nil {
		return err
	}
	slog.Info("The copies follow the rules", "digest", digest)
	return nil
}

// startOfMove doubts what an earlier leader has stored, since vcluster may have run without the plugin in between.
func (p *plugin) startOfMove(ctx context.Context) (state, error) {
	stored, err := p.status.load(ctx)
	if err != nil || p.status.isOurs() {
		return stored, err
	}
	isReset, err := p.hasResetSelectors(ctx, stored.move)
	if isReset {
		// A selector that is still isolated goes back only once all pods have vcluster's keys again.
		stored.phase, stored.move = selecting, &vtranslatev1.LabelMove{Labels: including(stored.move.GetLabels(), stored.move.GetSelectors())}
	}
	return stored, err
}

// stepsTo are those of the API's LabelMove. Labels keep the lasting spellings for good.
func stepsTo(wanted *spelling, from state, lasting []*spelling) []step {
	labels, selectors := from.move.GetLabels(), orVclusters(from.move.GetSelectors())
	end := &vtranslatev1.LabelMove{Labels: lasting, Selectors: wanted}
	switch {
	case !proto.Equal(selectors, wanted):
		return []step{
			{labelling, &vtranslatev1.LabelMove{Labels: including(labels, wanted), Selectors: selectors}},
			{selecting, &vtranslatev1.LabelMove{Labels: including(labels, selectors), Selectors: wanted}},
			{cleaning, end},
		}
	case from.phase == settled || from.phase == observing || from.phase == "":
		return []step{{settled, end}}
	default:
		return []step{{selecting, from.move}, {cleaning, end}}
	}
}

func including(all []*spelling, one *spelling) []*spelling {
	if slices.ContainsFunc(all, func(other *spelling) bool { return proto.Equal(other, one) }) {
		return all
	}
	return append(slices.Clip(all), one)
}

func orVclusters(given *spelling) *spelling {
	if len(given.GetIsolate()) == 0 {
		return &spelling{}
	}
	return given
}

func spellingOf(rules *structpb.Struct) *spelling {
	settings := rules.AsMap()
	isolate, _, _ := unstructured.NestedStringSlice(settings, "labels", "isolate")
	fromHost, _, _ := unstructured.NestedStringSlice(settings, "labels", "fromHost")
	return orVclusters(&spelling{Isolate: isolate, FromHost: fromHost})
}
