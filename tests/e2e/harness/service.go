package harness

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"k8s.io/client-go/kubernetes/scheme"

	vtranslate "github.com/vtranslate/vtranslate/clients/go"
)

// Service is `vtranslate serve`. After [Process.Restart] it has the same address.
type Service struct {
	*Process
	// Address is host:port.
	Address    string
	rulesFile  string
	generation int64
	command    []string
}

// Binary is what VTRANSLATE_BIN names, or else the debug build.
func Binary() string {
	return cmp.Or(os.Getenv("VTRANSLATE_BIN"), Path("target/debug/vtranslate"))
}

// StartService runs the [Binary], and waits until it answers.
// The rules are a rules file without its version and generation.
func StartService(t testing.TB, rules string, flags ...string) *Service {
	t.Helper()
	return startService(t, Binary(), rules, flags)
}

// StartReleasedService is [StartService] for the last release.
func StartReleasedService(t testing.TB, rules string) *Service {
	t.Helper()
	script := exec.Command(Path("scripts/released-binary"))
	script.Stderr = os.Stderr
	binary, err := script.Output()
	Check(t, err)
	return startService(t, strings.TrimSpace(string(binary)), rules, nil)
}

func startService(t testing.TB, binary, rules string, flags []string) *Service {
	t.Helper()
	service := &Service{Address: "127.0.0.1:" + FreePorts(t, 1)[0], rulesFile: filepath.Join(t.TempDir(), "rules.yaml")}
	service.writeRules(t, rules)
	service.command = []string{binary, "serve", "--listen", service.Address, "--metrics-listen", "127.0.0.1:0", "--rules", service.rulesFile}
	service.Process = Start(t, slices.Concat(service.command, flags)...)
	service.awaitRules(t)
	return service
}

// SetFlags restarts the service with these flags in the place of the last.
func (s *Service) SetFlags(t testing.TB, flags ...string) {
	t.Helper()
	s.arguments = slices.Concat(s.command, flags)
	s.Restart(t)
	s.awaitRules(t)
}

// RollBack restarts the service with the generation before, as `helm rollback` does.
func (s *Service) RollBack(t testing.TB, rules string) {
	t.Helper()
	s.Kill()
	s.generation -= 2
	s.writeRules(t, rules)
	s.Restart(t)
	s.awaitRules(t)
}

// SetRules replaces the rules file, with a higher generation, and waits until the service has reloaded it.
func (s *Service) SetRules(t testing.TB, rules string) {
	t.Helper()
	s.writeRules(t, rules)
	s.awaitRules(t)
}

// RulesFile is the path of the rules that the service now has.
func (s *Service) RulesFile() string {
	return s.rulesFile
}

// HostRoles are what `vtranslate rules rbac` prints for a tenant under some rules.
func (s *Service) HostRoles(t testing.TB, tenant vtranslate.Tenant, rules string) string {
	t.Helper()
	file := filepath.Join(t.TempDir(), "rules.yaml")
	Check(t, os.WriteFile(file, []byte("version: 1\n"+rules), 0o600))
	command := exec.Command(s.command[0], "rules", "rbac", "--tenant", tenant.String(), "--rules", file)
	command.Stderr = os.Stderr
	roles, err := command.Output()
	Check(t, err)
	return string(roles)
}

// Client connects with a configuration that needs only its Tenant. It takes client-go's typed objects.
func (s *Service) Client(t testing.TB, config vtranslate.Config) *vtranslate.Client {
	t.Helper()
	config.Address, config.Scheme, config.Timeout = s.Address, scheme.Scheme, Patience
	client, err := vtranslate.New(config)
	Check(t, err)
	t.Cleanup(func() { _ = client.Close() })
	return client
}

func (s *Service) writeRules(t testing.TB, rules string) {
	t.Helper()
	s.generation++
	Check(t, os.WriteFile(s.rulesFile+".new", fmt.Appendf(nil, "version: 1\ngeneration: %d\n%s\n", s.generation, rules), 0o600))
	Check(t, os.Rename(s.rulesFile+".new", s.rulesFile))
}

func (s *Service) awaitRules(t testing.TB) {
	t.Helper()
	client := s.Client(t, vtranslate.Config{Tenant: vtranslate.Tenant{Namespace: "harness", Name: "harness"}})
	Eventually(t, "the service has the rules", func() error {
		tenant, err := client.GetTenant(t.Context())
		if generation := tenant.GetRevision().GetGeneration(); err == nil && generation != s.generation {
			return fmt.Errorf("it runs generation %d, not %d", generation, s.generation)
		}
		return err
	})
}
