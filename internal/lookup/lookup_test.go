package lookup_test

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"assay/internal/git"
	"assay/internal/git/gittest"
	"assay/internal/lookup"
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

func open(t *testing.T, origin *gittest.Repo, base, head string) *lookup.Repo {
	local, parser := must(git.Open(t.Context(), origin.Dir)), syntax.NewParser()
	t.Cleanup(func() { parser.Close(); local.Close() })
	return lookup.New(lookup.Options{
		Head: local.Tree(git.ID(head)), Base: local.Tree(git.ID(base)), Parser: parser,
		Hidden: func(path string) bool { return path == "hidden.go" },
	})
}

func repoOf(t *testing.T, files gittest.Files) *lookup.Repo {
	origin := gittest.New(t)
	commit := origin.Commit("all", files)
	return open(t, origin, commit, commit)
}

func grep(t *testing.T, repo *lookup.Repo, query lookup.Query) (places []string, cut bool) {
	t.Helper()
	matches, cut, err := repo.Grep(t.Context(), query)
	if err != nil {
		t.Fatal(err)
	}
	for _, match := range matches {
		places = append(places, fmt.Sprint(match.Path, ":", match.Line))
	}
	return places, cut
}

func TestSeesOnlyThePinnedCommits(t *testing.T) {
	origin := gittest.New(t)
	base := origin.Commit("base", gittest.Files{"a.go": "needle\n"})
	origin.Symlink("link.go", "hidden.go")
	head := origin.Commit("head", gittest.Files{"a.go": "\nneedle\n", "hidden.go": "needle\n", "b\n:c.go": "needle", ".gitattributes": "* binary\n"})
	origin.Commit("later", gittest.Files{"later.go": "needle\n"})
	repo := open(t, origin, base, head)

	for side, want := range map[lookup.Side][]string{lookup.Head: {"a.go:2", "b\n:c.go:1"}, lookup.Base: {"a.go:1"}} {
		if got, cut := grep(t, repo, lookup.Query{Side: side, Pattern: "needle"}); !slices.Equal(got, want) || cut {
			t.Errorf("side %d: got %q, cut %t; want %q", side, got, cut, want)
		}
	}
	for _, path := range []string{"hidden.go", "link.go", "later.go", "./hidden.go", "../a.go", "."} {
		if _, err := repo.Read(t.Context(), lookup.Head, path); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("reading %s gave %v", path, err)
		}
	}
	if got := must(repo.List(t.Context(), lookup.Head, "*.go")); !slices.Equal(got, []string{"a.go", "b\n:c.go"}) {
		t.Errorf("listed %q", got)
	}
}

func TestGrepAgreesWithRegexp(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	join := func(most int, pieces ...string) (text string) {
		for range 1 + random.IntN(most) {
			text += pieces[random.IntN(len(pieces))]
		}
		return text
	}
	lines := make([]string, 90)
	for i := range lines {
		lines[i] = join(6, "a", "B", "ab", "é", "É", " ", "--help", "(", `\E`, "#")
	}
	repo := repoOf(t, gittest.Files{"f.txt": strings.Join(lines, "\n")})
	for range 40 {
		pattern := join(3, "a", "b", "(?i:B)", "(?i:é)", "(ab|B)", "a?", "(a+)+", `\(`, "--help", `\\E`, "|#", "$", "[^a]")
		var want []string
		for i, line := range lines {
			if regexp.MustCompile(pattern).MatchString(line) {
				want = append(want, fmt.Sprint("f.txt:", i+1))
			}
		}
		if got, _ := grep(t, repo, lookup.Query{Pattern: pattern}); !slices.Equal(got, want) {
			t.Errorf("%q matched %v, want %v", pattern, got, want)
		}
	}
}

func TestGrepKeepsToItsLimits(t *testing.T) {
	repo := repoOf(t, gittest.Files{
		"a.go": "hit\nhits\nhit\n", "big.go": strings.Repeat("hit\n", git.MaxSearchFileBytes), "long.txt": strings.Repeat("a", 1<<16) + " hit",
	})
	for query, want := range map[lookup.Query]string{
		{Pattern: "hit", Glob: "a.go", Max: 2}:             "[a.go:1 a.go:2] true",
		{Pattern: "hit", Glob: "a.go", Max: 2, Word: true}: "[a.go:1 a.go:3] false",
		{Pattern: "h.t", Glob: "a.go", Literal: true}:      "[] false",
		{Pattern: "hit", Glob: "big.go"}:                   "[] true",
		{Pattern: "^(a+)+$", Glob: "*.txt"}:                "[] false",
	} {
		if got := fmt.Sprint(grep(t, repo, query)); got != want {
			t.Errorf("%+v gave %s, want %s", query, got, want)
		}
	}
	if matches, _, _ := repo.Grep(t.Context(), lookup.Query{Pattern: "hit", Glob: "*.txt"}); matches[0].Text != "…hit" {
		t.Errorf("a long line was cut to %.50q", matches[0].Text)
	}
	for _, pattern := range []string{"", "a\nb", "(", strings.Repeat("a{1000}", 4), strings.Repeat("a", 1001)} {
		if _, _, err := repo.Grep(t.Context(), lookup.Query{Pattern: pattern}); err == nil {
			t.Errorf("%.20q was accepted", pattern)
		}
	}
	if _, err := repo.Scan(t.Context(), lookup.Names{Names: []string{"hit"}}, func(string, lookup.Match) {}); err != nil || !repo.Partial() {
		t.Errorf("a scan that passed over a file gave %v, and Partial is %t", err, repo.Partial())
	}
}

func TestFindsDefinitionsAndReferences(t *testing.T) {
	repo := repoOf(t, gittest.Files{
		"a.go":  "package p\n\nfunc (s *Server) Stop() {}\n\nfunc (c *Client) Stop() {}\n",
		"b.go":  "package p\n\n// Stop is here a comment.\nfunc main() {\n\ts.Stop()\n\ts.Stopped()\n}\n",
		"c.lua": "Stop()\n",
	})
	definitions, cut, err := repo.Definitions(t.Context(), "Server::Stop")
	if err != nil || cut || len(definitions) != 1 || definitions[0].Text != "func (s *Server) Stop() {}" {
		t.Errorf("definitions: %+v, %t, %v", definitions, cut, err)
	}
	references, cut, err := repo.References(t.Context(), "Stop")
	want := []lookup.Reference{
		{Match: lookup.Match{Path: "b.go", Line: 5, Text: "\ts.Stop()"}, Within: "main", Parsed: true},
		{Match: lookup.Match{Path: "c.lua", Line: 1, Text: "Stop()"}},
	}
	if err != nil || cut || !slices.Equal(references, want) {
		t.Errorf("references: %+v, %t, %v", references, cut, err)
	}
}

func TestDistance(t *testing.T) {
	near := lookup.PlaceOf("a/b/c.go")
	for path, want := range map[string]int{"a/b/c.go": 0, "a/b/d.go": 1, "a/e.go": 2, "a/b/x/e.go": 2, "z/e.go": 4} {
		if got := near.Distance(path); got != want {
			t.Errorf("%s is at %d, want %d", path, got, want)
		}
	}
}
