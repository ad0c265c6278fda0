//go:build unix

package git

import (
	"os/exec"
	"syscall"
)

// stopWithChildren makes cancelling git end its helpers too. Left alone, one could
// wait on a silent server for as long as the server liked.
func stopWithChildren(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
