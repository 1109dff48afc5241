package harness

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const logLinesOnFailure = 40

// Process is a program that can be killed and started again. A failed test shows the end of its log.
type Process struct {
	arguments []string
	log       *os.File
	command   *exec.Cmd
}

// Start runs a program until the test ends.
func Start(t testing.TB, arguments ...string) *Process {
	t.Helper()
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	Check(t, err)
	process := &Process{arguments: arguments, log: log}
	t.Cleanup(func() {
		process.Kill()
		if t.Failed() {
			lines := strings.Split(process.Log(), "\n")
			t.Logf("%s\n%s", arguments, strings.Join(lines[max(0, len(lines)-logLinesOnFailure):], "\n"))
		}
		_ = log.Close()
	})
	process.Restart(t)
	return process
}

// Kill ends the program as a crash would.
func (p *Process) Kill() {
	if p.command != nil {
		_ = p.command.Process.Kill()
		_ = p.command.Wait()
		p.command = nil
	}
}

// Restart runs the program again, with the same arguments.
func (p *Process) Restart(t testing.TB) {
	t.Helper()
	p.Kill()
	command := exec.Command(p.arguments[0], p.arguments[1:]...)
	command.Stdout, command.Stderr = p.log, p.log
	endWithTheTests(command)
	Check(t, command.Start())
	p.command = command
}

// Log returns all that the program has printed.
func (p *Process) Log() string {
	text, _ := os.ReadFile(p.log.Name())
	return string(text)
}

// Build compiles the main package in a directory of the repository, and returns the binary's path.
func Build(t testing.TB, directory string) string {
	t.Helper()
	binary := filepath.Join(t.TempDir(), filepath.Base(directory))
	if output, err := exec.Command("go", "-C", Path(directory), "build", "-o", binary).CombinedOutput(); err != nil {
		t.Fatalf("building %s: %v\n%s", directory, err, output)
	}
	return binary
}
