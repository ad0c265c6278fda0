//go:build !unix

package git

import "os/exec"

// stopWithChildren does nothing here: git's helpers end when their pipes close,
// or when the server has been silent for a minute.
func stopWithChildren(*exec.Cmd) {}
