// Package execute holds the checkers that run a repository's own code. Their details
// never quote what a command printed.
package execute

import (
	"context"
	"errors"
	"io/fs"

	"assay/internal/check"
	"assay/internal/sandbox"
)

// Forms returns pytest, gotest and shell. With a nil sandbox they parse, and give ERROR.
func Forms(box *sandbox.Sandbox) []check.Form {
	form := func(checker, name string, needs check.Right, parse func(string, check.Spec) (trial, error)) check.Form {
		return check.Form{Type: checker, Name: name, Needs: needs, Parse: func(operand string, spec check.Spec) (check.Program, error) {
			parsed, err := parse(operand, spec)
			if err != nil {
				return nil, err
			}
			return program{parsed, box}, nil
		}}
	}
	return []check.Form{
		form("C4", "pytest", check.RunTests, parsePytest),
		form("C4", "gotest", check.RunTests, parseGoTest),
		form("C5", "shell", check.RunShell, parseShell),
	}
}

// trial is a command, and how to judge it.
type trial interface {
	Paths() []string
	try(ctx context.Context, in *check.Snapshot, workspace *sandbox.Workspace) check.Result
}

type program struct {
	trial
	box *sandbox.Sandbox
}

// Run believes a failure only if it happens twice.
func (p program) Run(ctx context.Context, in *check.Snapshot) check.Result {
	if p.box == nil || in.CopyTo == nil {
		return check.Errored("%s: this run executes nothing", check.Blocked)
	}
	for _, name := range p.Paths() {
		name = in.Locate(name)
		if _, err := fs.Stat(in.Files, name); errors.Is(err, fs.ErrNotExist) {
			return gone(name)
		} else if err != nil {
			return check.Unreadable(name, err)
		}
	}
	workspace, err := p.box.Workspace()
	if err != nil {
		return unfinished(err)
	}
	defer workspace.Close()

	first := p.try(ctx, in, workspace)
	if first.Status != check.Fail {
		return first
	}
	second := p.try(ctx, in, workspace)
	if second.Status == check.Pass {
		return errored(first.Place, "flaky: it failed, then passed")
	}
	return second
}

// unfinished is the result for a command that gave no exit status.
func unfinished(err error) check.Result {
	limit, limited := errors.AsType[sandbox.LimitError](err)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return check.Errored("timeout")
	case errors.Is(err, context.Canceled):
		return check.Errored("interrupted")
	case limited:
		return check.Errored("limit_exceeded: %s", string(limit))
	case errors.Is(err, sandbox.ErrKilled):
		return check.Errored("command_killed")
	case errors.Is(err, sandbox.ErrNotFound):
		return check.Errored("command_not_found")
	case errors.Is(err, sandbox.ErrUnavailable):
		return check.Errored("sandbox_unavailable: %v", err)
	default:
		return check.Errored("sandbox_failed: %v", err)
	}
}

func errored(at check.Place, detail string) check.Result {
	return check.Result{Status: check.Error, Place: at, Detail: detail}
}

func gone(name string) check.Result       { return check.Failed(check.Place{Path: name}, "test_gone") }
func failing(at check.Place) check.Result { return check.Failed(at, "test_failing") }
func skipped(at check.Place) check.Result { return errored(at, "test_skipped") }
