package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/vtranslate/vtranslate/tests/e2e/harness"
)

// block returns the first fenced block in a language that follows a heading of a page.
func block(t *testing.T, page, heading, language string) string {
	t.Helper()
	manual, err := os.ReadFile(harness.Path(page))
	harness.Check(t, err)
	found := regexp.MustCompile("(?s)" + regexp.QuoteMeta(heading) + "\n.*?```" + language + "\n(.*?)```").FindSubmatch(manual)
	if found == nil {
		t.Fatalf("%s has no %s block under %q", page, language, heading)
	}
	return string(found[1])
}

func shell(t *testing.T, dir, script string, variables ...string) string {
	t.Helper()
	command := exec.Command("sh", "-ec", script)
	command.Dir, command.Env = dir, slices.Concat(os.Environ(), variables, []string{"VTRANSLATE=" + harness.Path(".")})
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return string(output)
}

func TestTheManualsProgramRunsInAScratchProject(t *testing.T) {
	project, program := t.TempDir(), block(t, "clients/go/README.md", "## A first call", "go")
	program = strings.ReplaceAll(program, "localhost:50051", harness.StartService(t, "").Address)
	harness.Check(t, os.WriteFile(filepath.Join(project, "main.go"), []byte(program), 0o600))

	shell(t, project, "go mod init example.com/scratch\n"+block(t, "clients/go/README.md", "## A first call", "sh"))

	promised := regexp.MustCompile(`Println.* // (.*\n)`).FindStringSubmatch(program)[1]
	harness.Expect(t, "the output", shell(t, project, "go run ."), promised)
	harness.Expect(t, "the project depends on client-go", strings.Contains(shell(t, project, "go list -m all"), "client-go"), false)
}

// TestEndToEnd runs that program.
func TestTheManualShowsTheOnePageSyncer(t *testing.T) {
	program, err := os.ReadFile(harness.Path("clients/go-syncer/examples/onepage/main.go"))
	harness.Check(t, err)
	harness.Expect(t, "the manual's syncer", block(t, "docs/writing-a-syncer.md", "## A whole syncer", "go"), string(program))
}

func TestTheManualsCommandListsTheSyncersFlags(t *testing.T) {
	help := shell(t, harness.Path("."), block(t, "clients/go-syncer/README.md", "# The reference syncer", "sh"))
	harness.Expect(t, "the help names --sweep-period", strings.Contains(help, "-sweep-period"), true)
}
