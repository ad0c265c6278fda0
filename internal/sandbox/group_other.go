//go:build !unix

package sandbox

import "os/exec"

// endAsGroup does nothing here, so cancelling a command ends only its first process.
func endAsGroup(*exec.Cmd) {}
