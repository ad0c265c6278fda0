package confine

import (
	"errors"
	"fmt"
	"os"

	"github.com/landlock-lsm/go-landlock/landlock"
	"golang.org/x/sys/unix"
)

// Executable still names this program after its file has been replaced.
func Executable() (string, error) { return "/proc/self/exe", nil }

// Self lets this process grow by so many bytes, and takes away files and the network where the kernel can.
func Self(growth uint64) error {
	if err := errors.Join(limitMemory(growth), unix.Setrlimit(unix.RLIMIT_CORE, &unix.Rlimit{})); err != nil {
		return err
	}
	return landlock.V11.BestEffort().Restrict()
}

// limitMemory counts from what is mapped already, which under the race detector is vast.
func limitMemory(growth uint64) error {
	statm, err := os.ReadFile("/proc/self/statm")
	if err != nil {
		return err
	}
	var skip, dataPages uint64
	if _, err := fmt.Sscan(string(statm), &skip, &skip, &skip, &skip, &skip, &dataPages); err != nil {
		return err
	}
	var limit unix.Rlimit
	if err := unix.Getrlimit(unix.RLIMIT_DATA, &limit); err != nil {
		return err
	}
	most := min(limit.Cur, dataPages*uint64(os.Getpagesize())+growth)
	return unix.Setrlimit(unix.RLIMIT_DATA, &unix.Rlimit{Cur: most, Max: most})
}
