//go:build !linux

package harness

import "os/exec"

// Only Linux can tie a child's life to its parent's.
func endWithTheTests(*exec.Cmd) {}
