package eval

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"assay/internal/config"
	"assay/internal/diff"
	"assay/internal/git/gittest"
	"assay/internal/model/modeltest"
	"assay/internal/report"
	"assay/internal/run"
	"assay/internal/secret"
	"assay/internal/syntax"
)

func TestMain(m *testing.M) {
	syntax.ServeIfChild()
	os.Exit(m.Run())
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// history returns a folder that holds one bare clone, and a case in it.
func history(t *testing.T) (Clones, Case) {
	gittest.Isolate(t)
	code := func(call string) string {
		return "def total(items):\n    return " + call + "\n" + strings.Repeat("\n", 20) + "LIMIT = 1\n"
	}
	origin, dir := gittest.New(t), t.TempDir()
	c := Case{ID: "sum", Repo: "owner/name", File: "a.py", Lines: Lines{2, 2}}
	c.Parent = origin.Commit("start", gittest.Files{"a.py": code("sum(items)"), "b.py": "def add_up(items):\n    return 0\n", "c.py": "unrelated = 1\n"})
	c.Introducing = origin.Commit("break", gittest.Files{"a.py": code("add_up(items)")})
	origin.Commit("FUTURE fix", gittest.Files{"b.py": "def add_up(items):\n    return FUTURE\n", "AGENTS.md": "FUTURE\n"})
	origin.Git("clone", "--bare", "--quiet", origin.Dir, filepath.Join(dir, "owner+name.git"))
	return Clones{Dir: dir, Folder: os.DirFS(dir)}, c
}

func replay(t *testing.T, env config.Env, clones Clones, cases ...Case) (*Results, string) {
	runner := run.Runner{Host: must(config.LoadHost("", env, nil)), Masker: secret.NewMasker(), Warn: func(string) {}}
	results := must(Run(t.Context(), runner, clones, cases, func(int) {}))
	var text strings.Builder
	if err := results.WriteText(&text); err != nil {
		t.Fatal(err)
	}
	return results, text.String()
}

func TestMeasuresContextWithNoModel(t *testing.T) {
	clones, c := history(t)
	c.Needs = []Place{{"b.py", Lines{1, 2}}, {"c.py", Lines{1, 1}}}
	results, text := replay(t, config.Env{}, clones, c)
	if !strings.Contains(text, "1 of 2 (50%)") || !strings.Contains(text, "missed c.py:1-1") || results.Total.PromptTokens == 0 {
		t.Error(text)
	}
	if holds([]report.Range{{Path: "a", Line: 1, EndLine: 2}, {Path: "a", Line: 4, EndLine: 9}}, Place{"a", Lines{2, 4}}) {
		t.Error("a range with a gap counted as whole")
	}
}

func TestContextIsThatOfTheCallWithTheLabelledLines(t *testing.T) {
	gittest.Isolate(t)
	const lines = 3000
	repo := gittest.New(t)
	c := Case{ID: "split", File: "a b.txt", Lines: Lines{lines, lines}}
	c.Parent = repo.Commit("start", gittest.Files{"other.txt": "x\n"})
	c.Introducing = repo.Commit("grow", gittest.Files{c.File: strings.Repeat(strings.Repeat("- ", 40)+"\n", lines)})
	c.Needs = []Place{{c.File, Lines{1, 2}}, {c.File, Lines{lines - 1, lines}}}
	if _, text := replay(t, config.Env{}, Clones{Dir: repo.Dir}, c); !strings.Contains(text, "1 of 2") || !strings.Contains(text, "missed a b.txt:1-2") {
		t.Error(text)
	}
}

func TestACaseThatCannotRunIsAnError(t *testing.T) {
	clones, good := history(t)
	for want, spoil := range map[string]func(*Case){
		"no clone":             func(c *Case) { c.Repo = "other/thing" },
		"unknown revision":     func(c *Case) { c.Parent = "abcdef12" },
		"does not come before": func(c *Case) { c.Parent, c.Introducing = c.Introducing, c.Parent },
		"does not touch b.py":  func(c *Case) { c.File = "b.py" },
		"a.py:9-9 is over 3":   func(c *Case) { c.Lines = Lines{9, 9} },
		"a.py:20-21 is over 3": func(c *Case) { c.AlsoAt = []Place{{"a.py", Lines{20, 21}}} },
		"past the end":         func(c *Case) { c.Needs = []Place{{"b.py", Lines{1, 3}}} },
	} {
		bad := good
		spoil(&bad)
		if results, text := replay(t, config.Env{}, clones, bad); !strings.Contains(text, want) || results.Total.Errors != 1 || results.Total.Ran != 0 {
			t.Errorf("want %q in:\n%s", want, text)
		}
	}
}

func TestMeasuresAModelUnderOneCeiling(t *testing.T) {
	clones, near := history(t)
	far := near
	far.Lines = Lines{8, 8}
	server := modeltest.New(t, func(request modeltest.Request) modeltest.Reply {
		if strings.Contains(request.System+request.Prompt, "FUTURE") {
			t.Error("the model saw later history")
		}
		return modeltest.Reply{Usage: &modeltest.Usage{Input: 5000, Output: 100},
			Text: `{"summary": "s", "findings": [{"path": "a.py", "quote": "return add_up(items)", "severity": "blocker", "title": "Always zero", "body": "b"}]}`}
	})
	env := config.Env{"ASSAY_MODEL": "m", "ASSAY_MODEL_URL": server.URL, "ASSAY_MODE": "quick"}
	results, text := replay(t, env, clones, near, far)
	for _, want := range []string{"1 of 2 (50%)", "Always zero", "missed a.py:8-8", "Findings per case: 1.0", "10000 in, 200 out"} {
		if !strings.Contains(text, want) || results.Total.Errors > 0 {
			t.Errorf("want %q in:\n%s", want, text)
		}
	}

	env["ASSAY_MAX_TOKENS_PER_RUN"], env["ASSAY_MAX_OUTPUT_TOKENS"] = "20000", "1000"
	results, text = replay(t, env, clones, near, near, near, near, near)
	if total := results.Total; total.Ran == 0 || total.Errors == 0 || total.InputTokens+total.OutputTokens > 20000 {
		t.Error(text)
	}
}

func TestWhereAFindingCounts(t *testing.T) {
	c := Case{File: "a", Lines: Lines{10, 11}, AlsoAt: []Place{{"b", Lines{2, 2}}}}
	change := []*diff.File{{Path: "b", Hunks: diff.Rewrite(strings.Repeat("x\n", 30), "y\n")}}
	for _, test := range []struct {
		finding report.Finding
		found   int
	}{
		{report.Finding{Path: "a", Line: 14}, 1},
		{report.Finding{Path: "a", Line: 15}, 0},
		{report.Finding{Path: "a", Line: 5, EndLine: 7}, 1},
		{report.Finding{Path: "a", Line: 6}, 0},
		{report.Finding{Path: "b"}, 0},
		{report.Finding{Path: "b", Line: 11}, 0},
		{report.Finding{Path: "b", Line: 25, Side: report.Base}, 1},
	} {
		var o Outcome
		test.finding.Source = report.FromModel
		byRule := report.Finding{Source: report.FromRule, Path: "a", Line: 10}
		if o.scoreFindings(c, []report.Finding{byRule, test.finding}, change); o.Found != test.found || o.Findings != 1 {
			t.Errorf("%+v counted %d times", test.finding, o.Found)
		}
	}
}

func TestReadCases(t *testing.T) {
	const one = `{"id": "x", "repo": "o/n", "introducing": "ABCDEF1", "parent": "abcdef2", "file": "a.go", "lines": [1, 2], "kind": "logic"}`
	file := func(old, replacement string) string {
		return fmt.Sprintf("{\"cases\": [\r\n%s]}", strings.Replace(one, old, replacement, 1))
	}
	if cases, err := ReadCases(strings.NewReader("\uFEFF" + file("", ""))); err != nil || cases[0].Introducing != "abcdef1" {
		t.Errorf("got %+v, %v", cases, err)
	}
	for want, content := range map[string]string{
		"is empty":                 " ",
		"UTF-8":                    "{\x00}\x00",
		"over 4 MiB":               strings.Repeat(" ", maxFileBytes+1),
		"0 cases":                  "{}",
		"found a JSON array":       "[" + one + "]",
		"line 2 is not valid JSON": file(`"logic"`, `"logic",`),
		"same id":                  file(one, one+","+one),
		"want owner/name":          file("o/n", "../n"),
		"want a commit id":         file("abcdef2", "main"),
		"two whole numbers":        file("[1, 2]", `"1-2"`),
		"want [first, last]":       file("[1, 2]", "[2, 1]"),
		`in "needs", "path"`:       file(`"kind"`, `"needs": [{"lines": [1, 1]}], "kind"`),
	} {
		if _, err := ReadCases(strings.NewReader(content)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
