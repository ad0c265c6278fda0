//go:build linux && (amd64 || arm64)

package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const sampleInterval = 20 * time.Millisecond

func supervisorMain() {
	unix.CloseOnExec(answerFD)
	answer, err := supervise()
	endDescendants()
	if err != nil {
		answer = report{Failure: err.Error()}
	}
	_ = json.NewEncoder(os.NewFile(answerFD, "report")).Encode(answer) // No one may be left to read it.
}

func supervise() (report, error) {
	var j job
	if err := json.NewDecoder(os.Stdin).Decode(&j); err != nil {
		return report{}, err
	}
	_, noChildList := os.Stat("/proc/thread-self/children")
	err := errors.Join(
		noChildList,
		// Orphans then come to this process, so setsid and double forks hide nothing.
		unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0),
		// The command could otherwise forge the report through /proc.
		unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0),
	)
	if err != nil {
		return report{}, err
	}

	exits, cut := make(chan os.Signal, 1), make(chan os.Signal, 1)
	signal.Notify(exits, unix.SIGCHLD)
	signal.Notify(cut, unix.SIGTERM, unix.SIGINT, unix.SIGHUP)
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		cut <- unix.SIGHUP
	}()
	command, err := startLauncher(j)
	if err != nil {
		return report{}, err
	}
	return watch(command, j.Limits, exits, cut), nil
}

func watch(command int, limits Limits, exits, cut <-chan os.Signal) report {
	for samples := time.Tick(sampleInterval); ; {
		select {
		case <-cut:
			return report{Failure: "the sandbox was told to stop"}
		case <-samples:
			if limit := passedLimit(limits); limit != "" {
				return report{Limit: limit}
			}
		case <-exits:
			if status, ended := reap(command); ended {
				return describeExit(status)
			}
		}
	}
}

func describeExit(status unix.WaitStatus) report {
	if status.Signal() == unix.SIGXFSZ {
		return report{Limit: ErrDisk}
	}
	return report{Exited: status.Exited(), Killed: status.Signaled(), Status: status.ExitStatus()}
}

// reap collects ended children until it meets the command.
func reap(command int) (status unix.WaitStatus, ended bool) {
	for {
		if pid, _ := unix.Wait4(-1, &status, unix.WNOHANG|unix.WALL, nil); pid <= 0 || pid == command {
			return status, pid == command
		}
	}
}

// startLauncher returns once the launcher has become the command.
func startLauncher(j job) (pid int, err error) {
	input, inputEnd, err := os.Pipe()
	if err != nil {
		return 0, err
	}
	sockets, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return 0, err
	}
	pid, err = syscall.ForkExec(ownProgram, []string{"assay", launchArg}, &syscall.ProcAttr{
		Files: []uintptr{input.Fd(), 1, 2, uintptr(sockets[1])},
		Sys:   &syscall.SysProcAttr{Setsid: true},
	})
	if err := errors.Join(err, input.Close(), unix.Close(sockets[1])); err != nil {
		return 0, fmt.Errorf("start the launcher: %w", err)
	}
	if err := errors.Join(json.NewEncoder(inputEnd).Encode(j), inputEnd.Close()); err != nil {
		return 0, err
	}
	return pid, awaitLaunch(sockets[0], j)
}

// awaitLaunch wants to hear "ready", and then the silence of a socket that exec has closed.
func awaitLaunch(socket int, j job) error {
	message, rights := make([]byte, 4096), make([]byte, unix.CmsgSpace(4))
	for ready := false; ; {
		n, rightsLength, _, _, err := unix.Recvmsg(socket, message, rights, unix.MSG_CMSG_CLOEXEC)
		switch text := string(message[:max(n, 0)]); {
		case errors.Is(err, unix.EINTR):
			continue
		case err != nil:
			return err
		case text == "" && ready:
			return nil
		case text == "":
			return errors.New("the launcher ended before it was ready")
		case text != launcherReady:
			return errors.New(text)
		}
		if ready = true; rightsLength > 0 {
			if err := startBroker(rights[:rightsLength], j.Writable); err != nil {
				return err
			}
		}
	}
}
