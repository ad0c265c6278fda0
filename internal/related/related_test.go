package related_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"assay/internal/diff"
	"assay/internal/git"
	"assay/internal/git/gittest"
	"assay/internal/lookup"
	"assay/internal/related"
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

type change struct {
	repo  *lookup.Repo
	files []*diff.File
}

func newChange(t *testing.T, before, after gittest.Files) change {
	origin := gittest.New(t)
	base, head := git.ID(origin.Commit("before", before)), git.ID(origin.Commit("after", after))
	local, parser := must(git.Open(t.Context(), origin.Dir)), syntax.NewParser()
	t.Cleanup(func() { parser.Close(); local.Close() })
	hidden := func(path string) bool { return strings.HasPrefix(path, "hidden/") }
	return change{
		lookup.New(lookup.Options{Head: local.Tree(head), Base: local.Tree(base), Parser: parser, Hidden: hidden}),
		must(local.Files(t.Context(), base, head, hidden)),
	}
}

// find checks what must hold of every answer, and returns all its text.
func (c change) find(t *testing.T, budget int) string {
	t.Helper()
	seen := map[string]bool{}
	for _, file := range c.files {
		for _, hunk := range file.Hunks {
			for _, line := range hunk.Lines {
				seen[fmt.Sprint(file.Path, ":", line.New)] = true
			}
		}
	}
	var all strings.Builder
	for _, s := range must(related.Find(t.Context(), c.repo, c.files, budget)) {
		lines := diff.SplitLines(must(c.repo.Read(t.Context(), lookup.Head, s.Path)))
		if want := strings.Join(lines[s.Line-1:s.EndLine], "\n") + "\n"; s.Text != want || s.Why == "" {
			t.Errorf("%+v is not those lines, or has no reason", s)
		}
		for line := s.Line; line <= s.EndLine; line++ {
			at := fmt.Sprint(s.Path, ":", line)
			if seen[at] {
				t.Errorf("%s is repeated", at)
			}
			seen[at] = true
		}
		all.WriteString(s.Text)
	}
	if all.Len() > budget {
		t.Errorf("%d bytes are over the budget of %d", all.Len(), budget)
	}
	return all.String()
}

func expect(t *testing.T, text string, wanted, unwanted []string) {
	t.Helper()
	for _, part := range wanted {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
	for _, part := range unwanted {
		if strings.Contains(text, part) {
			t.Errorf("%q is in:\n%s", part, text)
		}
	}
}

func TestFindsEachKindOfContext(t *testing.T) {
	charge := func(line string) string {
		return "package p\n\nfunc (a *Account) Charge() {\n\t_ = `top`\n" + strings.Repeat("\t_ = 0\n", 10) + line + strings.Repeat("\t_ = 0\n", 10) + "\t_ = `bottom`\n}\n"
	}
	c := newChange(t, gittest.Files{
		"p/charge.go":      charge("\ta.balance = oldRate()\n"),
		"p/rates.go":       "package p\n\nfunc oldRate() int {\n\treturn 111\n}\n\nfunc newRate() int {\n\treturn 222\n}\n\nfunc other() int {\n\treturn 333\n}\n",
		"p/show.go":        "package p\n\nfunc show(b *Account) {\n\tprintln(b.balance, 444)\n}\n",
		"far/away/bill.go": "package away\n\nfunc bill(c Card) {\n\tc.Charge()\n\t_ = 555\n}\n\n// Charge is only mentioned.\nfunc idle() { _ = 666 }\n",
		"p/charge_test.go": "package p\n\nfunc TestIt(t *T) {\n\tx.Charge()\n\t_ = 777\n}\n",
		"hidden/key.go":    "package p\n\nfunc key(c Card) { c.Charge(); _ = 888 }\n",
		"p/other.py":       "def newRate():\n    return 999\n",
	}, gittest.Files{"p/charge.go": charge("\ta.balance = newRate()\n")})
	expect(t, c.find(t, 8000), []string{"top", "bottom", "111", "222", "444", "555", "777"}, []string{"333", "666", "888", "999"})
	expect(t, c.find(t, 230), []string{"top", "bottom"}, []string{"777"})

	c.files[0].Private = "it must stay here"
	if text := c.find(t, 8000); text != "" {
		t.Errorf("a private file gave %q", text)
	}
}

func TestTrimsALongCallerToItsCall(t *testing.T) {
	filler := strings.Repeat("    x = 0\n", 500)
	c := newChange(t, gittest.Files{
		"a.py": "def parse_header(x):\n    return 1\n",
		"b.py": "def long_caller():\n" + filler + "    before = 1\n    parse_header(2)\n    after = 1\n" + filler + "    last = 1\n",
	}, gittest.Files{"a.py": "def parse_header(x):\n    return 2\n"})
	expect(t, c.find(t, 4000), []string{"def long_caller", "before = 1\n    parse_header(2)\n    after = 1"}, []string{"last"})
}

func TestFallsBackOnWordsWithNoGrammar(t *testing.T) {
	script := func(call string) string { return "function deploy()\n  -- nearby\n\n\n\n\n  " + call + "\nend\n" }
	c := newChange(t, gittest.Files{
		"a.lua": script("print(1)"), "b.lua": "function load_config()\n  return 111\nend\n", "c.lua": "x = deploy(222)\n", "d.lua": "x = 333\n",
	}, gittest.Files{"a.lua": script("load_config()")})
	expect(t, c.find(t, 4000), []string{"nearby", "111", "222"}, []string{"333"})
}

func TestKeepsItsPromisesOnAnyText(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"def load_all(x):", "    load_all(y)", "class Box:", "func save() {", "}", "", "\ta.size = save()", "/* c", "*/", "# c", `"""`,
		"\r", "\uFEFF", "é\xff", "end", "function save() {", "x\ry", strings.Repeat("save ", 150)}
	text := func() string {
		lines := make([]string, random.IntN(120))
		for i := range lines {
			lines[i] = pieces[random.IntN(len(pieces))]
		}
		return strings.Join(lines, "\n")
	}
	before, after := gittest.Files{}, gittest.Files{}
	for i := range 48 {
		name := fmt.Sprint(i, []string{".py", ".go", ".js", ".rb", ".c", ".java", ".lua", ".yml"}[i%8])
		switch before[name] = text(); i % 3 {
		case 0:
			cut := random.IntN(len(before[name]) + 1)
			after[name] = before[name][:cut] + "\nsave(load_all)\n" + before[name][cut:]
		case 1:
			after[name] = before[name][:random.IntN(len(before[name])+1)*random.IntN(2)]
		}
	}
	c := newChange(t, before, after)
	for _, budget := range []int{0, 1, 450, 3000, 1 << 20} {
		if text := c.find(t, budget); budget > 1000 && text == "" {
			t.Errorf("a budget of %d gave nothing", budget)
		}
	}
}
