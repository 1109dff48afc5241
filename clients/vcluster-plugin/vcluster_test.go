package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"
)

func TestSyncedNamespacesAreRefused(t *testing.T) {
	document, err := json.Marshal(map[string][]byte{"config": []byte(`{"sync": {"toHost": {"namespaces": {"enabled": true}}}}`)})
	check(t, err)
	_, err = parseVcluster(string(document))
	expectError(t, err, "turn sync.toHost.namespaces off")
}

func TestASecondPluginIsNoticed(t *testing.T) {
	plugins := t.TempDir()
	for i, folder := range []string{"vtranslate", "other"} {
		check(t, os.Mkdir(filepath.Join(plugins, folder), 0o700))
		expect(t, "it is alone", isAlone(filepath.Join(plugins, "vtranslate")), i == 0)
	}
}
