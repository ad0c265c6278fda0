// Package git reads changes as git objects. It never checks out or runs what it
// reads, and it never adds, removes or edits a file of the user's repository.
package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

const (
	// maxOutputBytes bounds what one git command may print.
	maxOutputBytes = 1 << 30
	// maxListingBytes is the bound for lists that someone else can make endless.
	maxListingBytes = 64 << 20
)

// UsageError is a fault in what the user asked for, as opposed to a step that failed.
type UsageError string

func (e UsageError) Error() string { return string(e) }

func usagef(format string, args ...any) error {
	return UsageError(fmt.Sprintf(format, args...))
}

// runner starts git in one folder with one environment.
type runner struct {
	dir string
	env []string
	// maxOutput replaces maxOutputBytes when it is set.
	maxOutput int
	// ownGroup is for commands that start helpers.
	ownGroup bool
}

// baseEnv builds an environment from nothing, so that git sees no credential.
func baseEnv(inherit ...string) []string {
	env := []string{
		"LC_ALL=C",
		"GIT_TERMINAL_PROMPT=0",
		"GIT_OPTIONAL_LOCKS=0",
		"GIT_NO_REPLACE_OBJECTS=1",
		"GIT_NO_LAZY_FETCH=1",
		"GIT_ALLOW_PROTOCOL=none",
		"GIT_ATTR_NOSYSTEM=1",
	}
	for _, name := range append(inherit, "PATH", "TMPDIR", "SYSTEMROOT") {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return env
}

// homeEnv names the variables through which git finds the user's own files.
var homeEnv = []string{"HOME", "USERPROFILE", "XDG_CONFIG_HOME"}

func (r runner) with(env ...string) runner {
	r.env = slices.Concat(r.env, env)
	return r
}

// printing returns a runner that stops git once it has printed limit bytes.
func (r runner) printing(limit int) runner {
	r.maxOutput = limit
	return r
}

// inWorkTree returns a runner that treats dir as the work tree.
func (r runner) inWorkTree(dir string) runner {
	r.dir = dir
	return r.with("GIT_WORK_TREE=" + dir)
}

// configured returns a runner with one more setting. Settings travel in the
// environment, which unlike the arguments is hidden from other users.
func (r runner) configured(key, value string) runner {
	n := 0
	for _, entry := range r.env {
		if strings.HasPrefix(entry, "GIT_CONFIG_KEY_") {
			n++
		}
	}
	return r.with(
		fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", n, key),
		fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", n, value),
		fmt.Sprintf("GIT_CONFIG_COUNT=%d", n+1),
	)
}

func (r runner) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir, cmd.Env = r.dir, r.env
	cmd.WaitDelay = time.Second
	if r.ownGroup {
		stopWithChildren(cmd)
	}
	dieWithParent(cmd)
	return cmd
}

func (r runner) run(ctx context.Context, args ...string) (string, error) {
	return r.feed(ctx, "", args...)
}

// feed runs git with input, and returns what it printed.
func (r runner) feed(ctx context.Context, input string, args ...string) (string, error) {
	cmd := r.command(ctx, args...)
	stdout := cappedText{limit: cmp.Or(r.maxOutput, maxOutputBytes)}
	stderr := cappedText{limit: maxListingBytes}
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if input != "" {
		cmd.Stdin = strings.NewReader(input)
	}

	err := cmd.Run()
	var exit *exec.ExitError
	switch {
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case stdout.overflowed:
		return "", fmt.Errorf("git %s printed over %d MiB; review a smaller change", args[0], stdout.limit>>20)
	case errors.Is(err, exec.ErrNotFound):
		return "", usagef("git is not on PATH; install git 2.32 or later")
	case errors.As(err, &exit):
		return "", &exitError{command: args[0], status: exit.ExitCode(), stderr: strings.TrimSpace(stderr.text.String())}
	case err != nil:
		return "", fmt.Errorf("run git %s: %w", args[0], err)
	}
	return stdout.text.String(), nil
}

// exitError is a git command that ran and failed.
type exitError struct {
	command string
	status  int
	stderr  string
}

func (e *exitError) Error() string {
	return fmt.Sprintf("git %s failed with status %d: %.500s", e.command, e.status, e.stderr)
}

// answeredNo reports whether git exited with status 1, by which its queries mean
// "none" and not "failed".
func answeredNo(err error) bool {
	var exit *exitError
	return errors.As(err, &exit) && exit.status == 1
}

type cappedText struct {
	text       strings.Builder
	limit      int
	overflowed bool
}

func (c *cappedText) Write(p []byte) (int, error) {
	if c.text.Len()+len(p) > c.limit {
		c.overflowed = true
		return 0, errors.New("too much output")
	}
	return c.text.Write(p)
}

// splitNUL splits the output of a -z option, and joinNUL makes the input for one.
func splitNUL(output string) []string {
	if output == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(output, "\x00"), "\x00")
}

func joinNUL(items []string) string {
	return strings.Join(slices.Concat(items, []string{""}), "\x00")
}
