package text

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"assay/internal/check"
	"assay/internal/check/pyregex"
)

// target is the one file that a program reads.
type target struct{ written, clean string }

func parseTarget(name string) (target, error) {
	clean, err := check.CleanPath(name)
	return target{name, clean}, err
}

func (t target) Paths() []string { return []string{t.written} }

// cutTarget splits FILE::OPERAND.
func cutTarget(program, what string) (target, string, error) {
	name, operand, _ := strings.Cut(program, "::")
	if operand == "" {
		return target{}, "", fmt.Errorf("want FILE::%s", what)
	}
	file, err := parseTarget(name)
	return file, operand, err
}

type pathExists struct{ target }

func parsePath(operand string, _ check.Spec) (check.Program, error) {
	file, err := parseTarget(operand)
	return pathExists{file}, err
}

func (p pathExists) Run(_ context.Context, in *check.Snapshot) check.Result {
	name := in.Locate(p.clean)
	switch _, err := fs.Stat(in.Files, name); {
	case errors.Is(err, fs.ErrNotExist):
		return check.Failed(check.Place{Path: name}, "ref_missing")
	case err != nil:
		return check.Unreadable(name, err)
	default:
		return check.Passed(check.Place{Path: name})
	}
}

type hasString struct {
	target
	literal string
}

func parseString(operand string, _ check.Spec) (check.Program, error) {
	file, literal, err := cutTarget(operand, "TEXT")
	return hasString{file, literal}, err
}

func (p hasString) Run(_ context.Context, in *check.Snapshot) check.Result {
	name := in.Locate(p.clean)
	text, err := in.Text(name)
	if err != nil {
		return check.Unreadable(name, err)
	}
	if at := strings.Index(text, p.literal); at >= 0 {
		return check.Passed(check.PlaceOf(name, text, at, at+len(p.literal)))
	}
	return check.Failed(check.Place{Path: name}, "string_missing")
}

type hasMatch struct {
	target
	pattern *pyregex.Regexp
}

func parseRegex(operand string, _ check.Spec) (check.Program, error) {
	file, source, err := cutTarget(operand, "PATTERN")
	if err != nil {
		return nil, err
	}
	pattern, err := pyregex.Compile(source, true)
	return hasMatch{file, pattern}, err
}

func (p hasMatch) Run(ctx context.Context, in *check.Snapshot) check.Result {
	name := in.Locate(p.clean)
	text, err := in.Text(name)
	if err != nil {
		return check.Unreadable(name, err)
	}
	switch start, end, found, err := p.pattern.Find(ctx, text); {
	case errors.Is(err, context.DeadlineExceeded):
		return check.Errored("regex_timeout")
	case err != nil:
		return check.Errored("regex_failed: %v", err)
	case !found:
		return check.Failed(check.Place{Path: name}, "regex_missing")
	default:
		return check.Passed(check.PlaceOf(name, text, start, end))
	}
}
