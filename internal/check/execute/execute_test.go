package execute

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"assay/internal/check"
	"assay/internal/sandbox"
	"assay/internal/sandbox/sandboxtest"
)

func TestMain(m *testing.M) {
	sandbox.ServeIfChild()
	m.Run()
}

type files map[string]string

func snapshot(content files) *check.Snapshot {
	tree := fstest.MapFS{}
	for name, text := range content {
		tree[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return &check.Snapshot{Files: tree, CopyTo: func(_ context.Context, dir string) error { return os.CopyFS(dir, tree) }}
}

func checkers(t *testing.T, kind sandbox.Kind, path string) check.Set {
	t.Helper()
	box := sandbox.New(sandbox.Options{Kind: kind, Env: map[string]string{"PATH": path}, Limits: sandbox.Limits{OutputBytes: 1 << 20}})
	_, err := box.Kind()
	sandboxtest.Need(t, err)
	return check.Set{Forms: Forms(box), Allow: check.RunShell}
}

func spec(program, expect string) check.Spec {
	checker := "C4"
	if strings.HasPrefix(program, "shell:") {
		checker = "C5"
	}
	return check.Spec{Type: checker, Program: program, Expect: expect, Timeout: 5 * time.Minute}
}

// want compares a result with its status, the code of its detail and its place, as in "FAIL test_gone a.py:0".
func want(t *testing.T, set check.Set, in *check.Snapshot, spec check.Spec, wanted string) {
	t.Helper()
	result := set.Run(t.Context(), in, spec)
	code, _, _ := strings.Cut(result.Detail, ":")
	got := strings.TrimSpace(result.Status.String() + " " + code)
	if result.Place.Path != "" {
		got += fmt.Sprintf(" %s:%d", result.Place.Path, result.Place.Line)
	}
	if got != wanted || strings.Contains(result.Detail, "PRINTED") {
		t.Errorf("%.80s (%s) = %s (%s), want %s", spec.Program, spec.Expect, got, result.Detail, wanted)
	}
}

func TestBadProgramsAreRefused(t *testing.T) {
	set := checkers(t, sandbox.Off, "")
	for _, program := range []string{
		"pytest:", "pytest:::x", "pytest:-p evil", "pytest:./-x", "pytest:@options", "pytest:../x.py", "pytest:/x.py::y", "pytest:a.py::\x00",
		"gotest:", "gotest:x", "gotest:::TestX", "gotest:./...::TestX", "gotest:..::TestX", "gotest:x::Test.*", "gotest:x::helper",
		"shell:", "shell: ", "shell:" + strings.Repeat(":", maxCommandBytes+1),
	} {
		want(t, set, snapshot(nil), spec(program, ""), "ERROR bad_program")
	}
	for _, expect := range []string{"exit:1", "zero", "regex:(", "regex:" + strings.Repeat("a", 501)} {
		want(t, set, snapshot(nil), spec("shell:true", expect), "ERROR bad_program")
	}
	if _, _, err := set.Parse(spec("shell:"+strings.Repeat(":", maxCommandBytes), "")); err != nil {
		t.Errorf("the longest command: %v", err)
	}
}

func TestNothingRunsWithoutTheRightOrASandbox(t *testing.T) {
	in := snapshot(files{"a/a.py": ""})
	in.CopyTo = func(context.Context, string) error {
		t.Error("a copy was made")
		return fs.ErrClosed
	}
	forms := checkers(t, sandbox.Off, os.Getenv("PATH")).Forms
	want(t, check.Set{Forms: forms, Allow: check.RunTests}, in, spec("shell:true", ""), "ERROR "+check.Blocked)
	for _, program := range []string{"pytest:a/a.py", "gotest:a::TestA", "shell:true"} {
		want(t, check.Set{Forms: forms}, in, spec(program, ""), "ERROR "+check.Blocked)
		want(t, check.Set{Forms: Forms(nil), Allow: check.RunShell}, in, spec(program, ""), "ERROR "+check.Blocked)
		noBubblewrap := Forms(sandbox.New(sandbox.Options{Kind: sandbox.Bubblewrap}))
		want(t, check.Set{Forms: noBubblewrap, Allow: check.RunShell}, in, spec(program, ""), "ERROR sandbox_unavailable")
	}
}

func TestAMissingToolOrCopyIsAnError(t *testing.T) {
	set, in := checkers(t, sandbox.Off, t.TempDir()), snapshot(files{"a/a.py": ""})
	want(t, set, in, spec("pytest:a/a.py", ""), "ERROR pytest_missing")
	want(t, set, in, spec("gotest:a::TestA", ""), "ERROR go_missing")
	in.CopyTo = func(context.Context, string) error { return fs.ErrNotExist }
	want(t, set, in, spec("shell:true", ""), "ERROR sandbox_failed")
}

// failsOnce uses the one folder that lasts from the first try to the second.
const failsOnce = `test -e "$GOCACHE/tried" || { mkdir -p "$GOCACHE/tried"; exit 1; }`

func eachKind(t *testing.T, test func(*testing.T, sandbox.Kind), kinds ...sandbox.Kind) {
	t.Parallel()
	for _, kind := range append(kinds, sandbox.Bubblewrap, sandbox.Landlock) {
		t.Run(kind.String(), func(t *testing.T) {
			t.Parallel()
			test(t, kind)
		})
	}
}

func TestShell(t *testing.T) {
	eachKind(t, func(t *testing.T, kind sandbox.Kind) {
		set, in := checkers(t, kind, os.Getenv("PATH")), snapshot(files{"data": "a\r\nb\r\n"})
		for _, c := range [][3]string{
			{"grep -q b data", "exit:0", "PASS"},
			{"echo PRINTED; echo PRINTED >&2; exit 3", "exit:0", "FAIL shell_failing"},
			{"echo ' 2 '; exit 1", "eq:2", "PASS"},
			{"cat data", "eq:a\nb", "PASS"},
			{"echo PRINTED", "eq:2", "FAIL output_mismatch"},
			{"cat data; exit 1", `regex:(?<=a\n)b$`, "PASS"},
			{"cat data; echo PRINTED", "regex:^b", "FAIL regex_missing"},
			{"no-such-command", "exit:0", "ERROR command_not_found"},
			{"no-such-command 2>/dev/null", "eq:", "ERROR command_not_found"},
			{"no-such-command | wc -l", "eq:0", "ERROR command_not_found"},
			{"./data", "exit:0", "ERROR command_not_executable"},
			{"kill -KILL $$", "eq:", "ERROR command_killed"},
			{"sh -c 'kill -KILL $$'; exit $?", "exit:0", "ERROR command_killed"},
			{"head -c 2000000 /dev/zero", "exit:0", "ERROR limit_exceeded"},
			{failsOnce, "exit:0", "ERROR flaky"},
			{"test -e made || { touch made; exit 1; }", "exit:0", "FAIL shell_failing"},
		} {
			want(t, set, in, spec("shell:"+c[0], c[1]), c[2])
		}
		slow := spec("shell:sleep 20", "eq:")
		slow.Timeout = 200 * time.Millisecond
		want(t, set, in, slow, "ERROR timeout")
	}, sandbox.Off)
}

var pythonTests = files{
	"tests/test_a.py": `import os, subprocess, pytest
def test_passes(): pass
def test_fails(): assert "PRINTED" == ""
@pytest.mark.skip
def test_skipped(): pass
@pytest.mark.xfail
def test_expected_to_fail(): assert False
@pytest.mark.parametrize("n", [1, pytest.param(2, marks=pytest.mark.skip)])
def test_some(n): pass
def test_exits(): os._exit(0)
def test_stops(): pytest.exit("PRINTED", 0)
def test_flaky(): subprocess.run('` + failsOnce + `', shell=True, check=True)
`,
	"tests/test_skipped.py": "import pytest\npytest.importorskip('absent')\ndef test_x(): pass\n",
	"tests/test_broken.py":  "import PRINTED\ndef test_x(): pass\n",
	"tests/test_empty.py":   "",
	"other/pytest.ini":      "[pytest]\naddopts = -q -m slow\n",
	"other/test_b.py":       "def test_x(): pass\n",
}

func TestPytest(t *testing.T) {
	t.Parallel()
	set, in := checkers(t, sandbox.Off, sandboxtest.PythonFirst(t)), snapshot(pythonTests)
	in.Renamed = map[string]string{"old.py": "tests/test_a.py"}
	for node, result := range map[string]string{
		"old.py::test_passes":                    "PASS tests/test_a.py:2",
		"tests/test_a.py::test_some[1]":          "PASS tests/test_a.py:8",
		"tests/test_a.py::test_absent":           "FAIL test_gone tests/test_a.py:0",
		"tests/test_absent.py::test_x":           "FAIL test_gone tests/test_absent.py:0",
		"tests/test_empty.py":                    "FAIL test_gone tests/test_empty.py:0",
		"tests/test_a.py::test_skipped":          "ERROR test_skipped tests/test_a.py:4",
		"tests/test_a.py::test_expected_to_fail": "ERROR test_skipped tests/test_a.py:6",
		"tests/test_a.py::test_some":             "ERROR test_skipped tests/test_a.py:8",
		"tests/test_skipped.py::test_x":          "ERROR test_skipped tests/test_skipped.py:0",
		"other/test_b.py::test_x":                "ERROR test_skipped other/test_b.py:0",
		"tests/test_a.py::test_flaky":            "ERROR flaky tests/test_a.py:12",
		"tests/test_a.py::test_exits":            "ERROR pytest_error",
		"tests/test_a.py::test_stops":            "ERROR pytest_error tests/test_a.py:0",
		"tests/test_broken.py::test_x":           "ERROR pytest_error tests/test_broken.py:0",
	} {
		want(t, set, in, spec("pytest:"+node, ""), result)
	}
}

func TestPytestInEachSandbox(t *testing.T) {
	eachKind(t, func(t *testing.T, kind sandbox.Kind) {
		set, in := checkers(t, kind, sandboxtest.PythonFirst(t)), snapshot(pythonTests)
		want(t, set, in, spec("pytest:tests/test_a.py::test_passes", ""), "PASS tests/test_a.py:2")
		want(t, set, in, spec("pytest:tests/test_a.py::test_fails", ""), "FAIL test_failing tests/test_a.py:3")
	})
}

func TestAPythonWithoutPytestIsAnError(t *testing.T) {
	venv := t.TempDir()
	if err := exec.CommandContext(t.Context(), sandboxtest.Python(t), "-m", "venv", "--without-pip", venv).Run(); err != nil {
		t.Fatal(err)
	}
	want(t, checkers(t, sandbox.Off, filepath.Join(venv, "bin")), snapshot(pythonTests), spec("pytest:tests", ""), "ERROR pytest_missing")
}

var goTests = files{
	"m/go.mod": "module m\ngo 1.22\n",
	"m/a/a_test.go": `package a
import "testing"
func TestPasses(t *testing.T) { t.Run("a (b)", func(*testing.T) {}) }
func TestPassesNot(t *testing.T) { t.Error("PRINTED") }
func TestPanics(t *testing.T) { go panic("PRINTED"); select {} }
func TestSkips(t *testing.T) { t.Run("inner", func(t *testing.T) { t.Skip() }) }
`,
	"m/a/tagged_test.go":  "//go:build never\n\npackage a\nfunc TestTagged(t *testing.T) {}\n",
	"m/broken/a_test.go":  "package a\nimport \"testing\"\nfunc TestA(t *testing.T) { PRINTED }\n",
	"m/offline/a_test.go": "package a\nimport _ \"absent.invalid/x\"\n",
	"m/exits/a_test.go":   "package a\nimport \"testing\"\nfunc TestMain(*testing.M) {}\nfunc TestA(*testing.T) {}\n",
	"m/untested/a.go":     "package a\n",
}

func TestGoTest(t *testing.T) {
	t.Parallel()
	// This go shares the machine's build cache, which spares each case a cold build.
	facts, err := exec.CommandContext(t.Context(), "go", "env", "GOCACHE", "GOROOT").Output()
	sandboxtest.Need(t, err)
	cache, root, _ := strings.Cut(strings.TrimSpace(string(facts)), "\n")
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "go"), fmt.Appendf(nil, "#!/bin/sh\nGOCACHE='%s' exec '%s/bin/go' \"$@\"\n", cache, root), 0o755); err != nil {
		t.Fatal(err)
	}
	set := checkers(t, sandbox.Off, dir+":"+os.Getenv("PATH"))
	for program, result := range map[string]string{
		"./m/a::TestPasses":      "PASS m/a/a_test.go:3",
		"m/a::TestPasses/a (b)":  "PASS m/a/a_test.go:3",
		"m/a::TestPassesNot":     "FAIL test_failing m/a/a_test.go:4",
		"m/a::TestPanics":        "FAIL test_failing m/a/a_test.go:5",
		"m/a::TestPass":          "FAIL test_gone m/a:0",
		"m/a::TestPasses/absent": "FAIL test_gone m/a/a_test.go:0",
		"m/untested::TestA":      "FAIL test_gone m/untested:0",
		"m/absent::TestA":        "FAIL test_gone m/absent:0",
		"m/a::TestSkips":         "ERROR test_skipped m/a/a_test.go:6",
		"m/a::TestTagged":        "ERROR test_skipped m/a/tagged_test.go:4",
		"m/broken::TestA":        "ERROR gotest_error m/broken/a_test.go:3",
		"m/offline::TestA":       "ERROR gotest_error m/offline:0",
		"m/exits::TestA":         "ERROR gotest_error m/exits/a_test.go:4",
	} {
		want(t, set, snapshot(goTests), spec("gotest:"+program, ""), result)
	}
}

func TestGoTestInEachSandbox(t *testing.T) {
	if os.Getenv("CI_COSTLY") != "1" {
		t.Skip("each sandbox builds the standard library afresh; set CI_COSTLY=1")
	}
	eachKind(t, func(t *testing.T, kind sandbox.Kind) {
		want(t, checkers(t, kind, os.Getenv("PATH")), snapshot(goTests), spec("gotest:m/a::TestPasses", ""), "PASS m/a/a_test.go:3")
	})
}
