package main

import (
	"context"
	"errors"
	"strings"

	"github.com/tidwall/gjson"

	vtranslate "github.com/vtranslate/vtranslate/clients/go"
	"github.com/vtranslate/vtranslate/clients/go/vtranslatev1"
)

// renamedKeys counts those in a copy's selectors. vcluster renames a few itself.
func (o *object) renamedKeys() int {
	return strings.Count(gjson.Get(o.json, "spec").Raw, renamedKeyPrefix)
}

// anySelector reports whether a test holds for a copy that selects pods.
func (p *plugin) anySelector(ctx context.Context, test func(held *object) (bool, error)) (found bool, err error) {
	for _, kind := range p.vcluster.synced {
		if !kind.selects {
			continue
		}
		listErr := p.host.eachCopy(ctx, kind, p.vcluster.tenant, func(held *object) {
			if !found && err == nil {
				found, err = test(held)
			}
		})
		if err = errors.Join(err, listErr); found || err != nil {
			break
		}
	}
	return found, err
}

// hasIsolatedSelectors means that vcluster alone would switch a selector to a key that pods may lack.
func (p *plugin) hasIsolatedSelectors(ctx context.Context) (bool, error) {
	return p.anySelector(ctx, func(held *object) (bool, error) { return held.renamedKeys() > p.shown(held).renamedKeys(), nil })
}

// hasResetSelectors means that a selector has vcluster's key, though the move says otherwise.
func (p *plugin) hasResetSelectors(ctx context.Context, move *vtranslatev1.LabelMove) (bool, error) {
	if len(move.GetSelectors().GetIsolate()) == 0 {
		return false, nil
	}
	return p.anySelector(ctx, func(held *object) (bool, error) {
		shown := p.shown(held)
		if held.renamedKeys() > shown.renamedKeys() {
			return false, nil
		}
		virtual, err := p.virtual.originalOf(ctx, held)
		var answer *vtranslate.Amendment
		if err == nil {
			answer, err = p.amender.ask(ctx, shown, virtual, held, move)
		}
		if vtranslate.IsRefusal(err) || errors.Is(err, errOriginalGone) {
			return false, nil
		}
		return shown.with(shown.edit(editsOf(answer))).renamedKeys() > held.renamedKeys(), err
	})
}
