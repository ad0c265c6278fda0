//go:build linux && (amd64 || arm64)

package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"

	"golang.org/x/sys/unix"
)

const launcherReady = "ready"

// launcherMain returns only if the command could not be started.
func launcherMain() {
	// Each restriction binds one thread, which is the one that exec keeps.
	runtime.LockOSThread()
	_, _ = unix.Write(answerFD, []byte(launch().Error()))
}

func launch() error {
	var j job
	if err := json.NewDecoder(os.Stdin).Decode(&j); err != nil {
		return err
	}
	if err := errors.Join(closeFilesOnExec(), setResourceLimits(j.Limits), dropPrivileges()); err != nil {
		return err
	}
	if j.LandlockABI > 0 {
		if err := enterLandlock(j); err != nil {
			return fmt.Errorf("enter Landlock: %w", err)
		}
	}
	if err := os.Chdir(j.Process.Dir); err != nil {
		return err
	}
	listener, err := installFilter(j)
	if err != nil {
		return fmt.Errorf("install the seccomp filter: %w", err)
	}
	if err := unix.Sendmsg(answerFD, []byte(launcherReady), listener, nil, 0); err != nil {
		return err
	}
	return fmt.Errorf("start %s: %w", j.Process.Path, unix.Exec(j.Process.Path, j.Process.Args, j.Process.Env))
}

// closeFilesOnExec covers those that Assay itself inherited.
func closeFilesOnExec() error {
	open, err := os.ReadDir("/proc/self/fd")
	for _, entry := range open {
		for _, fd := range numbers([]string{entry.Name()}) {
			if fd > unix.Stderr {
				unix.CloseOnExec(fd)
			}
		}
	}
	return err
}

func setResourceLimits(limits Limits) error {
	// The kernel's limit on processes counts the user's others too. Set well above the
	// supervisor's, it holds back a burst between two samples.
	_, tasks, _ := strings.Cut(readProc("loadavg"), "/")
	var running int
	if _, err := fmt.Sscan(tasks, &running); err != nil {
		return fmt.Errorf("read /proc/loadavg: %w", err)
	}
	return errors.Join(
		lower(unix.RLIMIT_NPROC, uint64(running+2*limits.Processes)),
		lower(unix.RLIMIT_FSIZE, uint64(limits.DiskBytes)),
		// At 1, a crash is not even piped to the host's core handler.
		lower(unix.RLIMIT_CORE, 1),
	)
}

func lower(resource int, to uint64) error {
	var limit unix.Rlimit
	if err := unix.Getrlimit(resource, &limit); err != nil {
		return err
	}
	to = min(to, limit.Max)
	return unix.Setrlimit(resource, &unix.Rlimit{Cur: to, Max: to})
}

// dropPrivileges leaves root no capability, and no way to regain one by exec.
func dropPrivileges() error {
	var none [2]unix.CapUserData
	return errors.Join(
		unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0),
		unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0]),
	)
}
