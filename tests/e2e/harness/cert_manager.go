package harness

import (
	"os"
	"path/filepath"
	"testing"
)

const certManagerModule = "tests/e2e/cert-manager"

// StartCertManager installs cert-manager's definitions, and runs its controllers until the test ends.
func (c *Cluster) StartCertManager(t testing.TB) {
	t.Helper()
	for _, resource := range []string{"certificates", "certificaterequests", "issuers", "clusterissuers"} {
		c.Apply(t, "", ModuleFile(t, "github.com/cert-manager/cert-manager", "deploy/crds/cert-manager.io_"+resource+".yaml"))
	}
	Start(t, Build(t, certManagerModule), c.Kubeconfig)
}

// ModuleFile reads a file of a module that cert-manager's is built with.
func ModuleFile(t testing.TB, module, path string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(ModuleDir(t, certManagerModule, module), path))
	Check(t, err)
	return string(text)
}
