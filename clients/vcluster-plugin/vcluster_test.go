package main

import (
	"encoding/json"
	"reflect"
	"testing"
)

func TestTolerationsAreReadAsVclusterReadsThem(t *testing.T) {
	for text, want := range map[string]map[string]any{
		"*":              {"operator": "Exists"},
		"k":              {"key": "k"},
		"k=v":            {"key": "k", "value": "v"},
		"k:NoSchedule":   {"key": "k", "effect": "NoSchedule", "operator": "Exists"},
		"k=:NoSchedule":  {"key": "k", "effect": "NoSchedule", "operator": "Equal"},
		"k=v:NoSchedule": {"key": "k", "value": "v", "effect": "NoSchedule", "operator": "Equal"},
	} {
		if got := parseToleration(text); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %v, want %v", text, got, want)
		}
	}
}

func TestSyncedNamespacesAreRefused(t *testing.T) {
	document, err := json.Marshal(map[string][]byte{"config": []byte(`{"sync": {"toHost": {"namespaces": {"enabled": true}}}}`)})
	check(t, err)
	_, err = parseVcluster(string(document))
	expectError(t, err, "turn sync.toHost.namespaces off")
}
