package rule

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"assay/internal/git"
	"assay/internal/report"
)

const (
	goLoss     = "package a\n-func Load() {}"
	goUser     = "package a\nfunc f() { Load() }"
	pythonLoss = "x = 1\n-def load(): pass"
	scriptLoss = "export const x = 1\n-export function load() {}"
	rustLoss   = "pub fn keep() {}\n-pub fn load() {}"
)

func TestDanglingReferences(t *testing.T) {
	expectCode(t, []codeCase{
		{"Go, renamed", "blocker a.go:2", tree{"a.go": goLoss + "\n+func Read() {}", "b.go": goUser}},
		{"Go, imported from a deleted file", "blocker a/a.go:2", tree{
			"go.mod": "module m", "a/a.go": "-package a\n-func Load() {}", "b.go": "package b\nimport z \"m/a\"\nvar _ = z.Load",
		}},
		{"Go, from another module", "concern a/a.go:2", tree{
			"go.mod": "module m", "a/a.go": goLoss, "b/go.mod": "module n", "b/b.go": "package b\nimport \"m/a\"\nvar _ = a.Load",
		}},
		{"Go, a constant and a method", "blocker a.go:4; blocker a.go:6", tree{
			"a.go": "package a\nconst (\n\tone = iota\n-\ttwo\n)\n-func (T) run() {}", "b.go": "package a\nfunc f(t T) int { t.run(); return two }",
		}},
		{"Python, in the file", "blocker a.py:2", tree{"a.py": pythonLoss + "\nload()"}},
		{"Python, imported", "blocker p/a.py:2; blocker p/b.py:2; blocker p/c.py:2", tree{
			"p/a.py": pythonLoss, "p/b.py": pythonLoss, "p/c.py": pythonLoss,
			"p/u.py": "from .a import load", "v.py": "import p.b\np.b.load()", "w.py": "from p import c as d\nd.load()",
		}},
		{"Python, a method", "concern a.py:2", tree{"a.py": "class A:\n-    def load(self): pass\n    def f(self): self.load()"}},
		{"scripts, imported", "blocker a.ts:2; blocker b/index.js:2", tree{
			"a.ts": scriptLoss, "b/index.js": scriptLoss, "u.tsx": "import { load } from './a.js'", "v.js": "import * as b from './b'\nb.load()",
		}},
		{"scripts, perhaps a global", "concern a.js:2", tree{"a.js": scriptLoss + "\nload()"}},
		{"Java", "blocker p/A.java:3; blocker p/C.java:2", tree{
			"p/A.java": "package p;\nclass A {\n-  static void load() {}\n}", "p/B.java": "package p;\nclass B { void f() { A.load(); } }",
			"p/C.java": "-package p;\n-public class C {}", "q/D.java": "package q;\nimport p.C;\nclass D {}",
		}},
		{"private, in a subclass", "concern A.java:2", tree{"A.java": "class A extends Z {\n-  private void loadAll() {}\n  void f() { loadAll(); }\n}"}},
		{"Rust", "blocker src/a.rs:2; blocker src/b.rs:2", tree{
			"src/a.rs": rustLoss, "src/b.rs": rustLoss + "\nfn f() { load(); }", "src/u.rs": "use crate::a;\nfn f() { a::load(); }",
		}},
		{"Ruby", "concern a.rb:2", tree{"a.rb": "class A\n-  def all_done?\n-  end\nend", "b.rb": "A.new.all_done?"}},
		{"C, with the prototype left", "concern a.c:2", tree{"a.c": "int x;\n-void a_load(void) {}", "a.h": "void a_load(void);", "b.c": "void f() { a_load(); }"}},
	})
}

func TestANameThatIsStillSuppliedIsNoFinding(t *testing.T) {
	const importer = "from a import load"
	expectCode(t, []codeCase{
		{"moved", "", tree{"a.go": goLoss, "b.go": goUser + "\n+func Load() {}"}},
		{"a tagged twin", "", tree{"a.go": goLoss, "a_windows.go": "package a\nfunc Load() {}", "b.go": goUser}},
		{"generated", "", tree{"a.go": goLoss + "\n+//go:generate gen", "b.go": goUser}},
		{"in a schema", "", tree{"a.go": goLoss, "a.proto": "+message Load {}", "b.go": goUser}},
		{"no use of it", "", tree{
			"go.mod": "module m", "a.go": goLoss, "text.go": "package a\n// Load()\nvar s = \"Load()\"", "README.md": "Load()",
			"local.go": "package a\nfunc f(Load func()) { Load() }", "member.go": "package a\nvar v = T{Load: t.Load}",
			"b/b.go": goUser, "c/c.go": "package c\nimport (\n_ \"m\"\n\"n/a\"\n)\nvar _ = a.Load", "tool.go": "//go:build ignore\n" + goUser,
		}},
		{"built in", "", tree{"a.go": "package a\n-func min(a, b int) int { return a }\nvar x = min(1, 2)"}},
		{"now imported", "", tree{"a.py": pythonLoss + "\n+from b import load\nload()", "u.py": importer}},
		{"a star", "", tree{"a.py": pythonLoss + "\n+from b import *\nload()", "u.py": importer}},
		{"now a package", "", tree{"a.py": "-def load(): pass", "a/__init__.py": "+from b import *\n+y = 2", "u.py": importer}},
		{"expected to be missing", "", tree{"a.py": pythonLoss, "u.py": "try:\n    " + importer + "\nexcept ImportError:\n    pass\nwith raises(ImportError):\n    " + importer}},
		{"another module's", "", tree{"p/__init__.py": "", "p/a.py": pythonLoss, "p/u.py": importer, "q/a.ts": scriptLoss, "q/u.ts": "import { load } from 'a'"}},
		{"re-exported", "", tree{"a.ts": scriptLoss + "\n+export { load } from './b'", "u.ts": "import { load } from './a'", "src/a.rs": rustLoss + "\n+pub use b::*;", "src/u.rs": "use crate::a::load;"}},
		{"overloaded or inherited", "", tree{
			"A.java": "class A {\n-  void load() {}\n  void load(int x) {}\n  void f() { load(1); }\n}",
			"B.java": "class B extends Z {\n-  void save() {}\n  void f() { save(); }\n}",
			"a.py":   "class A(Z):\n-    def load(self): pass\n    def f(self): self.load()",
		}},
		{"no longer nested", "", tree{"A.java": "class A {\n-  static class B {}\n  Object b = B.ONE;\n}", "B.java": "+class B {}"}},
		{"a patch to a core class", "", tree{"a.rb": "-class IO\n-  module WaitReadable\n-  end\n-end\nputs(IO::WaitReadable)"}},
		{"now an attribute or a macro", "", tree{
			"a.rb": "class A\n-  def all_done\n-  end\n+  delegate :all_done, to: :b\nend", "b.rb": "a.all_done",
			"a.c": "-void a_load(void) {}\nvoid f() { a_load(); }", "a.h": "+#define a_load() 0",
		}},
	})
}

func TestWhatCannotBeFollowedIsSaid(t *testing.T) {
	const note = "the rule dangling-reference did not check `Load`: "
	expectCode(t, []codeCase{
		{"a cut search", note + errCut.Error(), tree{"a.go": goLoss, "b.go": strings.Repeat("// filler filler filler\n", git.MaxSearchFileBytes/20)}},
		{"an unread file", note + errUnread.Error(), tree{"a.go": goLoss, "b.go": goUser, "ignored.go": "+package a"}},
		{"a syntax error", note + errSpoilt.Error(), tree{"a.go": goLoss, "b.go": "package a\nvar = = Load("}},
	})
}

func TestADanglingReferencePointsAtTheRemovalAndHoldsNoValue(t *testing.T) {
	in := tree{"a.go": goLoss + "\n+var x int", "b.go": goUser, token(1) + ".go": goUser}.commit(t)
	result := check(t, in)
	f := result.Findings[0]
	want := []report.ExcerptLine{{Number: 1, Text: "package a"}, {Number: 2, Text: "func Load() {}"}}
	if f.Rule != "dangling-reference" || f.Side != report.Base || !slices.Equal(f.Excerpt, want) ||
		!strings.Contains(f.Title, "`Load`") || !strings.Contains(f.Body, "b.go:2, ") || strings.Contains(fmt.Sprint(result), token(1)) {
		t.Errorf("got %+v", result)
	}

	in.Waivers = map[ID]Waiver{"dangling-reference": {Paths: []string{"a.go"}}}
	if result := check(t, in); len(result.Findings) != 0 || len(result.Waived) != 1 {
		t.Errorf("waived: got %+v", result)
	}

	named := check(t, tree{"a.py": "x = 1\n-def " + token(2) + "(): pass", "u.py": "from a import " + token(2)}.commit(t))
	if digest(named) != "blocker a.py:2" || strings.Contains(fmt.Sprint(named), token(2)) {
		t.Errorf("got %+v", named)
	}
}

func TestANameThatMayComeFromElsewhereDoesNotBlock(t *testing.T) {
	const deleted, builder = "-def load(): pass", "pub struct A;\n-pub struct ABuilder;\nfn f(b: ABuilder) {}"
	untracked := func(name, patterns string) tree {
		return tree{name: patterns, "p/gen/a.ts": "-export function load() {}", "p/u.ts": "import { load } from './gen/a'"}
	}
	expectCode(t, []codeCase{
		{"a vendored module", "concern six.py:1; concern src/toml/a.py:1", tree{
			"six.py": deleted, "src/toml/__init__.py": "-# toml", "src/toml/a.py": deleted, "u.py": "from six import load", "v.py": "import toml.a\ntoml.a.load()",
		}},
		{"a module of a package that stays", "blocker p/a.py:1; blocker q/b.py:1", tree{
			"p/__init__.py": "", "p/a.py": deleted, "u.py": "from p.a import load", "q/b.py": deleted, "q/u.py": "from .b import load",
		}},
		{"untracked by name", "", untracked(".gitignore", "+a.*")},
		{"untracked with its folder", "", untracked("p/.gitignore", "+/gen/\r\n+!a.ts")},
		{"not untracked", "blocker p/gen/a.ts:1", untracked(".gitignore", "+/gen\n+*.ts\n+!p/**/a.ts\n+a.ts/\n+{p,q}")},
		{"derived", "concern src/a.rs:2; concern src/b.rs:5", tree{
			"src/a.rs": "+#[derive(Builder)]\n" + builder, "src/b.rs": "#[derive(\n    Debug,\n+    Builder,\n)]\n" + builder,
			"src/c.rs": "+#[derive(new)]\nstruct C;\nimpl C {\n-    fn new() -> C { C }\n}\nfn f() { C::new(); }",
		}},
		{"not derived", "blocker src/a.rs:3", tree{"src/a.rs": "#[derive(Serialize)]\n+#[derive(Debug)]\n+#[allow(dead_code)]\n" + builder}},
		{"the language's own", "", tree{
			"a.py": "-def isinstance(a, b): pass\n-class KeyError: pass\nisinstance(1, KeyError)", "src/a.rs": "-trait TryFrom {}\nfn f(a: &dyn TryFrom) {}",
			"p/Math.java": "-package p;\n-class Math {}", "p/B.java": "package p;\nclass B {\n-  interface Runnable {}\n  Runnable r;\n  int x = Math.abs(1);\n}",
		}},
		{"the language's own, but imported", "blocker a.py:2", tree{"a.py": "x = 1\n-def open(): pass", "u.py": "from a import open"}},
		{"in an ignored file", "concern a.go:2; concern a.py:1; concern p/C.java:2", tree{
			"a.go": goLoss, "b.go": goUser, "ignored.go": "package a", "a.py": deleted, "a/ignored.py": "", "u.py": "import a\na.load()",
			"p/C.java": "-package p;\n-public class C {}", "ignored/p/C.java": "class C {}", "D.java": "import p.C;\nclass D {}",
		}},
		{"an ignored file that cannot define it", "blocker a.go:2", tree{"a.go": goLoss, "b.go": goUser, "ignored/a.go": "package a", "ignored.txt": ""}},
		{"an ignored twin", "concern p/a.ts:2", tree{"p/a.ts": scriptLoss, "p/a/load.ignored.ts": "", "p/u.ts": "import { load } from './a'"}},
	})
}
