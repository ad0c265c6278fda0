package text

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"unicode/utf8"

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

func (p hasString) Run(ctx context.Context, in *check.Snapshot) check.Result {
	name := in.Locate(p.clean)
	text, err := in.Text(name)
	if err != nil {
		return check.Unreadable(name, err)
	}
	if at := strings.Index(text, p.literal); at >= 0 {
		return check.Passed(check.PlaceOf(name, text, at, at+len(p.literal)))
	}
	if line, ratio := nearMiss(ctx, text, p.literal); line > 0 && utf8.ValidString(text) {
		at := check.Place{Path: name, Line: line, EndLine: line}
		return check.Failed(at, "string_missing (near-miss: line %d, ratio %.2f; regex: allows for a change of layout)", line, ratio)
	}
	return missing(name, text, p.literal, "string_missing")
}

// missing fails a search, unless the file may hold what was sought in another encoding.
func missing(name, text, sought, code string) check.Result {
	if utf8.RuneCountInString(sought) != len(sought) && !utf8.ValidString(text) {
		return check.Errored("unreadable: %s is in another encoding; save it as UTF-8", name)
	}
	return check.Failed(check.Place{Path: name}, "%s", code)
}

// nearMiss finds the line that is most like a literal. It is only a hint, so it gives up early.
func nearMiss(ctx context.Context, text, literal string) (line int, best float64) {
	const nearRatio, shortestLiteral, maxBytes, maxSteps = 0.8, 4, 1 << 20, 20_000_000
	if literal = strings.TrimSpace(literal); len(literal) < shortestLiteral || len(text) > maxBytes {
		return 0, 0
	}
	likeness := newMatcher(literal, maxSteps)
	number := 0
	for candidate := range strings.Lines(text) {
		number++
		ratio, err := likeness.ratio(ctx, strings.TrimSpace(candidate), nearRatio)
		if err != nil {
			break
		} else if ratio > best {
			line, best = number, ratio
		}
	}
	return line, best
}

type hasMatch struct {
	target
	source  string
	pattern *pyregex.Regexp
}

func parseRegex(operand string, _ check.Spec) (check.Program, error) {
	file, source, err := cutTarget(operand, "PATTERN")
	if err != nil {
		return nil, err
	}
	pattern, err := pyregex.Compile(source, true)
	return hasMatch{file, source, pattern}, err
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
		return missing(name, text, p.source, "regex_missing")
	default:
		return check.Passed(check.PlaceOf(name, text, start, end))
	}
}
