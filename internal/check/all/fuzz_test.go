package all

import (
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"
	"time"
	"unicode/utf8"

	"assay/internal/check"
	"assay/internal/check/data"
	"assay/internal/syntax"
)

func TestMain(m *testing.M) {
	syntax.ServeIfChild()
	data.ServeIfChild()
	m.Run()
}

// everywhere has one content under any name that a checker may read.
type everywhere struct {
	t       *testing.T
	content string
}

func (e everywhere) Open(name string) (fs.File, error) {
	if !fs.ValidPath(name) || strings.HasPrefix(strings.ToLower(name)+"/", ".git/") {
		e.t.Errorf("%q was opened", name)
	}
	return fstest.MapFS{"f": {Data: []byte(e.content)}}.Open("f")
}

func FuzzProgram(f *testing.F) {
	const table, python = "id,day\n1,2026-01-05\n\"2\",2026-03-01T10:00\n", "N = {'a': [1, -2.5e3, b'\\x00', r\"c\" 'd']}\ndef f(a, *, b: int = 1) -> str: pass\n"
	for _, seed := range [][2]string{
		{"path:a/../b", ""}, {"string:a::one two", "one  two\n"}, {`regex:a::^(?P<n>a)\s+\1$`, "a\na\n"},
		{`config-value:a.json:a.b:[1,{"c":2.0}]`, `{"a": {"b": [1, {"c": 2.0}]}}`},
		{`config-value:a.toml:a.b:"x"`, "[a]\nb = '''\nx'''\n[[c]]\nd = {e = [0x1, 1979-05-27, nan]}\n"},
		{"config-value:a.yml:a.b:true", "x: &x {b: true}\na:\n  <<: *x\n  c: |\n    d\n---\n- !!int 0o7\n"},
		{"symbol:a.go::T.F", "package a\nfunc (T) F() {}\n"}, {"code:a.rb::x = 1", "x = 1 # one\n"}, {"const:a.h::N::8", "#if A\n#define N 8\n#endif\n"},
		{"signature:a.ts::f::a: number", "function f(a: number) {}\n"}, {"py-signature:a.py::f::a, *, b: int = 1 -> str", python},
		{"py-const:a.py::N::{'a': [1, -2500.0, b'\\0', 'cd']}", python},
		{"rowcount:a.csv::>= 2", table}, {"schema:a.csv::id,day", "sep=;\nid;day\n"}, {"nullrate:a.csv::id::<= 0.5", table}, {"domain:a.csv::id::{1,2}", table},
		{"freshness:a.csv::day::>= 2026-01-31", table}, {"reconcile:csv:a.csv~~csv:b.csv", table}, {"snapshot:a", ""},
		{"pytest:a.py::test_a[1]", ""}, {"gotest:./a::TestA/b", ""}, {"shell:true", ""},
	} {
		f.Add(seed[0], seed[1])
	}
	parser := syntax.NewParser()
	defer parser.Close()
	set := New(Options{Parser: parser})

	f.Fuzz(func(t *testing.T, program, content string) {
		for _, kind := range []string{"C1", "C3", "C4", "C5"} {
			spec := check.Spec{Type: kind, Program: program, Expect: "exit:0", Timeout: 2 * time.Second}
			form, _, err := set.Parse(spec)
			run := func(content string) check.Result {
				return set.Run(t.Context(), &check.Snapshot{Files: everywhere{t, content}}, spec)
			}
			got := run(content)
			if strings.HasPrefix(got.Detail, "checker_crashed") || (err != nil || form.Needs > check.Read) && got.Status != check.Error ||
				got.Status != check.Pass && got.Detail == "" {
				t.Fatalf("%s %q on %q: %+v", kind, program, content, got)
			}
			if at := got.Place; at.Line < 0 || at.EndLine < at.Line || at.EndLine > 1+strings.Count(content, "\n")+strings.Count(content, "\r") {
				t.Fatalf("%q on %q is out of place: %+v", program, content, got)
			}
			if got.Status == check.Error || !utf8.ValidString(content) || strings.ContainsAny(content, "\r\ufeff") {
				continue
			}
			if windows := run("\ufeff" + strings.ReplaceAll(content, "\n", "\r\n")); windows != got && !strings.Contains(windows.Detail, "timeout") {
				t.Fatalf("%q on %q gives %+v, but as Windows saves it %+v", program, content, got, windows)
			}
		}
	})
}
