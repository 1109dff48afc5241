package harness

import (
	"bytes"
	"encoding/json"
	"os/exec"
	"testing"
)

// Output runs a program to its end, and returns what it printed. Its failure is the test's.
func Output(t testing.TB, program string, arguments ...string) []byte {
	t.Helper()
	var complaints bytes.Buffer
	command := exec.CommandContext(t.Context(), program, arguments...)
	command.Stderr = &complaints
	output, err := command.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", command, err, output, &complaints)
	}
	return output
}

// ModuleDir holds the source of a Go module, in the version that a directory of the repository pins.
func ModuleDir(t testing.TB, pinnedIn, module string) string {
	t.Helper()
	var source struct{ Dir string }
	Check(t, json.Unmarshal(Output(t, "go", "-C", Path(pinnedIn), "mod", "download", "-json", module), &source))
	return source.Dir
}
