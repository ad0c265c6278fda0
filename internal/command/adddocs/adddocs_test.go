package adddocs

import (
	"encoding/json"
	"strings"
	"testing"

	"assay/internal/command"
	"assay/internal/command/commandtest"
	"assay/internal/config"
	"assay/internal/git/gittest"
	"assay/internal/model/modeltest"
	"assay/internal/report"
	"assay/internal/report/render"
)

type offer struct {
	Path        string `json:"path"`
	Quote       string `json:"quote"`
	Replacement string `json:"replacement"`
}

func document(t *testing.T, head gittest.Files, options config.AddDocsOptions, offers ...offer) (*report.Report, command.View, *modeltest.Server) {
	t.Helper()
	text, _ := json.Marshal(map[string][]offer{"suggestions": offers})
	server := modeltest.New(t, modeltest.InTurn(modeltest.Reply{Text: string(text)}))
	job := commandtest.Job(t, gittest.Files{"README": "x\n"}, head, server)
	job.Settings.Commands.AddDocs = options
	r, err := Command.Run(t.Context(), job)
	if err != nil {
		t.Fatal(err)
	}
	return r, command.View{Settings: job.Settings, Change: job.Change, MaySuggest: true, Footer: render.Footer(r, 0)}, server
}

const (
	goFile = "package a\n\nfunc F() {\n\tg()\n}\n"
	pyFile = "class A:\n    @cache\n    def f(\n        self,\n    ):\n        return 1\n"
	pyDef  = "    def f(\n        self,\n    ):"
)

func TestOnlyDocumentationIsAdded(t *testing.T) {
	cases := []struct{ path, file, quote, with, want string }{
		{"doc.go", goFile, "func F() {", "// F calls g.\n//\n// It is quick.\nfunc F() {", "Document `F`"},
		{"doc.py", pyFile, pyDef, pyDef + "\n        \"\"\"One.\n\n        :return: 1\n        \"\"\"", "Document `A.f`"},
		{"class.py", pyFile, "class A:", "class A:\n    \"\"\"An A.\"\"\"\n", "Document `A`"},
		{"doc.rs", "#[derive(Debug)]\nstruct S;\n", "#[derive(Debug)]\nstruct S;", "/// An S.\n#[derive(Debug)]\nstruct S;", "Document `S`"},
		{"doc.ts", "export function f() {}\r\n", "export function f() {}", "/**\n * Does nothing.\n */\nexport function f() {}", "Document `f`"},
		{"Doc.java", "class D {\n  @Override\n  void f() {}\n}\n", "@Override\n  void f() {}", "/** Runs. */\n  @Override\n  void f() {}", "Document `D.f`"},
		{"doc.c", "int f(void) { return 1; }", "int f(void) { return 1; }", "/* One. */\nint f(void) { return 1; }", "Document `f`"},
		{"doc.rb", "def f\nend\n", "def f", "# Does nothing.\ndef f", "Document `f`"},

		{"rename.go", goFile, "func F() {", "// G calls g.\nfunc G() {", errAlters.Error()},
		{"disable.go", goFile, "\tg()", "\t/*\n\tg()\n\t*/", errAlters.Error()},
		{"blank.go", goFile, "func F() {", "\nfunc F() {", errAlters.Error()},
		{"code.go", goFile, "func F() {", "// F.\nfunc init() { run() }\nfunc F() {", errAddsCode.Error()},
		{"open.go", "package a\n\nfunc F() {}\n/* end */\n", "func F() {}", "/* F\nfunc F() {}", errAddsCode.Error()},
		{"string.go", "package a\n\nconst S = `\nfunc F() {}\n`\n", "func F() {}", "// F.\nfunc F() {}", errAddsCode.Error()},
		{"format.py", pyFile, pyDef, pyDef + "\n        f\"\"\"{run()}\"\"\"", errAddsCode.Error()},
		{"second.py", "def f():\n    'Old.'\n", "def f():", "def f():\n    'New.'", errAddsCode.Error()},
		{"macro.c", "#define A \\\nint f(void);\n", "int f(void);", "// F.\nint f(void);", errAddsCode.Error()},
		{"body.go", goFile, "\tg()", "\t// Call it.\n\tg()", errNoDefinition.Error()},
		{"cgo.go", "package a\n\nimport \"C\"\n", `import "C"`, "// int run();\nimport \"C\"", errNoDefinition.Error()},
		{"generate.go", goFile, "func F() {", "//go:generate run\nfunc F() {", errActs.Error()},
		{"Escape.java", "class E {}\n", "class E {}", `// \u000a class F {}` + "\nclass E {}", errActs.Error()},
		{"example.py", pyFile, "class A:", "class A:\n    '''\n    >>> run()\n    '''", errActs.Error()},
		{"example.rs", "fn f() {}\n", "fn f() {}", "/// F.\n///\n///     run();\nfn f() {}", errActs.Error()},
		{"unsure.py", "x = (\ny = '\ndef f():\n    pass\n", "def f():", "# F.\ndef f():", errUnparsed.Error()},
		{"other.sh", "f() { :; }\n", "f() { :; }", "# F.\nf() { :; }", "file not sent to the model"},
	}
	head := gittest.Files{}
	var offers []offer
	for _, c := range cases {
		head[c.path], offers = c.file, append(offers, offer{c.path, c.quote, c.with})
	}
	r, _, _ := document(t, head, config.AddDocsOptions{}, offers...)
	got := map[string]string{}
	for _, s := range r.Suggestions {
		got[s.Path] = s.Title
	}
	for _, d := range r.Dropped {
		got[d.Path] = d.Reason
	}
	for _, c := range cases {
		if got[c.path] != c.want {
			t.Errorf("%s: got %q, want %q", c.path, got[c.path], c.want)
		}
	}
}

func TestOptionsNarrowIt(t *testing.T) {
	const file = "def f():\n    pass\n\ndef ff():\n    pass\n"
	r, view, server := document(t, gittest.Files{"lib/a.py": file, "lib/data.py": file}, config.AddDocsOptions{Style: "Numpy", File: "./a.py", Symbol: "f"},
		offer{"lib/a.py", "def f():", "def f():\n    'F.'"}, offer{"lib/a.py", "def ff():", "def ff():\n    'FF.'"})
	if prompt := server.Requests()[0].Prompt; !strings.Contains(prompt, "Numpy") || strings.Contains(prompt, `File "lib/data.py"`) {
		t.Errorf("the prompt:\n%s", prompt)
	}
	if len(r.Suggestions) != 1 || r.Dropped[0].Reason != errOtherSymbol.Error() {
		t.Fatalf("kept %+v, dropped %+v", r.Suggestions, r.Dropped)
	}
	post := Command.Post(r, view)
	t.Log("\n" + post.Comment.String())
	if len(post.Suggestions) != 1 || !strings.Contains(post.Comment.String(), "Document `f` (on the diff)") {
		t.Errorf("%d on the diff, and:\n%s", len(post.Suggestions), post.Comment)
	}

	r.Suggestions[0].Replacement = "def g():"
	if post := Command.Post(r, view); len(post.Suggestions) > 0 || strings.Contains(post.Comment.String(), "def g") {
		t.Errorf("an edited plan changed a line:\n%s", post.Comment)
	}
}
