package execute

import (
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"assay/internal/check"
	"assay/internal/sandbox"
)

// pytest is a node id: a file or folder, and then perhaps "::" and names.
type pytest struct{ path, names string }

func parsePytest(operand string, _ check.Spec) (trial, error) {
	node := strings.TrimSpace(operand)
	file, _, _ := strings.Cut(node, "::")
	path, err := check.CleanPath(file)
	if err != nil {
		return nil, err
	}
	if readsAsOption(path) || strings.Contains(node, "\x00") {
		return nil, errors.New("want pytest:FILE::TEST, where FILE starts with neither - nor @")
	}
	return pytest{path, node[len(file):]}, nil
}

// readsAsOption includes @, after which pytest expects a file of options.
func readsAsOption(path string) bool { return path[0] == '-' || path[0] == '@' }

func (p pytest) Paths() []string { return []string{p.path} }

func (p pytest) try(ctx context.Context, in *check.Snapshot, workspace *sandbox.Workspace) check.Result {
	const reportName = "pytest.xml"
	path := in.Locate(p.path)
	if readsAsOption(path) {
		return check.Errored("bad_program: the test has moved to a path that starts with - or @")
	}
	outcome, err := workspace.Run(ctx, sandbox.Command{
		Programs: []string{"python", "python3"},
		Args: []string{
			"-m", "pytest", path + p.names, "--verbosity=-1", "--no-header", "-x", "-p", "no:cacheprovider",
			// Only this family of report gives each test's line.
			"--junit-xml=" + workspace.TempFile(reportName), "-o", "junit_family=xunit1",
		},
		CopyTo: in.CopyTo,
	})
	if errors.Is(err, sandbox.ErrNotFound) || err == nil && outcome.Stdout == "" && strings.Contains(outcome.Stderr, "No module named pytest") {
		return check.Errored("pytest_missing")
	} else if err != nil {
		return unfinished(err)
	}

	var report junitReport
	content, err := workspace.ReadTemp(reportName)
	if err != nil || xml.Unmarshal(content, &report) != nil {
		return check.Errored("pytest_error: exit %d, with no report", outcome.ExitCode)
	}
	return report.judge(outcome, path)
}

// junitReport tells what the exit status cannot: whether the tests really ran.
type junitReport struct {
	Cases []junitCase `xml:"testsuite>testcase"`
}

type junitCase struct {
	Name string `xml:"name,attr"`
	File string `xml:"file,attr"`
	// Line counts from 0.
	Line    *uint32   `xml:"line,attr"`
	Failure *struct{} `xml:"failure"`
	Error   *struct{} `xml:"error"`
	Skipped *struct{} `xml:"skipped"`
}

func (c junitCase) place(path string) check.Place {
	if c.File != path || c.Line == nil {
		return check.Place{Path: path}
	}
	return check.Place{Path: path, Line: int(*c.Line) + 1, EndLine: int(*c.Line) + 1}
}

// These are pytest's exit statuses.
const (
	pytestPassed  = 0
	pytestFailed  = 1
	pytestMisused = 4
	pytestRanNone = 5
)

func (r junitReport) judge(outcome sandbox.Outcome, path string) check.Result {
	var passed, failed, unrun []check.Place
	for _, c := range r.Cases {
		switch {
		case c.Failure != nil || c.Error != nil:
			failed = append(failed, c.place(path))
		case c.Skipped != nil:
			unrun = append(unrun, c.place(path))
		case c.Name != "": // A test that stopped pytest midway leaves a case with no name.
			passed = append(passed, c.place(path))
		}
	}
	status := outcome.ExitCode
	switch {
	case status == pytestFailed && failed != nil:
		return failing(failed[0])
	case failed != nil:
	case unrun != nil:
		return skipped(unrun[0])
	case regexp.MustCompile(`\b\d+ deselected\b`).MatchString(lastLine(outcome.Stdout)):
		return skipped(check.Place{Path: path})
	case status == pytestPassed && passed != nil && len(passed) == len(r.Cases):
		return check.Passed(passed[0])
	case status == pytestRanNone, status == pytestMisused && strings.Contains(outcome.Stderr, "ERROR: not found:"):
		return gone(path)
	}
	return errored(check.Place{Path: path}, fmt.Sprintf("pytest_error: exit %d", status))
}

func lastLine(text string) string {
	text = strings.TrimSpace(text)
	return text[strings.LastIndexByte(text, '\n')+1:]
}
