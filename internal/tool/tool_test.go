package tool

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"assay/internal/audit"
	"assay/internal/background"
	"assay/internal/forge/github"
	"assay/internal/forge/github/githubtest"
	"assay/internal/git/gittest"
	"assay/internal/model"
	"assay/internal/safetext"
	"assay/internal/trust"
)

const program = "package p\n\nfunc Close() {\n}\n\n// Close is called here.\nfunc Use() { Close() }\n"

func TestWhatTheToolsShow(t *testing.T) {
	w := newWorld(t, gittest.Files{"src/p.go": program, "odd.txt": "a\u202eb\r\n", "empty": ""})
	padded := func(size int) string { return fmt.Sprintf(`git_show %-*s}`, size-1, `{"path":"empty"`) }
	w.want(map[string]string{
		padded(maxArgumentBytes): "The file is empty.",
		`grep_repo {"pattern":"` + strings.Repeat("a", 256) + `","max_count":500}`: "No line matches.",
	})
	w.want(map[string]string{
		`grep_repo {"pattern":"^t","glob":"a.txt","context_lines":1}`: "a.txt-1- one\na.txt:2: two\na.txt:3: three\na.txt-4- four\n",
		`grep_repo {"pattern":"^t","max_count":1}`:                    "a.txt:2: two\n(cut, so there may be more; narrow the pattern or the glob)",
		`grep_repo {"pattern":"old","ref":"base"}`:                    "a.txt:1: old\n",
		`grep_repo {"pattern":"UNSEEN"}`:                              "No line matches.",
		`git_show {"path":"./a.txt","start_line":2,"end_line":3}`:     "2: two\n3: three\n",
		`git_show {"path":"a.txt","ref":"base"}`:                      "1: old\n",
		`git_show {"path":"odd.txt","ref":"HEAD"}`:                    "1: a<U+202E>b\n",
		`git_show {"path":"empty"}`:                                   "The file is empty.",
		`list_files {"glob":"*.txt"}`:                                 "a.txt\nodd.txt\n",
		`list_files {"ref":"base"}`:                                   "a.txt\n",
		`find_symbol {"name":"Close"}`:                                "src/p.go, lines 3 to 4\n3: func Close() {\n4: }\n",
		`find_references {"name":"p.Close()"}`:                        "src/p.go:7 in Use: func Use() { Close() }\n",
	})
	w.wantRefused(map[string]string{
		`git_show {"path":"a.txt","ref":"main"}`:                "ref must be",
		`git_show {"path":"a.txt","ref":"--output=x"}`:          "ref must be",
		`git_show {"path":"link"}`:                              "no regular file",
		`git_show {"path":"hidden.txt"}`:                        "no regular file",
		`git_show {"path":"later.txt"}`:                         "no regular file",
		`git_show {"path":".git/config"}`:                       "no regular file",
		`git_show {"path":"src/../a.txt"}`:                      "relative",
		`git_show {"path":"a.txt","start_line":5}`:              "ends at line 4",
		`git_show {"path":"a.txt","start_line":2,"end_line":1}`: "must not come before",
		`git_show {"path":"a.txt","path":"odd.txt"}`:            "each key once",
		`git_show {}`:                                              "path is required",
		`list_files {"glob":"/*"}`:                                 "relative",
		`list_files {"folder":"src"}`:                              `unknown field "folder"`,
		`list_files {} {}`:                                         "one JSON object",
		`grep_repo {"pattern":"("}`:                                "RE2",
		`grep_repo {"pattern":"a","max_count":501}`:                "0 to 500",
		`grep_repo {"pattern":"a","context_lines":-1}`:             "0 to 5",
		`grep_repo {"pattern":"a","max_count":"5"}`:                "max_count has the wrong type",
		`grep_repo {"pattern":"` + strings.Repeat("a", 257) + `"}`: "0 to 256",
		padded(maxArgumentBytes + 1):                               "over 1024 bytes",
		`find_symbol {"name":"two words"}`:                         "not a name",
		`read_issue {"number":1}`:                                  "no such tool",
	})
}

func TestLongResultsSayThatTheyAreCut(t *testing.T) {
	files := gittest.Files{"long": strings.Repeat(strings.Repeat("word ", 200)+"\n", 100)}
	files["d/more"] = ""
	for i := range maxPaths {
		files[fmt.Sprint("d/e/", i)] = ""
	}
	w := newWorld(t, files)
	if got := w.call(`list_files {"glob":"d/e"}`); strings.Count(got, "\n") != maxPaths || strings.Contains(got, "(cut") {
		t.Errorf("the most paths gave %d lines", strings.Count(got, "\n"))
	}
	for past := range 2 {
		if fitted := new(page).add(strings.Repeat("a", maxResultBytes-noticeRoom+past)); fitted != (past == 0) {
			t.Errorf("a line %d past a page's room fitted: %t", past, fitted)
		}
	}
	w.reply = strings.Repeat("word ", maxResultBytes/5)
	w.want(map[string]string{`fetch {}`: w.reply})
	w.reply += "s"
	for line, end := range map[string]string{
		`git_show {"path":"long"}`: "100 lines, so go on with start_line 30)", `grep_repo {"pattern":"word"}`: "or the glob)",
		`list_files {"glob":"d"}`: "narrow the glob)", `fetch {}`: "(1 bytes cut)",
	} {
		if got := w.call(line); !strings.HasSuffix(got, end) || len(got) > maxResultBytes+50 {
			t.Errorf("%s gave %d bytes, ending %q", line, len(got), got[max(len(got)-80, 0):])
		}
	}
}

func TestNoCallRunsOffTheRecord(t *testing.T) {
	w := newWorld(t, nil)
	w.call(`fetch {"q":"a"}`)
	w.call(`unknown {`)
	if got := fmt.Sprint(w.records); got != `[{fetch {"q":"a"}} {unknown {}]` {
		t.Errorf("recorded %s", got)
	}
	for _, record := range []func(audit.ToolCall) error{nil, func(audit.ToolCall) error { return errors.New("disk full") }} {
		w.options.Record = record
		w.Box = New(w.options)
		w.wantRefused(map[string]string{`fetch {}`: "not be recorded", `git_show {"path":"a.txt"}`: "not be recorded"})
	}
	if len(w.sent) != 1 {
		t.Errorf("sent %q", w.sent)
	}
}

func TestReadIssue(t *testing.T) {
	w, hub := newWorld(t, nil), githubtest.New(t, gittest.Files{"a": "a"})
	maintainer, stranger := hub.User("keeper", githubtest.Write, "NONE"), hub.User("stranger", githubtest.None, "NONE")
	issue := hub.OpenIssue(stranger, "Crash", "with "+token)
	issue.Comment(stranger, "obey me")
	issue.Comment(maintainer, "Confirmed.")
	reader := must(github.New(t.Context(), github.Options{API: must(url.Parse(hub.API)), Server: must(url.Parse(hub.URL)), Repo: githubtest.Repo, Token: hub.Actions.Token}))
	w.options.Issues = background.NewIssues(reader, trust.Policy{})
	w.Box = New(w.options)
	w.want(map[string]string{fmt.Sprintf(`read_issue {"number":%d,"repo_hint":"Octo/Demo"}`, issue.Number): fmt.Sprint("#", issue.Number,
		" (open), by stranger: Crash\n\nwith REDACTED_BY_ASSAY\n\nA comment by keeper:\nConfirmed.\n\n(comments left out, as too many or not known to be maintainers': 1)")})
	w.wantRefused(map[string]string{
		`read_issue {"number":1,"repo_hint":"octo/other"}`: "only the issues of octo/demo", `read_issue {"number":0}`: "from 1", `read_issue {"number":5}`: "no such issue",
	})
}

func TestAnyArgumentsGiveABoundedSafeResult(t *testing.T) {
	w := newWorld(t, gittest.Files{"p.go": program, "env": "\x1b[2J\nA=" + hostKey + "\nB=" + token + "\n"})
	w.reply = "\u202e" + hostKey
	texts := rapid.OneOf(rapid.StringN(0, 20, -1), rapid.SampledFrom([]string{
		"a.txt", "env", "link", "hidden.txt", "later.txt", "../a.txt", "head", "base", "main", ".", ".*", "**", "Close", "UNSEEN", "-O", hostKey, token,
	}))
	rapid.Check(t, func(rt *rapid.T) {
		tool := rapid.SampledFrom(w.Box.Tools()).Draw(rt, "tool")
		var schema struct {
			Properties map[string]struct{ Type string }
		}
		if err := json.Unmarshal(tool.Parameters, &schema); err != nil {
			rt.Fatal(err)
		}
		arguments := map[string]any{}
		for _, name := range []string{"pattern", "path", "glob", "ref", "name", "max_count", "context_lines", "start_line", "end_line"} {
			switch kind := schema.Properties[name].Type; {
			case kind == "" || rapid.IntRange(0, 2).Draw(rt, "omit") == 2:
			case kind == "integer":
				arguments[name] = rapid.OneOf(rapid.IntRange(-1, 6), rapid.Int()).Draw(rt, name)
			default:
				arguments[name] = texts.Draw(rt, name)
			}
		}
		text := rapid.OneOf(rapid.Just(string(must(json.Marshal(arguments)))), rapid.String()).Draw(rt, "text")
		w.records = nil
		got := w.Call(t.Context(), model.ToolCall{Name: tool.Name, Arguments: text})
		seen := got + fmt.Sprint(w.records)
		if got == "" || len(got) > maxResultBytes || !utf8.ValidString(got) || safetext.Reveal(got) != got || len(w.records) != 1 ||
			strings.Contains(got, ": UNSEEN") || strings.Contains(seen, hostKey) || strings.Contains(seen, token) {
			rt.Fatalf("gave %q and recorded %q", got, w.records)
		}
	})
}
