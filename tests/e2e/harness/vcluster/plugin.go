package vcluster

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/vtranslate/vtranslate/tests/e2e/harness"
)

const (
	// SyncBudgets are the values with which stock vcluster copies budgets, as it does with the plugin.
	SyncBudgets = "sync: {toHost: {podDisruptionBudgets: {enabled: true}}}"
	tokenName   = "token"
)

// BuildPlugin returns the path of the plugin's binary.
func BuildPlugin(t testing.TB) string {
	t.Helper()
	return harness.Build(t, "clients/vcluster-plugin")
}

// WithPlugin is what `vtranslate plugin values` prints for a service's present rules, given these flags. Only the
// token's path differs, since there is no volume.
func (v *VCluster) WithPlugin(t testing.TB, plugin string, service *harness.Service, flags ...string) Release {
	t.Helper()
	arguments := []string{"plugin", "values", "--tenant", v.options.Tenant.String(), "--rules", service.RulesFile(), "--image", "registry.example/plugin"}
	return Release{Plugin: plugin, Values: []string{
		string(harness.Output(t, harness.Binary(), slices.Concat(arguments, flags)...)),
		fmt.Sprintf("plugins: {vtranslate: {config: {tokenFile: %q}}}", filepath.Join(v.dir, tokenName)),
	}}
}

// installPlugin stands in for the plugin's init container, and for the volume with its token.
func (v *VCluster) installPlugin(t testing.TB, binary, folder string) {
	t.Helper()
	harness.Check(t, os.Mkdir(filepath.Join(folder, "vtranslate"), 0o700))
	harness.Check(t, os.Symlink(binary, filepath.Join(folder, "vtranslate", "plugin")))
	v.write(t, tokenName, v.options.Host.Token(t, v.options.Tenant.Namespace, v.account(), "vtranslate"))
}

// PluginPIDs are the ids of the processes that vcluster has started, which are its plugins.
func (v *VCluster) PluginPIDs() (pids []int) {
	parent := fmt.Sprintf("\nPPid:\t%d\n", v.PID())
	all, _ := filepath.Glob("/proc/[0-9]*")
	for _, dir := range all {
		status, _ := os.ReadFile(filepath.Join(dir, "status"))
		if pid, err := strconv.Atoi(filepath.Base(dir)); err == nil && strings.Contains(string(status), parent) {
			pids = append(pids, pid)
		}
	}
	return pids
}
