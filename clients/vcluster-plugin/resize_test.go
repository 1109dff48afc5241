package main

import (
	"maps"
	"testing"
)

func TestOnlyKeysThatTheRulesChangeAreRestored(t *testing.T) {
	labelled := func(labels string) *object { return pods.parse(`{"metadata": {"labels": {` + labels + `}}}`) }
	held, shown := labelled(`"renamed": "web", "tier": "a"`), labelled(`"name": "web", "tier": "a"`)
	for _, test := range []struct {
		proposed, stored string
		want             changes
	}{
		{proposed: `"renamed": "web"`, stored: `"name": "new", "tier": "a"`, want: changes{labelsPart: `{"name":"new"}`}},
		{proposed: `"tier": "a"`, stored: `"tier": "a"`},
		{proposed: `"name": "new"`, stored: `"name": "web"`},
	} {
		if got := restoredKeys(labelled(test.proposed), held, shown, labelled(test.stored)); !maps.Equal(got, test.want) {
			t.Errorf("%+v: got %v", test, got)
		}
	}
}
