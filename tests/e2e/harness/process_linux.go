package harness

import (
	"os/exec"
	"syscall"
)

// endWithTheTests covers the ends that skip clean-up: a timeout or a signal.
func endWithTheTests(command *exec.Cmd) {
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}
