package git

import (
	"os/exec"
	"syscall"
)

// dieWithParent has Linux kill git when the thread that started it ends. Go ends a
// thread only with the program, or with a goroutine that is still locked to it.
func dieWithParent(cmd *exec.Cmd) {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Pdeathsig = syscall.SIGKILL
}
