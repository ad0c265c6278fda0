package syntax

import "syscall"

const openFiles = "/proc/self/fd"

func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}
