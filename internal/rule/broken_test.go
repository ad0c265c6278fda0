package rule

import (
	"fmt"
	"strings"
	"testing"

	"assay/internal/syntax"
)

func TestBrokenSyntax(t *testing.T) {
	expectCode(t, []codeCase{
		{"a closer in each language", "blocker A.java:2; blocker a.c:2; blocker a.go:3; blocker a.js:2; blocker a.py:2; blocker a.rb:2; blocker a.rs:2; blocker a.ts:2", tree{
			"a.go": "package a\nfunc f() {\n\tg()\n-}", "a.py": "x = f(\n    1,\n-)", "a.rb": "def f\n  1\n-end", "a.rs": "fn f() {\n    g();\n-}",
			"a.js": "function f() {\n  g()\n-}", "a.ts": "function f() {\n  g()\n-}", "A.java": "class A {\n  int x;\n-}", "a.c": "void f() {\n  g();\n-}",
		}},
		{"balanced, so the grammar is the only witness", "concern A.java:2; blocker a.go:2; concern a.py:2", tree{
			"a.py": "x = 1\n-if x:\n+if x\n    pass", "A.java": "class A {\n-int x;\n+int x\n}", "a.go": "package a\n-var x = 1\n+var x = = 1",
			"a.c": "int x;\n+EXPORT int API f(void) NOTHROW ARGS(1 2);", "a.ts": "let x = 1\n+import defer source * as a from 'a'",
		}},
		{"a bracket in a string is no witness", "concern a.py:2", tree{"a.py": "x = 1\n+y = = ':)'"}},
		{"Go that is newer than the grammar", "", tree{"a.go": "package a\n+var p = new(1 + 2)"}},
		{"not valid before", "", tree{"a.py": "x = (1\n+y = (", "a.go": "package a\nvar x = = 1\n+func (", "new.py": "+x = ("}},
		{"samples", "concern testdata/a.py:2", tree{"testdata/a.py": "x = 1\n+)", "templates/b.py": "x = 1\n+y = {% z %}"}},
		{"rejected before, but balanced", "concern a.c:2", tree{"a.c": "void f() {\n  EACH(a, int *, +) g();\n-}"}},
		{"the preprocessor", "", tree{"a.c": "void f() {\n+#if 1\n+}\n+#endif\n}"}},
		{"a conflict is reported once", "blocker a.py:2", tree{"a.py": "x = 1\n+" + conflictStart + " a\n+y = (\n+" + conflictEnd + " b"}},
		{"too deep", `the rule broken-syntax did not check "a.py": it is over a limit of the parser: 2000 levels of nesting`, tree{
			"a.py": "x = 1\n+y = " + strings.Repeat("[", syntax.MaxDepth+1) + strings.Repeat("]", syntax.MaxDepth+1),
		}},
	})
}

func TestALargeChangeHasOnlySuspectEditsParsed(t *testing.T) {
	files := tree{"y.py": "x = 1\n+y = = 2", "z.py": "x = 1\n+)"}
	for i := range smallChange {
		files[fmt.Sprintf("a%02d.py", i)] = "-x = 1\n+x = 2"
	}
	const want = `concern y.py:2; blocker z.py:2; the rule broken-syntax did not check "a00.py", "a01.py", "a02.py", "a03.py", "a04.py" and 15 more: `
	if got := digest(check(t, files.commit(t))); got != want+errLargeChange.Error() {
		t.Errorf("got %q", got)
	}
}

func TestOnlyBracketsInCodeAreAWitness(t *testing.T) {
	const unknown = "let x = 1\n+export type * from './a'\n+"
	valid, broken, blockers := tree{}, tree{}, []string(nil)
	for i, code := range []string{
		"s.indexOf('foo(')", "s = `(${f(`[`, {a: '}'})}\n+{`", `s = /[(/]\(/.test(s)`, "function f() { return /'[{]/ }", "s = (a) / 2 + '/(' // [",
		`s = 'it\'s (' + "//" + f(1)`, "s = <p>1) it's {f('(')} :(( </p>", "s = a.map(b => <>(<i /></>)", "s = a! / 2 + '/['",
	} {
		name := fmt.Sprintf("a%d.tsx", i)
		valid[name], broken[name] = unknown+code, "let x = 1\n+)))\n+;"+code
		blockers = append(blockers, "blocker "+name+":2")
	}
	expectCode(t, []codeCase{
		{"beside syntax that the grammar lacks", "", valid},
		{"beside a stray bracket", strings.Join(blockers, "; "), broken},
		{"a slash that may be either", "", tree{"a.ts": unknown + "if (x) /[(]/.test(s)"}},
		{"inside JSX", "concern a.jsx:2", tree{"a.jsx": "let x = 1\n+x = <p>{f(1}</p>"}},
		{"a bare ampersand", "", tree{"a.jsx": "let x = 1\n+x = <a href=\"?a=1&b=2\">Q&A & more && :(</a>", "b.tsx": "let x = 1\n+x = <p>1) R&D</p>"}},
		{"an ampersand hides no error", "blocker a.jsx:3", tree{"a.jsx": "let x = <p>R&D</p>\nx = 1\n+)"}},
		{"other languages", "concern a.rb:2; concern a.rs:2", tree{
			"a.rs": "fn f() {}\n+const A: u8 = = 1;\n+const B: &str = r#\"\n+(\"#;", "a.rb": "x = 1\n+y = = 2\n+z = /\\A[(]/\n+w = <<~A\n+  if (\n+A",
		}},
	})
}
