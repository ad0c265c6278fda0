package tool

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"assay/internal/audit"
	"assay/internal/git"
	"assay/internal/git/gittest"
	"assay/internal/lookup"
	"assay/internal/model"
	"assay/internal/secret"
	"assay/internal/syntax"
)

const hostKey = "Zq7host0key9Xw4Lm2Pv8Rt5"

// token is put together so that no scanner finds one in this file.
var token = "ghp" + "_" + "aB3dE5fG7hJ9kL1mN2pQ4rS6tU8vW0xYz1C2"

func TestMain(m *testing.M) {
	syntax.ServeIfChild()
	m.Run()
}

// outside notes what it is sent, and answers with reply.
type outside struct {
	sent  []string
	reply string
}

func (*outside) Tools() []model.Tool {
	object := json.RawMessage(`{"type":"object"}`)
	return []model.Tool{{Name: "fetch", Description: "\u202e" + hostKey, Parameters: object}, {Name: "read_issue", Parameters: object}}
}

func (o *outside) Send(_ context.Context, _ string, arguments json.RawMessage) (string, error) {
	o.sent = append(o.sent, string(arguments))
	return o.reply, nil
}

type world struct {
	t       *testing.T
	options Options
	*Box
	outside
	records []audit.ToolCall
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// newWorld has a base, a head that adds files, and a later commit that no tool may see.
func newWorld(t *testing.T, files gittest.Files) *world {
	repo := gittest.New(t)
	base := repo.Commit("Base", gittest.Files{"a.txt": "old\n", "hidden.txt": "UNSEEN\n"})
	repo.Symlink("link", "hidden.txt")
	repo.Write(gittest.Files{"a.txt": "one\ntwo\nthree\nfour\n"})
	head := repo.Commit("Head", files)
	repo.Commit("Later", gittest.Files{"a.txt": "UNSEEN\n", "later.txt": "UNSEEN\n"})

	local, parser := must(git.Open(t.Context(), repo.Dir)), syntax.NewParser()
	t.Cleanup(func() {
		parser.Close()
		local.Close()
	})
	w := &world{t: t}
	w.options = Options{
		Repo: lookup.New(lookup.Options{
			Head: local.Tree(git.ID(head)), Base: local.Tree(git.ID(base)), Parser: parser, Hidden: func(path string) bool { return path == "hidden.txt" },
		}),
		Extra: &w.outside, Secrets: secret.NewScanner(secret.NewMasker(hostKey)),
		Record: func(call audit.ToolCall) error {
			w.records = append(w.records, call)
			return nil
		},
	}
	w.Box = New(w.options)
	return w
}

// call takes a tool's name, a space and its arguments.
func (w *world) call(line string) string {
	name, arguments, _ := strings.Cut(line, " ")
	return w.Call(w.t.Context(), model.ToolCall{Name: name, Arguments: arguments})
}

func (w *world) want(results map[string]string) {
	w.t.Helper()
	for line, want := range results {
		if got := w.call(line); got != want {
			w.t.Errorf("%s gave\n%s\nwant\n%s", line, got, want)
		}
	}
}

func (w *world) wantRefused(results map[string]string) {
	w.t.Helper()
	for line, words := range results {
		if got := w.call(line); !strings.HasPrefix(got, "ERROR: ") || !strings.Contains(got, words) {
			w.t.Errorf("%.200s gave %.200q, want an error with %q", line, got, words)
		}
	}
}
