package syntax

import (
	"errors"
	"fmt"
	"os"
	"syscall"

	"github.com/landlock-lsm/go-landlock/landlock"
	"golang.org/x/sys/unix"
)

// maxGrowth backs up maxAllocated, which neither Go nor a grammar's scanner counts against.
const maxGrowth = 2 * maxAllocated

// executable still names this program after its file has been replaced.
func executable() (string, error) { return "/proc/self/exe", nil }

func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}

func confine() error {
	if err := errors.Join(closeInherited("/proc/self/fd"), limitMemory(), unix.Setrlimit(unix.RLIMIT_CORE, &unix.Rlimit{})); err != nil {
		return err
	}
	return landlock.V11.BestEffort().Restrict()
}

// limitMemory counts from what is mapped already, which under the race detector is vast.
func limitMemory() error {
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
	most := min(limit.Cur, dataPages*uint64(os.Getpagesize())+maxGrowth)
	return unix.Setrlimit(unix.RLIMIT_DATA, &unix.Rlimit{Cur: most, Max: most})
}
