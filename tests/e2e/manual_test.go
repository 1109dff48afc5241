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

// blocks returns the fenced blocks of "Writing a syncer" in one language.
func blocks(t *testing.T, language string) (found []string) {
	manual, err := os.ReadFile(harness.Path("docs/writing-a-syncer.md"))
	harness.Check(t, err)
	for _, block := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllSubmatch(manual, -1) {
		found = append(found, string(block[1]))
	}
	return found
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
	project, program := t.TempDir(), blocks(t, "go")[1]
	program = strings.ReplaceAll(program, "localhost:50051", harness.StartService(t, "").Address)
	harness.Check(t, os.WriteFile(filepath.Join(project, "main.go"), []byte(program), 0o600))

	shell(t, project, "go mod init example.com/scratch\n"+blocks(t, "sh")[0])

	promised := regexp.MustCompile(`Println.* // (.*\n)`).FindStringSubmatch(program)[1]
	harness.Expect(t, "the output", shell(t, project, "go run ."), promised)
	harness.Expect(t, "the project depends on client-go", strings.Contains(shell(t, project, "go list -m all"), "client-go"), false)
}

// TestEndToEnd runs that program.
func TestTheManualShowsTheOnePageSyncer(t *testing.T) {
	program, err := os.ReadFile(harness.Path("clients/go-syncer/examples/onepage/main.go"))
	harness.Check(t, err)
	harness.Expect(t, "the manual's syncer", blocks(t, "go")[0], string(program))
}

func TestTheManualsCommandListsTheSyncersFlags(t *testing.T) {
	help := shell(t, harness.Path("."), blocks(t, "sh")[1])
	harness.Expect(t, "the help names --sweep-period", strings.Contains(help, "-sweep-period"), true)
}
