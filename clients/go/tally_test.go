package vtranslate

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/vtranslate/vtranslate/clients/go/vtranslatev1"
)

func TestShapes(t *testing.T) {
	const object = `{"a": {"b": 1, "c\"": [{"d": "}", "e": null}, {"e": 2}]}, "f": "x", "g": null}`
	for _, test := range []struct{ paths, kept, rest string }{
		{`a.b`, `{"a":{"b":1}}`, `{"a":{"c\"":[{"d": "}", "e": null}, {"e": 2}]},"f":"x","g":null}`},
		{`a.c".d f`, `{"a":{"c\"":[{"d":"}"},{}]},"f":"x"}`, `{"a":{"b":1,"c\"":[{"e":null},{"e":2}]},"g":null}`},
		{`a.@keys`, `{"a":{"b":"","c\"":""}}`, ""},
		{`a.@exists f.@exists g.@exists h.@exists`, `{"a":"yes","f":"yes","g":null}`, ""},
	} {
		fields := shapeOf(strings.Fields(test.paths)...)
		if kept, rest := fields.keep(object), fields.drop(object); kept != test.kept || test.rest != "" && rest != test.rest {
			t.Errorf("%s keeps %s and leaves %s", test.paths, kept, rest)
		}
	}
}

func TestATallyAgreesWithAFreshLookUp(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for summary, fields := range map[vtranslatev1.Summary][]string{
		vtranslatev1.Summary_SUMMARY_UNSPECIFIED: {"metadata.name", "phase"},
		vtranslatev1.Summary_SUMMARY_DISTINCT:    {"phase"},
		vtranslatev1.Summary_SUMMARY_COUNTED:     {"phase"},
	} {
		question := &LookUp{Summary: summary, Objects: &ObjectRef{LabelSelector: "example.com/app=0", Fields: fields}}
		tally, objects, changes := NewTally(question), make([]*Document, 6), 0
		for step := range 500 {
			i, before := random.IntN(len(objects)), tally.Result()
			if objects[i] = nil; random.IntN(4) > 0 {
				objects[i] = parseDocument(fmt.Sprintf(`{"metadata": {"name": "%d", "labels": {"example.com/app": "%d"}}, "phase": %d, "step": %d}`,
					i, random.IntN(2), random.IntN(2), step))
			}
			changed, fresh := tally.Set(fmt.Sprint(i), objects[i]), Find(question, objects)
			if !SameFinds(tally.Result(), fresh) || changed == SameFinds(before, fresh) {
				t.Fatalf("%v, step %d: changed is %v from %v to %v, but a fresh look-up finds %v", summary, step, changed, before, tally.Result(), fresh)
			}
			if changed {
				changes++
			}
		}
		if changes < 50 {
			t.Errorf("%v: only %d changes", summary, changes)
		}
	}
}
