package text

import (
	"strings"
	"testing"
	"time"

	"assay/internal/check"
	"assay/internal/check/checktest"
)

var forms = check.Set{Forms: Forms()}

func expect(t *testing.T, in *check.Snapshot, program, want string) {
	t.Helper()
	checktest.Want(t, program, forms.Run(t.Context(), in, check.Spec{Type: "C3", Program: program}), want)
}

func TestPathsStringsAndRegexes(t *testing.T) {
	in := checktest.Files(
		"src/a.py", "import os\r\n\r\n    TIMEOUT=30\r\nurl = 'a::b' # "+checktest.Secret+"\r\n",
		"wide.txt", checktest.UTF16("one\r\ncafé\r\n"), "latin.txt", "caf\xe9 au lait\n",
	)
	in.Renamed = map[string]string{"old.py": "src/a.py"}
	for program, want := range map[string]string{
		"path:src": "PASS", "path:./src/a.py": "PASS", "path:old.py": "PASS", "path:b.py": "FAIL ref_missing",
		"path:": "ERROR bad_program", "path:../a": "ERROR bad_program",

		"string:old.py::a::b":            "PASS@4 ",
		"string:src/a.py::30\nurl":       "PASS@3 ",
		"string:src/a.py::TIMEOUT = 30":  "FAIL@3 string_missing (near-miss: line 3, ratio 0.91",
		"string:src/a.py::RETRIES":       "FAIL string_missing ",
		"string:wide.txt::café":          "PASS@2 ",
		"string:latin.txt::au lait":      "PASS@1 ",
		"string:latin.txt::café au lait": "ERROR unreadable: latin.txt is in another encoding",
		"string:b.py::x":                 "FAIL file_gone",
		"string:src::x":                  "FAIL file_gone",
		"string:src/a.py::":              "ERROR bad_program",
		"string:/etc/hosts::x":           "ERROR bad_program",

		`regex:src/a.py::TIMEOUT\s*=\s*30$`: "PASS@3 ",
		`regex:src/a.py::^TIMEOUT`:          "FAIL regex_missing",
		`regex:latin.txt::café`:             "ERROR unreadable",
		`regex:src/a.py::(?<n>a)`:           "ERROR bad_program: a named group is written",
		`regex:b.py::a`:                     "FAIL file_gone",
	} {
		expect(t, in, program, want)
	}
}

func TestARunawayRegexIsAnError(t *testing.T) {
	in := checktest.Files("f", strings.Repeat("a", 200)+"!")
	spec := check.Spec{Type: "C3", Program: `regex:f::(a|aa)+\1$`, Timeout: 50 * time.Millisecond}
	checktest.Want(t, spec.Program, forms.Run(t.Context(), in, spec), "ERROR regex_timeout")
}

func TestACostlyHintIsLeftOut(t *testing.T) {
	in := checktest.Files("f", strings.Repeat("a", 100_000))
	expect(t, in, "string:f::b"+strings.Repeat("a", 100_000), "FAIL string_missing ")
}

// Each ratio is that of Python's difflib.
func TestRatio(t *testing.T) {
	for pair, want := range map[[2]string]float64{
		{"abcd", "bcde"}: 0.75, {"tide", "diet"}: 0.25, {"diet", "tide"}: 0.5, {"é😀", "é😀"}: 1, {"ab", "cd"}: 0,
		{"aba", "bca"}: 1.0 / 3, {"ab", "acab"}: 2.0 / 3, {"aab", "abaxb"}: 0.5, {"ab", "aba"}: 0.8, {"ac", "aca"}: 0.8, {"ab", "axbxa"}: 4.0 / 7,
	} {
		m := newMatcher(pair[1], 1000)
		exact, _ := m.ratio(t.Context(), pair[0], want)
		under, _ := m.ratio(t.Context(), pair[0], want+0.01)
		if exact != want || under != 0 {
			t.Errorf("%q: got %v and %v, want %v and 0", pair, exact, under, want)
		}
	}
}
