package execute

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"assay/internal/check"
	"assay/internal/check/pyregex"
	"assay/internal/sandbox"
)

// maxCommandBytes keeps a command within what every system takes as one argument.
const maxCommandBytes = 64 << 10

type shell struct {
	command string
	expect  expectation
}

type expectation func(context.Context, sandbox.Outcome) check.Result

func parseShell(command string, spec check.Spec) (trial, error) {
	if strings.TrimSpace(command) == "" || len(command) > maxCommandBytes || strings.Contains(command, "\x00") {
		return nil, fmt.Errorf("want shell:COMMAND, of at most %d KiB", maxCommandBytes>>10)
	}
	expect, err := parseExpectation(spec.Expect)
	return shell{command, expect}, err
}

func parseExpectation(text string) (expectation, error) {
	switch form, operand, _ := strings.Cut(text, ":"); {
	case text == "exit:0" || text == "":
		return func(_ context.Context, outcome sandbox.Outcome) check.Result {
			return verdict(outcome.ExitCode == 0, fmt.Sprint("shell_failing: exit code ", outcome.ExitCode))
		}, nil
	case form == "eq":
		return func(_ context.Context, outcome sandbox.Outcome) check.Result {
			return verdict(strings.TrimSpace(outcome.Stdout) == operand, "output_mismatch")
		}, nil
	case form == "regex":
		pattern, err := pyregex.Compile(operand, false)
		return func(ctx context.Context, outcome sandbox.Outcome) check.Result {
			_, _, found, err := pattern.Find(ctx, outcome.Stdout)
			if err != nil {
				return check.Errored("regex_timeout")
			}
			return verdict(found, "regex_missing")
		}, err
	default:
		return nil, errors.New("want `expect` to be exit:0, eq:TEXT or regex:PATTERN")
	}
}

func verdict(holds bool, otherwise string) check.Result {
	if holds {
		return check.Passed(check.Place{})
	}
	return check.Failed(check.Place{}, "%s", otherwise)
}

func (shell) Paths() []string { return nil }

// A shell gives these statuses for a command that it could not start, or that a signal ended.
const (
	shellCannotRun = 126
	shellNotFound  = 127
	shellSignals   = 128
	lastSignal     = 31
)

// notFoundMessage is how dash, bash and BusyBox tell of a missing command, whose
// status a pipe or a ! would hide.
const notFoundMessage = `(?m)^\S*sh: .*: (command )?not found$`

func (s shell) try(ctx context.Context, in *check.Snapshot, workspace *sandbox.Workspace) check.Result {
	outcome, err := workspace.Run(ctx, sandbox.Command{Programs: []string{"/bin/sh", "sh"}, Args: []string{"-c", "--", s.command}, CopyTo: in.CopyTo})
	switch status := outcome.ExitCode; {
	case err != nil:
		return unfinished(err)
	case status == shellNotFound, regexp.MustCompile(notFoundMessage).MatchString(outcome.Stderr):
		return unfinished(sandbox.ErrNotFound)
	case status == shellCannotRun:
		return check.Errored("command_not_executable")
	case status > shellSignals && status <= shellSignals+lastSignal:
		return unfinished(sandbox.ErrKilled)
	}
	outcome.Stdout = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(outcome.Stdout)
	return s.expect(ctx, outcome)
}
