package vcluster

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/vtranslate/vtranslate/tests/e2e/harness"
)

// followManual runs the shell block under a heading of the plugin's manual against the host, and then a command.
func (w *world) followManual(t *testing.T, heading, then string) (output string) {
	t.Helper()
	manual, err := os.ReadFile(harness.Path("docs/vcluster-plugin.md"))
	harness.Check(t, err)
	_, section, _ := strings.Cut(string(manual), heading+"\n")
	_, block, found := strings.Cut(section, "```sh\n")
	harness.Expect(t, "the manual has a block under "+heading, found, true)
	block, _, _ = strings.Cut(block, "```")
	dir := t.TempDir()
	harness.Check(t, os.Symlink(harness.Binary(), filepath.Join(dir, "vtranslate")))
	return string(harness.Output(t, "env", "-C", dir, "PATH="+dir+":"+os.Getenv("PATH"), "KUBECONFIG="+w.host.Kubeconfig, "sh", "-ec", block+then))
}

// startByTheManual is start with the manual's lines. Helm holds them to the schema of vcluster's chart.
func (w *world) startByTheManual(t *testing.T, more settings) {
	t.Helper()
	authority, err := os.ReadFile(w.tapAuthority)
	harness.Check(t, err)
	w.host.CreateNamespace(t, "vtranslate")
	w.host.Apply(t, "vtranslate", fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: vtranslate-ca}, data: {ca.crt: %q}}", authority))

	release := w.withPlugin(t, more)
	release.Values[0] = w.followManual(t, "## Set it up", "cat vtranslate.yaml")
	release.Values = append(release.Values, settings{"plugins.vtranslate.config.address": w.tapAddress}.file(t))
	w.vcluster.Start(t, release)
}
