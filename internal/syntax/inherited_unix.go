//go:build unix

package syntax

import (
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// closeInherited closes what was left open for the parent by whoever started it.
// Go marks its own descriptors close-on-exec, and an inherited one cannot have that mark.
func closeInherited(listing string) error {
	folder, err := os.Open(listing)
	if err != nil {
		return err
	}
	defer folder.Close()
	names, err := folder.Readdirnames(0)
	for _, name := range names {
		fd, _ := strconv.Atoi(name)
		if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); fd > unix.Stderr && err == nil && flags&unix.FD_CLOEXEC == 0 {
			unix.Close(fd)
		}
	}
	return err
}
