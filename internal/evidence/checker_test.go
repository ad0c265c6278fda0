package evidence

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"assay/internal/check"
	"assay/internal/check/checktest"
	"assay/internal/check/source"
	textforms "assay/internal/check/text"
	"assay/internal/diff"
	"assay/internal/report"
	"assay/internal/syntax"
)

var parser = syntax.NewParser()

func TestMain(m *testing.M) {
	syntax.ServeIfChild()
	defer parser.Close()
	m.Run()
}

// passing stands for a form that executes.
type passing struct{}

func (passing) Paths() []string { return nil }

func (passing) Run(context.Context, *check.Snapshot) check.Result { return check.Passed(check.Place{}) }

const goFile = `package a

const Limit = 50

// Close is always safe to call.
func Close(f *File) {
	if f == nil { // checked
		return
	}
	log("nothing can go wrong")
	log(` + "`" + `
all is well
` + "`" + `)
}
`

func newChecker() *Checker {
	head := checktest.Files("a.go", goFile, "b.py", "from c import helper\nTIMEOUT = 30\n", "c.kt", "fun close() {}\n",
		".env", "KEY=value\n", "hidden.go", goFile, "README.md", "log(x)\n", "broken.go", "package a\nfunc f( {\n/* g(x)\ng(y)\n")
	head.Files.(fstest.MapFS)["link"] = &fstest.MapFile{Mode: fs.ModeSymlink, Data: []byte(".env")}
	shell := check.Form{Type: "C5", Name: "shell", Needs: check.RunShell, Parse: func(string, check.Spec) (check.Program, error) { return passing{}, nil }}
	return &Checker{
		Forms:  check.Set{Forms: slices.Concat(textforms.Forms(), source.Forms(parser), []check.Form{shell}), Allow: check.RunShell},
		Head:   head,
		Base:   checktest.Files("a.go", strings.Replace(goFile, "50", "20", 1), "old.go", "package a\nfunc Old() {}\n"),
		Parser: parser, Hidden: func(path string) bool { return path == ".env" || path == "hidden.go" },
	}
}

func TestEvidenceDropsOnlyWhatItContradicts(t *testing.T) {
	for program, want := range map[string]check.Status{
		"symbol:a.go::Close":   check.Pass,
		"symbol:a.go::Open":    check.Fail,
		"symbol:b.py::TIMEOUT": check.Pass,
		"symbol:b.py::RETRIES": check.Fail,
		"const:a.go::Limit::5": check.Fail,
		"path:gone.go":         check.Fail,

		"symbol:b.py::helper": check.Error, "symbol:c.kt::close": check.Error, "const:c.kt::x::1": check.Error,
		"shell:true": check.Error, "rs-0": check.Error, "": check.Error, "symbol:a.go": check.Error, "regex:a.go::(": check.Error,
		"string:.env::KEY": check.Error, "string:./.env::KEY": check.Error, "string:link::KEY": check.Error, "path:../a.go": check.Error,
		"string:a.go::REDACTED_BY_ASSAY": check.Error, "string:a.go::<U+202E>": check.Error,
		"string:a.go::" + strings.Repeat("x", MostCheckBytes-len("string:a.go::")):   check.Fail,
		"string:a.go::" + strings.Repeat("x", MostCheckBytes-len("string:a.go::")+1): check.Error,
	} {
		for expect, status := range expectations {
			var f report.Finding
			err := newChecker().Weigh(t.Context(), &f, []report.Evidence{{Check: program, Expect: " " + strings.ToUpper(expect)}})
			held, contradicted := len(f.Evidence) == 1, errors.Is(err, ErrContradicted)
			if held != (want == status) || contradicted != (want != status && want != check.Error) || !contradicted && len(f.Checked) != 1 {
				t.Errorf("%.40s expecting %s: %v, %.200q", program, expect, err, f.Checked)
			}
		}
	}
}

func TestChecksAreBounded(t *testing.T) {
	holds, lie := report.Evidence{Check: "path:a.go", Expect: "pass"}, report.Evidence{Check: "path:a.go", Expect: "fail"}
	var f report.Finding
	if err := newChecker().Weigh(t.Context(), &f, append(slices.Repeat([]report.Evidence{holds}, MostEvidence), lie)); err != nil {
		t.Errorf("ran over %d checks for one finding", MostEvidence)
	}
	if err := newChecker().Weigh(t.Context(), &f, append(slices.Repeat([]report.Evidence{holds}, MostEvidence-1), lie)); !errors.Is(err, ErrContradicted) {
		t.Errorf("a finding's last check gave %v", err)
	}
	tired, slow, blind := newChecker(), newChecker(), newChecker()
	for i := range mostRuns {
		if _, outcome := tired.try(t.Context(), holds); outcome == report.NotCheckable {
			t.Fatalf("check %d was not run", i+1)
		}
	}
	slow.spent, blind.Head = timeForAll, nil
	for name, c := range map[string]*Checker{"runs": tired, "time": slow, "no head": blind} {
		if _, outcome := c.try(t.Context(), lie); outcome != report.NotCheckable {
			t.Errorf("%s: %s", name, outcome)
		}
	}
}

func TestMisshapenEvidenceCostsNothingElse(t *testing.T) {
	for list, want := range map[string]int{
		`null`: 0, `"see line 3"`: 0, `[1, null, {"check": 2}, {"check": "path:a", "expect": "pass"}]`: 1, `{"check": "path:a"}`: 1,
	} {
		var claim Claim
		if err := json.Unmarshal([]byte(`{"steering": {}, "evidence": `+list+`, "title": "t"}`), &claim); err != nil || len(claim.Evidence) != want || claim.Title != "t" {
			t.Errorf("%s: %+v, %v", list, claim, err)
		}
	}
}

func TestRerun(t *testing.T) {
	c := newChecker()
	missing, defined := report.Evidence{Check: "symbol:a.go::Open", Expect: "fail"}, report.Evidence{Check: "symbol:a.go::Close", Expect: "fail"}
	moved := report.Evidence{Check: "symbol:old.go::Old", Expect: "pass"}
	for want, cases := range map[report.Outcome][][]report.Evidence{
		report.Confirmed: {{missing}}, report.Contradicted: {{missing, defined}}, report.NotCheckable: {nil, {moved}, {missing, moved}},
	} {
		for _, held := range cases {
			if got, flip := Rerun(t.Context(), c.Forms, c.Head, parser, held); got != want || (flip != nil) != (want == report.Contradicted) {
				t.Errorf("%v: got %s, want %s", held, got, want)
			}
		}
	}
}

func TestACommentContradictsNoFinding(t *testing.T) {
	for e, want := range map[report.Evidence]report.Outcome{
		{Check: "string:a.go::always safe", Expect: "fail"}:        report.NotCheckable,
		{Check: "regex:./a.go::check(ed)?", Expect: "fail"}:        report.NotCheckable,
		{Check: `regex:a.go::(?s)\A(?!.*checked)`, Expect: "pass"}: report.NotCheckable,
		{Check: "string:broken.go::g(y)", Expect: "fail"}:          report.NotCheckable,
		{Check: "string:a.go::always safe", Expect: "pass"}:        report.Confirmed,
		{Check: "string:a.go::Close", Expect: "fail"}:              report.Contradicted,
		{Check: "regex:a.go::f == nil", Expect: "fail"}:            report.Contradicted,
		{Check: "string:a.go::Open", Expect: "pass"}:               report.Contradicted,
		{Check: "string:README.md::log", Expect: "fail"}:           report.Contradicted,
	} {
		c, held := newChecker(), []report.Evidence{e}
		err := c.Weigh(t.Context(), &report.Finding{}, held)
		if got, _ := Rerun(t.Context(), c.Forms, c.Head, parser, held); got != want || (err != nil) != (want == report.Contradicted) {
			t.Errorf("%v: got %s and %v, want %s", e, got, err, want)
		}
	}
}

func TestJudge(t *testing.T) {
	for given, want := range map[[2]string]report.Outcome{
		{"const:a.go::Limit::50", "pass"}:                 report.Confirmed,
		{"const:a.go::Limit::60", "pass"}:                 report.Contradicted,
		{"symbol:old.go::Old", "fail"}:                    report.Confirmed,
		{"symbol:typo.go::Old", "fail"}:                   report.NotCheckable,
		{"symbol:typo.go::Close", "pass"}:                 report.NotCheckable,
		{"signature:a.go::Close::(f *File)", "unchanged"}: report.Confirmed,
		{"const:a.go::Limit::20", "unchanged"}:            report.Contradicted,
		{"const:a.go::Limit::50", "unchanged"}:            report.Contradicted,
		{"const:a.go::Limit::7", "unchanged"}:             report.NotCheckable,
		{"symbol:old.go::Old", "unchanged"}:               report.NotCheckable,
		{"path:a.go", "maybe"}:                            report.NotCheckable,
		{"shell:true", "pass"}:                            report.NotCheckable,
		{"", "pass"}:                                      report.NotCheckable,
	} {
		if got := newChecker().Judge(t.Context(), Translation{Check: given[0], Expect: given[1]}); got.Outcome != want || got.Reason == "" {
			t.Errorf("%q: got %+v, want %s", given, got, want)
		}
	}
}

func TestAReplacementIsJudgedAgainstTheFileAsItWas(t *testing.T) {
	const kept, dropped, unchecked = "then parses", "", "not checked"
	for _, c := range []struct{ path, text, with, want string }{
		{"a.go", "package a\nvar x = f(1)\n", "var x = f(2)", kept},
		{"a.go", "package a\nvar x = f(1)\n", "", kept},
		{"a.go", "package a\nvar x = f(1)\n", "var x = f(2", dropped},
		{"a.go", "package a\nvar x = f(1)\n", "var x = \x00", dropped},
		{"a.go", "package a\nvar x = f(1\n", "var x = f(1)", kept},
		{"a.go", "package a\nvar x = 1\nfunc g() {}\nvar y = )\n", "var x = 2", unchecked},
		{"a.go", "package a\nvar x = 1\nfunc g() {}\nvar y = )\n", "var x = ]", dropped},
		{"a.py", "def f():\n    return 1\n", "    return (1", dropped},
		{"a.js", "function f() {\nreturn 1\n}\n", "if (x) { return 1", dropped},
		{"a.ts", "let a\nlet b: number\n", "let b: = ", dropped},
		{"A.java", "class A {\nint x = 1;\n}\n", "int x = 1", dropped},
		{"a.rs", "fn f() {\ng(1);\n}\n", "g(1;", dropped},
		{"a.rb", "def f\n1\nend\n", "if x", dropped},
		{"a.c", "int f(void) {\nreturn 1;\n}\n", "return (1;", dropped},
		{"a.JSON", "\uFEFF{\n\"a\": 1\n}\n", `"a": 1,`, dropped},
		{"a.json", "{\n\"a\": 1\n}\n", `"a": 2`, kept},
		{"a.json", "{ // comment\n\"a\": 1\n}\n", `"a": 2`, unchecked},
		{"a.txt", "one\ntwo", "(", unchecked},
	} {
		f := report.Finding{Path: c.path, Line: 2, EndLine: 2, Replacement: &c.with}
		err := newChecker().TryReplacement(t.Context(), &f, &diff.File{Path: c.path, New: c.text})
		if (c.want == dropped) != errors.Is(err, ErrBreaksSyntax) || (err != nil) != (f.Replacement == nil) || !strings.HasSuffix(strings.Join(f.Checked, ""), c.want) {
			t.Errorf("%+v: %v, %q", c, err, f.Checked)
		}
	}
}

func TestOnlyCodeIsFound(t *testing.T) {
	for given, line := range map[[2]string]int{
		{"a.go", "if f == nil {\n  return\n}"}: 7, {"./a.go", "+const Limit = 50"}: 3,
		{"a.go", "// Close is always safe to call."}: 0, {"a.go", "if f == nil { // checked"}: 0,
		{"a.go", "nothing can go wrong"}: 0, {"a.go", "all is well"}: 0, {"a.go", "}"}: 0, {"a.go", ""}: 0,
		{"a.go", "if f != nil {"}: 0, {"a.go", "const Limit = 20"}: 0,
		{"README.md", "log(x)"}: 0, {"hidden.go", "const Limit = 50"}: 0, {"broken.go", "g(y)"}: 0, {"../a.go", "const Limit = 50"}: 0,
	} {
		if at, found := newChecker().FindCode(t.Context(), given[0], given[1]); found != (line > 0) || found && at.Line != line {
			t.Errorf("%q: %+v, %t", given, at, found)
		}
	}
}
