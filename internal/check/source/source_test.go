package source

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"

	"golang.org/x/tools/txtar"

	"assay/internal/check"
	"assay/internal/syntax"
)

var parser = syntax.NewParser()

func TestMain(m *testing.M) {
	syntax.ServeIfChild()
	defer parser.Close()
	m.Run()
}

func run(t testing.TB, name, text, program string) check.Result {
	in := &check.Snapshot{Files: fstest.MapFS{name: {Data: []byte(text)}}}
	form, operand, _ := strings.Cut(program, ":")
	return check.Set{Forms: Forms(parser)}.Run(t.Context(), in, check.Spec{Type: "C3", Program: form + ":" + name + "::" + operand})
}

// Each file in testdata holds sections: "-- NAME --", a source file, a line "==", and then
// lines of "VERDICT[ code][@line] | form:operand". Each is run as saved on Unix and on Windows.
func TestClaims(t *testing.T) {
	files, err := os.ReadDir("testdata")
	if err != nil || len(files) == 0 {
		t.Fatal(files, err)
	}
	for _, file := range files {
		t.Run(file.Name(), func(t *testing.T) {
			archive, err := txtar.ParseFile("testdata/" + file.Name())
			if err != nil {
				t.Fatal(err)
			}
			for _, section := range archive.Files {
				text, claims, found := strings.Cut(string(section.Data), "\n==\n")
				if !found {
					t.Fatalf("%s has no claims", section.Name)
				}
				for line := range strings.Lines(claims) {
					want, program, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " | ")
					expect(t, section.Name, text+"\n", program, want)
					expect(t, section.Name, "\uFEFF"+strings.ReplaceAll(text, "\n", "\r\n"), program, want)
				}
			}
		})
	}
}

func expect(t *testing.T, name, text, program, want string) {
	t.Helper()
	got := run(t, name, text, program)
	verdict, line, hasLine := strings.Cut(want, "@")
	if !strings.HasPrefix(got.Status.String()+" "+got.Detail, verdict) || hasLine && line != strconv.Itoa(got.Place.Line) {
		t.Errorf("%s: %s\n got %v %s @%d\nwant %s", name, program, got.Status, got.Detail, got.Place.Line, want)
	}
}

func TestProgramsAndTheirFiles(t *testing.T) {
	in := &check.Snapshot{
		Files: fstest.MapFS{
			"new.go":    {Data: []byte("package p\nfunc F() {}\n")},
			"dir.go/a":  {},
			"nul.py":    {Data: []byte("X = 1\x00")},
			"latin1.py": {Data: []byte("# caf\xe9\nX = 1\n")},
			"big.py":    {Data: []byte(strings.Repeat("#", syntax.MaxBytes+1))},
			"deep.py":   {Data: []byte("X = " + strings.Repeat("[", 3000) + strings.Repeat("]", 3000))},
			"rivals.rb": {Data: []byte(strings.Repeat("X = 1\n", maxRivals+1))},
		},
		Renamed: map[string]string{"old.go": "new.go"},
	}
	for program, want := range map[string]string{
		"symbol:old.go::F":         "PASS",
		"symbol:./new.go::F":       "PASS",
		"symbol:gone.go::F":        "FAIL file_gone",
		"symbol:dir.go::F":         "FAIL file_gone",
		"symbol:../new.go::F":      "ERROR bad_program",
		"symbol:new.go::":          "ERROR bad_program",
		"symbol:new.go":            "ERROR bad_program",
		"code:new.go::(":           "ERROR bad_program",
		"signature:new.go::F":      "ERROR bad_program",
		"const:new.go::F::":        "ERROR bad_program",
		"const:new.go::::1":        "ERROR bad_program",
		"py-const:latin1.py::X::1": "PASS",
		"py-const:nul.py::X::1":    "ERROR target_unparseable: nul.py: it holds NUL bytes",
		"symbol:big.py::X":         "ERROR target_unparseable: big.py: it is over a limit",
		"py-const:deep.py::X::[]":  "ERROR target_unparseable: deep.py: it is over a limit",
		"const:rivals.rb::X::1":    "ERROR ambiguous",

		"symbol:new.go::" + strings.Repeat("x", maxOperandBytes+1): "ERROR bad_program",
	} {
		got := check.Set{Forms: Forms(parser)}.Run(t.Context(), in, check.Spec{Type: "C3", Program: program})
		if !strings.HasPrefix(got.Status.String()+" "+got.Detail, want) {
			t.Errorf("%.60s: got %v %s, want %s", program, got.Status, got.Detail, want)
		}
	}
}

func TestAParserThatFailsGivesError(t *testing.T) {
	closed := syntax.NewParser()
	closed.Close()
	in := &check.Snapshot{Files: fstest.MapFS{"a.py": {Data: []byte("X = 1\ndef f(): pass\n")}}}
	for _, program := range []string{"symbol:a.py::f", "code:a.py::X", "py-const:a.py::X::1", "const:a.py::X::2", "signature:a.py::f::", "py-signature:a.py::g::"} {
		got := check.Set{Forms: Forms(closed)}.Run(t.Context(), in, check.Spec{Type: "C3", Program: program})
		if got.Status != check.Error || !strings.Contains(got.Detail, "_unparseable") {
			t.Errorf("%s: got %v %s", program, got.Status, got.Detail)
		}
	}
}

func TestAnIntegerIsItsValueInAnyBase(t *testing.T) {
	frames := map[string]string{
		"a.go": "package p\nconst X = %s\n", "a.py": "X = %s\n", "a.js": "const X = %s;\n", "a.rb": "X = %s\n",
		"a.rs": "const X: u64 = %s;\n", "a.c": "#define X %s\n", "a.java": "class A { static final long X = %sL; }\n",
	}
	random := rand.New(rand.NewPCG(1, 2))
	for name, frame := range frames {
		constant := map[bool]string{true: "A.X", false: "X"}[name == "a.java"]
		for range 30 {
			value := random.Int64N(1 << random.IntN(53))
			text := fmt.Sprintf(frame, fmt.Sprintf([]string{"%d", "%#x", "0x%X", "%#b"}[random.IntN(4)], value))
			expect(t, name, text, fmt.Sprintf("const:%s::%d", constant, value), "PASS")
			expect(t, name, text, fmt.Sprintf("const:%s::%d", constant, value+1), "FAIL")
		}
	}
}

// Whatever is cut out of a file, a name that is left only in a comment never passes.
func TestDamageNeverMakesACommentADefinition(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for name, pieces := range map[string][3]string{
		"a.go":   {"package p\nfunc A(x int) { f(x, [2]int{1, 2}) }\n", "// func Ghost() {}\n", "type B struct{ y int }\n"},
		"a.py":   {"def a(x):\n    return [x, (1, 2)]\n", "# def Ghost(): pass\n", "class B:\n    y = 1\n"},
		"a.ts":   {"function a(x: number) { f([x]) }\n", "// function Ghost() {}\n", "class B { y = 1 }\n"},
		"a.java": {"class A { void a(int x) { f(x); } }\n", "// class Ghost {}\n", "class B { int y; }\n"},
		"a.rs":   {"fn a(x: u8) { f([x]) }\n", "// fn Ghost() {}\n", "struct B { y: u8 }\n"},
		"a.rb":   {"def a(x)\n  f([x])\nend\n", "# def Ghost; end\n", "class B\nend\n"},
		"a.c":    {"int a(int x) { return f(x); }\n", "// int Ghost(void) {}\n", "struct B { int y; };\n"},
	} {
		for range 40 {
			head := pieces[0]
			at := random.IntN(len(head))
			text := head[:at] + []string{"", `"`, "(", "}", "'"}[random.IntN(5)] + head[min(at+random.IntN(4), len(head)):] + pieces[1] + pieces[2]
			if got := run(t, name, text, "symbol:Ghost"); got.Status == check.Pass {
				t.Errorf("passed on a comment:\n%s", text)
			}
			if got := run(t, name, text, "symbol:B"); got.Status == check.Fail {
				t.Errorf("failed for what an error hides:\n%s", text)
			}
		}
	}
}
