//go:build !linux

package syntax

import "syscall"

const openFiles = "/dev/fd"

func childAttributes() *syscall.SysProcAttr { return nil }
