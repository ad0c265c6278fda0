package execute

import (
	"context"
	"encoding/json"
	"errors"
	"go/token"
	"io/fs"
	"path"
	"regexp"
	"strings"

	"assay/internal/check"
	"assay/internal/sandbox"
)

// goTest is a test, or a subtest such as TestName/case, in a package's folder.
type goTest struct{ folder, name string }

func parseGoTest(operand string, _ check.Spec) (trial, error) {
	folder, name, _ := strings.Cut(strings.TrimSpace(operand), "::")
	function, _, _ := strings.Cut(name, "/")
	isTest := strings.HasPrefix(function, "Test") || strings.HasPrefix(function, "Example") || strings.HasPrefix(function, "Fuzz")
	if !isTest || !token.IsIdentifier(function) || strings.Contains(folder, "...") || strings.Contains(name, "\x00") {
		return nil, errors.New("want gotest:FOLDER::TestName, with one package's folder")
	}
	folder, err := check.CleanPath(folder)
	// Go names a subtest with _ for each space.
	return goTest{folder, strings.ReplaceAll(name, " ", "_")}, err
}

func (g goTest) Paths() []string { return []string{g.folder} }

func (g goTest) try(ctx context.Context, in *check.Snapshot, workspace *sandbox.Workspace) check.Result {
	g.folder = in.Locate(g.folder)
	// Starting in the folder finds the right module, where there are several.
	outcome, err := workspace.Run(ctx, sandbox.Command{
		Programs: []string{"go"},
		Args: []string{
			"test", "-json", "-count=1", "-vet=off", "-timeout=0",
			"-run=^" + strings.ReplaceAll(regexp.QuoteMeta(g.name), "/", "$/^") + "$", ".",
		},
		Dir:    g.folder,
		CopyTo: in.CopyTo,
	})
	if errors.Is(err, sandbox.ErrNotFound) {
		return check.Errored("go_missing")
	} else if err != nil {
		return unfinished(err)
	}

	at := g.place(in)
	switch seen := g.readEvents(outcome.Stdout); {
	case seen.unbuilt:
		return errored(at, "gotest_error: it does not build, or needs a module that is not downloaded")
	case seen.killed:
		return unfinished(sandbox.ErrKilled)
	case outcome.ExitCode != 0 && seen.started && !seen.passed && !seen.skipped, outcome.ExitCode != 0 && seen.failed:
		return failing(at)
	case outcome.ExitCode != 0:
		return check.Errored("gotest_error: exit %d", outcome.ExitCode)
	case seen.skipped:
		return skipped(at)
	case seen.passed:
		return check.Passed(at)
	case seen.noMatch && at.Line > 0 && !strings.Contains(g.name, "/"):
		// It is there, and a build constraint leaves it out.
		return skipped(at)
	case seen.noMatch:
		return gone(at.Path)
	default:
		return errored(at, "gotest_error: the test did not finish")
	}
}

// goEvents is what `go test -json` told of one test.
type goEvents struct {
	started, passed, failed, skipped bool
	noMatch, unbuilt, killed         bool
}

func (g goTest) readEvents(stream string) (seen goEvents) {
	for line := range strings.Lines(stream) {
		var event struct{ Action, Test, Output string }
		if json.Unmarshal([]byte(line), &event) != nil {
			continue
		}
		switch ours := event.Test == g.name; {
		case event.Action == "build-fail":
			seen.unbuilt = true
		case event.Action == "run" && ours:
			seen.started = true
		case event.Action == "pass" && ours:
			seen.passed = true
		case event.Action == "fail" && ours:
			seen.failed = true
		case event.Action == "skip" && event.Test != "":
			seen.skipped = true
		case event.Output == "signal: killed\n":
			seen.killed = true
		case strings.HasSuffix(event.Output, "[no tests to run]\n"), strings.HasSuffix(event.Output, "[no test files]\n"):
			seen.noMatch = true
		}
	}
	return seen
}

// place is where the test's function starts, or else its folder.
func (g goTest) place(in *check.Snapshot) check.Place {
	function, _, _ := strings.Cut(g.name, "/")
	entries, _ := fs.ReadDir(in.Files, g.folder) // Without them the place is only less exact.
	for _, entry := range entries {
		name := path.Join(g.folder, entry.Name())
		if !strings.HasSuffix(name, "_test.go") {
			continue
		}
		text, _ := in.Text(name)
		if before, _, found := strings.Cut(text, "\nfunc "+function+"("); found {
			line := strings.Count(before, "\n") + 2
			return check.Place{Path: name, Line: line, EndLine: line}
		}
	}
	return check.Place{Path: g.folder}
}
