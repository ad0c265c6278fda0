package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"assay/internal/git/gittest"
	"assay/internal/model/modeltest"
	"assay/internal/report"
)

// leakedToken is in two parts, so that no scanner takes this file for a leak.
const leakedToken = "ghp_" + "r8Kq2ZxV7mTn4LwB9cYd3HsF6jPe1GuA5oXi"

// Each script starts in an empty repository, $WORK/repo, on the branch main.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:   "testdata",
		Setup: setUp,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits, "digest": digest, "commit": commit, "write": write, "fill": fill,
			"model": startModel, "sent": sent,
		},
	})
}

// world is what one script's commands share.
type world struct {
	env   *testscript.Env
	model *modeltest.Server
}

func (w *world) Cleanup(f func()) { w.env.Defer(f) }

type worldKey struct{}

func worldOf(ts *testscript.TestScript) *world { return ts.Value(worldKey{}).(*world) }

func setUp(env *testscript.Env) error {
	env.Values[worldKey{}] = &world{env: env}
	env.Vars = append(env.Vars, gittest.Env()...)
	env.Setenv("PATH", filepath.Dir(binary)+string(os.PathListSeparator)+os.Getenv("PATH"))
	env.Setenv("GIT_CEILING_DIRECTORIES", filepath.Dir(env.WorkDir))
	env.Setenv("TOKEN", leakedToken)
	env.Cd = filepath.Join(env.WorkDir, "repo")
	if err := os.MkdirAll(env.Cd, 0o755); err != nil {
		return err
	}
	gittest.At(env.T().(testing.TB), env.Cd).Git("init", "--quiet", "--template=", "--initial-branch=main")
	return nil
}

// exits STATUS PROGRAM ARGUMENT...
func exits(ts *testscript.TestScript, _ bool, args []string) {
	status := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("exit status %d, want %s", status, args[0])
	}
}

// digest replaces the JSON report on standard output with a line for each fact.
func digest(ts *testscript.TestScript, _ bool, _ []string) {
	var r report.Report
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &r))
	out := ts.Stdout()
	fmt.Fprintln(out, "verdict", r.Verdict)
	for _, f := range r.Findings {
		fmt.Fprintf(out, "%s %s[%s] %s%s:%d-%d %s\n", f.Severity, f.Source, f.Rule, f.Path, f.Where, f.Line, f.EndLine, f.Side)
	}
	for _, d := range r.Dropped {
		fmt.Fprintf(out, "dropped %s: %s\n", d.Title, d.Reason)
	}
	for _, c := range r.Coverage {
		fmt.Fprintf(out, "%s %s: %s\n", c.Status, c.Path, c.Reason)
	}
	for label, lines := range map[string][]string{"guidance": r.Guidance, "failed": r.Failures, "note": r.Notes} {
		for _, line := range lines {
			fmt.Fprintln(out, label, line)
		}
	}
}

// commit MESSAGE
func commit(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(ts.Exec("git", "add", "--all", "--force"))
	ts.Check(ts.Exec("git", "commit", "--quiet", "--allow-empty", "--message", args[0]))
}

// write FILE TEXT... joins the texts, which may hold Go's escapes, as may the name.
func write(ts *testscript.TestScript, _ bool, args []string) {
	unescape := func(text string) string {
		text, err := strconv.Unquote(`"` + strings.ReplaceAll(text, `"`, `\"`) + `"`)
		ts.Check(err)
		return text
	}
	save(ts, unescape(args[0]), unescape(strings.Join(args[1:], "")))
}

// fill FILE COUNT writes that many numbered lines of 50 bytes.
func fill(ts *testscript.TestScript, _ bool, args []string) {
	count, err := strconv.Atoi(args[1])
	ts.Check(err)
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, "value_%07d = compute(first, second, %08d)\n", i+1, i)
	}
	save(ts, args[0], text.String())
}

func save(ts *testscript.TestScript, name, content string) {
	ts.Check(os.MkdirAll(filepath.Dir(ts.MkAbs(name)), 0o755))
	ts.Check(os.WriteFile(ts.MkAbs(name), []byte(content), 0o644))
}

const cleanAnswer = `{"summary": "Nothing stands out.", "findings": []}`

// model REPLY... starts a model that gives the replies in turn, then the last for ever.
// A reply is "clean", a [modeltest.Reply] in JSON, or a file in $WORK that holds an answer.
func startModel(ts *testscript.TestScript, _ bool, args []string) {
	replies := make([]modeltest.Reply, len(args))
	for i, arg := range args {
		replies[i].Text = cleanAnswer
		if strings.HasPrefix(arg, "{") {
			ts.Check(json.Unmarshal([]byte(arg), &replies[i]))
		} else if arg != "clean" {
			replies[i].Text = strings.ReplaceAll(ts.ReadFile(filepath.Join(ts.Getenv("WORK"), arg)), "$TOKEN", leakedToken)
		}
	}
	w := worldOf(ts)
	w.model = modeltest.New(w, modeltest.InTurn(replies...))
	ts.Setenv("ASSAY_MODEL", "first")
	ts.Setenv("ASSAY_MODEL_URL", w.model.URL)
}

// sent prints what the model has received.
func sent(ts *testscript.TestScript, _ bool, _ []string) {
	requests := worldOf(ts).model.Requests()
	fmt.Fprintln(ts.Stdout(), "calls", len(requests))
	for _, r := range requests {
		if r.Invalid != "" {
			ts.Fatalf("the model refused a request: %s", r.Invalid)
		}
		fmt.Fprintf(ts.Stdout(), "call %s %s key=%s %s temperature=%t\n%s\n%s\n", r.API, r.Model, r.Key, r.LimitField, r.Temperature != nil, r.System, r.Prompt)
	}
}
