//go:build unix

package sandbox

import (
	"os/exec"
	"syscall"
)

// endAsGroup makes cancelling a command end those of its children that stay in its group.
func endAsGroup(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
