//go:build !linux

package git

import "os/exec"

// dieWithParent does nothing here: git ends when its pipes close, or its work is done.
func dieWithParent(*exec.Cmd) {}
