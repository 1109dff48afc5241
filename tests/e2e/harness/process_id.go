package harness

import (
	"fmt"
	"os"
)

// PID is the program's process id. It changes with [Process.Restart].
func (p *Process) PID() int {
	return p.command.Process.Pid
}

// HasExited is true once the program has ended by itself. It needs Linux.
func (p *Process) HasExited() bool {
	_, err := os.Readlink(fmt.Sprintf("/proc/%d/exe", p.PID()))
	return err != nil
}
