//go:build !linux

package syntax

import (
	"os"
	"syscall"
)

func executable() (string, error) { return os.Executable() }

func childAttributes() *syscall.SysProcAttr { return nil }

func confine() error { return closeInherited("/dev/fd") }
