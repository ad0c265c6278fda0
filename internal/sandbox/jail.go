//go:build linux && (amd64 || arm64)

package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"
)

// A confined command has two of Assay's own processes above it. The supervisor watches
// the limits and ends the process tree; the launcher confines itself and becomes the command.
const (
	superviseArg = "--sandbox-supervise"
	launchArg    = "--sandbox-launch"
	ownProgram   = "/proc/self/exe"
	// answerFD is where each of them answers its parent. No command inherits it.
	answerFD = 3
)

// ServeIfChild returns at once, unless a [Sandbox] started this process.
func ServeIfChild() {
	switch {
	case len(os.Args) != 2:
	case os.Args[1] == superviseArg:
		supervisorMain()
		os.Exit(0)
	case os.Args[1] == launchArg:
		launcherMain()
		os.Exit(1)
	}
}

// job is what both are sent on standard input.
type job struct {
	Process            process
	Limits             Limits
	ReadOnly, Writable []string
	// LandlockABI is 0 inside bubblewrap.
	LandlockABI int
	// BrokerModes and BrokerSignals hand those calls to the supervisor.
	BrokerModes, BrokerSignals bool
}

// report is the supervisor's answer. Without Exited there is no exit status.
type report struct {
	Exited, Killed bool
	Status         int
	Limit          LimitError
	Failure        string
}

func (r report) result() (status int, err error) {
	switch {
	case r.Limit != "":
		return 0, r.Limit
	case r.Killed:
		return 0, ErrKilled
	case !r.Exited:
		return 0, errors.New(r.Failure)
	default:
		return r.Status, nil
	}
}

func (s *Sandbox) chooseJail() (*jail, error) {
	var reasons []string
	for _, way := range []struct {
		kind Kind
		find func(Options) (*jail, error)
	}{{Bubblewrap, findBubblewrap}, {Landlock, findLandlock}} {
		if s.options.Kind != Auto && s.options.Kind != way.kind {
			continue
		}
		jail, err := way.find(s.options)
		if err == nil {
			err = s.probe(jail)
		}
		if err == nil {
			return jail, nil
		}
		reasons = append(reasons, fmt.Sprintf("%s: %v", way.kind, err))
	}
	return nil, fmt.Errorf("%w; install bubblewrap, use Linux 6.2 or later with Landlock, or set ASSAY_SANDBOX=off for code that you trust (%s)",
		ErrUnavailable, strings.Join(reasons, "; "))
}

// probe runs a command, since bubblewrap is often installed where it cannot work.
func (s *Sandbox) probe(jail *jail) error {
	const wanted = 7
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	w, err := s.newWorkspace()
	if err != nil {
		return err
	}
	defer w.Close()
	if err := w.refill(ctx, nil); err != nil {
		return err
	}
	complaint := &cappedOutput{room: 4096, stop: func(error) {}}
	p := process{Path: "/bin/sh", Args: []string{"sh", "-c", fmt.Sprint("exit ", wanted)}, Dir: w.path(copyDir)}
	status, err := w.runConfined(ctx, jail, p, io.Discard, complaint)
	if line, _, _ := strings.Cut(complaint.text.String(), "\n"); status != wanted && line != "" {
		return errors.New(line)
	} else if err == nil && status != wanted {
		return fmt.Errorf("a shell exited with status %d", status)
	}
	return err
}

func (w *Workspace) runConfined(ctx context.Context, jail *jail, p process, stdout, stderr io.Writer) (status int, err error) {
	j := job{Process: p, Limits: w.sandbox.options.Limits, Writable: []string{w.path(writableDir)}}
	args := []string{ownProgram}
	if jail.kind == Bubblewrap {
		args, err = w.bubblewrap(jail, &j)
	} else {
		w.landlock(jail, &j)
	}
	if err != nil {
		return 0, err
	}

	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	disk := newDiskQuota(w.path(writableDir), j.Limits.DiskBytes)
	go disk.watch(ctx, stop)
	answer, err := runSupervisor(ctx, append(args, superviseArg), j, stdout, stderr)
	switch {
	case ctx.Err() != nil:
		return 0, context.Cause(ctx)
	case err != nil:
		return 0, err
	case disk.exceeded():
		return 0, ErrDisk
	}
	return answer.result()
}

// runSupervisor keeps the supervisor's input open for as long as the command may run,
// so the command also ends if Assay is killed.
func runSupervisor(ctx context.Context, args []string, j job, stdout, stderr io.Writer) (answer report, err error) {
	answers, answersEnd, err := os.Pipe()
	if err != nil {
		return report{}, err
	}
	defer answers.Close()
	defer answersEnd.Close()

	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = "/", []string{}, stdout, stderr, []*os.File{answersEnd}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	lifeline, err := cmd.StdinPipe()
	if err != nil {
		return report{}, err
	}
	cmd.Cancel, cmd.WaitDelay = lifeline.Close, 30*time.Second
	if err := cmd.Start(); err != nil {
		return report{}, err
	}
	_ = answersEnd.Close()
	_ = json.NewEncoder(lifeline).Encode(j) // A supervisor that got no job gives no status.
	if err := errors.Join(cmd.Wait(), json.NewDecoder(answers).Decode(&answer)); err != nil {
		return report{}, fmt.Errorf("the sandbox ended with no report (%s)", cmd.ProcessState)
	}
	return answer, nil
}
