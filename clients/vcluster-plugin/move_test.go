package main

import (
	"fmt"
	"testing"

	"github.com/vtranslate/vtranslate/clients/go/vtranslatev1"
)

func TestAMoveGoesOnFromWhereverItStopped(t *testing.T) {
	plain, a, b := &spelling{}, &spelling{Isolate: []string{"a"}}, &spelling{Isolate: []string{"b"}}
	at := func(phase phase, selectors *spelling, labels ...*spelling) state {
		return state{phase: phase, move: &vtranslatev1.LabelMove{Selectors: selectors, Labels: labels}}
	}
	for what, test := range map[string]struct {
		from    state
		to      *spelling
		lasting []*spelling
		want    []string
	}{
		"nothing to isolate": {at("", nil), plain, nil, []string{"Settled [] []"}},
		"at rest":            {at(settled, a), a, nil, []string{"Settled [a] []"}},
		"a first start":      {at("", nil), a, nil, []string{"Labelling [] [[a]]", "Selecting [a] [[]]", "Cleaning [a] []"}},
		"a restart":          {at(selecting, a, plain), a, nil, []string{"Selecting [a] [[]]", "Cleaning [a] []"}},
		"other rules":        {at(selecting, a, plain), b, nil, []string{"Labelling [a] [[] [b]]", "Selecting [b] [[] [a]]", "Cleaning [b] []"}},
		"plain keys stay":    {at(settled, a, plain), a, []*spelling{plain}, []string{"Settled [a] [[]]"}},
	} {
		var got []string
		for _, step := range stepsTo(test.to, test.from, test.lasting) {
			var labels [][]string
			for _, spelling := range step.move.GetLabels() {
				labels = append(labels, spelling.GetIsolate())
			}
			got = append(got, fmt.Sprintf("%s %v %v", step.phase, step.move.GetSelectors().GetIsolate(), labels))
		}
		expect(t, what, got, test.want)
	}
}
