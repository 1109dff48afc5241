package vtranslate_test

import (
	"bufio"
	"cmp"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// address is that of a real service with the built-in rules.
var address string

func TestMain(m *testing.M) {
	var stop func()
	address, stop = serve()
	defer stop()
	m.Run()
}

// serve runs the binary that VTRANSLATE_BIN names, or else the debug build.
func serve(flags ...string) (address string, stop func()) {
	binary := cmp.Or(os.Getenv("VTRANSLATE_BIN"), "../../target/debug/vtranslate")
	// The shell ends the service when its input closes, which even a panic here sees to.
	const supervise = `"$@" & exec 2>&-; read -r _; kill -KILL $!`
	command := exec.Command("sh", append([]string{"-c", supervise, "sh", binary, "serve"}, flags...)...)
	command.Env = append(os.Environ(), "VTRANSLATE_LISTEN=127.0.0.1:0", "VTRANSLATE_METRICS_LISTEN=127.0.0.1:0")
	lifeline, log := must(command.StdinPipe()), must(command.StderrPipe())
	check(command.Start())
	stop = func() {
		_ = lifeline.Close()
		_ = command.Wait()
	}
	var said strings.Builder
	for lines := bufio.NewScanner(log); lines.Scan(); said.WriteString(lines.Text() + "\n") {
		var entry struct{ Listen string }
		if json.Unmarshal(lines.Bytes(), &entry) == nil && entry.Listen != "" {
			go func() { _, _ = io.Copy(io.Discard, log) }()
			return entry.Listen, stop
		}
	}
	stop()
	panic("the service did not start; `make test-go` builds it\n" + said.String())
}
