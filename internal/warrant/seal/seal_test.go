package seal

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"pgregory.net/rapid"

	"assay/internal/check"
	"assay/internal/check/all"
	"assay/internal/warrant"
)

// passing keeps a real program's paths, and runs nothing.
type passing struct{ check.Program }

func (passing) Run(context.Context, *check.Snapshot) check.Result { return check.Passed(check.Place{}) }

// newRepo tracks the files. Every well-formed checker passes in it.
func newRepo(files map[string]string) (*Repo, *[]string) {
	tree := fstest.MapFS{}
	for name, content := range files {
		tree[name] = &fstest.MapFile{Data: []byte(content)}
	}
	checkers := all.New(all.Options{Allow: check.RunShell})
	for i, form := range checkers.Forms {
		checkers.Forms[i].Parse = func(operand string, spec check.Spec) (check.Program, error) {
			program, err := form.Parse(operand, spec)
			return passing{program}, err
		}
	}
	warnings := new([]string)
	return &Repo{
		Snapshot: &check.Snapshot{Files: tree, At: func(context.Context, string) (fs.FS, error) { return tree, nil }},
		Checkers: checkers, Head: "c0ffee", Tracked: slices.Sorted(maps.Keys(files)), Now: time.Unix(0, 0), URI: check.CleanPath,
		Warn: func(format string, args ...any) { *warnings = append(*warnings, fmt.Sprintf(format, args...)) },
	}, warnings
}

func claimOf(kind warrant.Kind, checkerType, program string) warrant.Claim {
	return warrant.Claim{ID: "a", Kind: kind, LoadBearing: true, Checkers: []warrant.Checker{warrant.NewChecker(checkerType, program)}}
}

// verifyTest seals a claim on a test, behind both gates, and returns its read-set and watch.
func verifyTest(t *testing.T, repo *Repo, artifact, program string) (readSet, watch string) {
	t.Helper()
	result, err := repo.Verify(t.Context(), Request{
		Artifact: artifact, Claims: []warrant.Claim{claimOf(warrant.Behavior, "C4", program)}, BindingGate: GateFail, StrengthGate: GateFail,
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range result.Warrant.ReadSet {
		readSet += entry.URI + " "
	}
	return strings.TrimSpace(readSet), strings.Join(result.Warrant.Claims[0].Checkers[0].Watch, " ")
}

// The real repository is not here, so its files are stand-ins, and only their hashes are put back.
func TestSealsWhatDorianSealed(t *testing.T) {
	data := os.Getenv("CI_SHARED_DATA")
	if data == "" {
		t.Skip("CI_SHARED_DATA does not name a folder of real sidecars")
	}
	read := func(name string) string {
		content, err := os.ReadFile(filepath.Join(data, "warrants", "production-readiness-audit"+name))
		if err != nil {
			t.Fatal(err)
		}
		return string(content)
	}
	want, err := warrant.Parse(read(".md.warrant"))
	if err != nil {
		t.Fatal(err)
	}
	claims, err := warrant.ParseClaims(read(".claims.json"))
	if err != nil {
		t.Fatal(err)
	}
	files := map[string]string{want.Artifact.URI: "# " + want.Artifact.ContentHash}
	for _, entry := range want.ReadSet {
		files[entry.URI] = "# " + entry.Hash
	}
	files["src/dorian/seal.py"] += "\nclass StrengthGateError: ..."
	repo, _ := newRepo(files)
	repo.Head = want.Artifact.GitRef
	repo.Now, _ = time.Parse(time.RFC3339, want.ProducedBy.CapturedAt)
	result, err := repo.Verify(t.Context(), Request{Artifact: want.Artifact.URI, Claims: claims})
	if err != nil {
		t.Fatal(err)
	}
	got := strings.Replace(string(result.Warrant.Marshal()), result.Warrant.ID, want.ID, 1)
	for _, content := range files {
		got = strings.ReplaceAll(got, fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(content))), strings.Fields(content)[1])
	}
	if got != read(".md.warrant") {
		t.Errorf("sealed as\n%s", got)
	}
}

func TestAPythonTestIsWatchedThroughItsImports(t *testing.T) {
	repo, _ := newRepo(map[string]string{
		"tests/test_a.py": "import json, twice\r\nfrom app.api import (  # why\n  handler as h,\n  routes,\n)\n" +
			"'''\nimport quoted\n'''\ndef test_a():\n    import os, \\\n      late\n    assert h()\n",
		"tests/conftest.py": "import fixtures", "fixtures.py": "", "late.py": "", "quoted.py": "", "unused.py": "",
		"a/twice.py": "", "b/twice.py": "", "tools/json.py": "",
		"src/app/__init__.py": "", "src/app/api/__init__.py": "", "src/app/api/routes.py": "from ..core import *\nfrom ..... import unused",
		"src/app/core.py": "from . import db", "src/app/db.py": "import app.core",
	})
	const direct = "tests/test_a.py late.py src/app/api/__init__.py src/app/api/routes.py"
	readSet, watch := verifyTest(t, repo, "late.py", "pytest:tests/test_a.py::test_a")
	if readSet != direct || watch != direct+" fixtures.py src/app/__init__.py src/app/core.py src/app/db.py tests/conftest.py" {
		t.Errorf("read %s\nwatches %s", readSet, watch)
	}
}

func TestAGoTestIsWatchedThroughItsImports(t *testing.T) {
	repo, _ := newRepo(map[string]string{
		"svc/go.mod":        "module example.test/svc\n",
		"svc/api/a_test.go": `package api; import ("fmt"; "example.test/svc/db"; "example.test/svcs/other")`,
		"svc/db/db.go":      `package db; import "example.test/svc"`,
		"svc/db/db_test.go": `package db; import "example.test/svc/other"`,
		"svc/root.go":       "package svc", "svc/other/o.go": "package other",
	})
	readSet, watch := verifyTest(t, repo, "svc/go.mod", "gotest:./svc/api::TestA")
	if readSet != "" || watch != "svc/api svc/api/a_test.go svc/db/db.go svc/go.mod svc/root.go" {
		t.Errorf("read %s\nwatches %s", readSet, watch)
	}
}

func TestFollowingImportsStopsAndSaysSo(t *testing.T) {
	for past := range 2 {
		// The test and the file that it imports itself do not count.
		files := map[string]string{}
		for i := range 2 + maxImports + past {
			files[fmt.Sprintf("m%d.py", i)] = fmt.Sprint("import m", i+1)
		}
		repo, warnings := newRepo(files)
		_, watch := verifyTest(t, repo, "m0.py", "pytest:m0.py")
		if got := len(strings.Fields(watch)); got != 2+maxImports || strings.Contains(fmt.Sprint(*warnings), "only the nearest are watched") != (past > 0) {
			t.Errorf("%d past the limit: %d watches; warned %q", past, got, *warnings)
		}
	}
}

func TestAWatchThatMatchesNothingIsNamed(t *testing.T) {
	for watch, want := range map[string]int{"src/a.py": 0, "./src/": 0, "*.py": 0, `src\a.py`: 1, "/src/a.py": 1, "lib/*": 1} {
		repo, warnings := newRepo(map[string]string{"src/a.py": ""})
		claim := claimOf(warrant.Fact, "C3", "path:src/a.py")
		claim.Checkers[0].Watch = []string{watch}
		if _, err := repo.Verify(t.Context(), Request{Artifact: "src/a.py", Claims: []warrant.Claim{claim}}); err != nil || len(*warnings) != want {
			t.Errorf("%s: %v; warned %q", watch, err, *warnings)
		}
	}
}

func TestRisk(t *testing.T) {
	repo, _ := newRepo(nil)
	for _, c := range []struct {
		checkers           string
		behavior, quantity Risk
	}{
		{"C3 path, C3 symbol, C5 shell", High, High},
		{"C3 string, C3 regex", High, Low},
		{"C3 code, C1 rs-0, C5 snapshot, C5 rowcount", Medium, Low},
		{"C3 py-signature, C3 signature, C3 py-const, C3 const, C3 config-value, C4 pytest, C4 gotest", Low, Low},
	} {
		for form := range strings.SplitSeq(c.checkers, ", ") {
			for kind, want := range map[warrant.Kind]Risk{warrant.Behavior: c.behavior, warrant.Quantity: c.quantity, warrant.Fact: Low} {
				if got := repo.backing(claimOf(kind, form[:2], form[3:]+":a"), nil).Risk; got != want {
					t.Errorf("a %s claim on %s is %s, want %s", kind, form, got, want)
				}
			}
		}
	}
}

func TestATestThatAssertsNothingIsNoted(t *testing.T) {
	repo, _ := newRepo(map[string]string{"t.py": `
def test_sound(
    a,
):

    assert a == 1, "why"
def test_empty():
    "assert x"  # assert y
class TestA:
    def test_empty(self):
        self.assertEqual(1, f())
    def test_constant(self): assert True
def test_raises():
    with pytest.raises(E): f()
`})
	for node, want := range map[string]Risk{
		"test_sound": Low, "TestA::test_empty": Low, "test_raises": Low, "test_unknown": Low, "TestA::test_constant": Medium, "test_empty": Medium,
	} {
		if got := repo.backing(claimOf(warrant.Behavior, "C4", "pytest:t.py::"+node), nil); got.Risk != want {
			t.Errorf("%s gives %+v", node, got)
		}
	}
}

func TestTokens(t *testing.T) {
	for text, want := range map[string]string{
		"a_b, HTTPServer, Plain and naïve_name are not tokens":        "",
		"`config`, `run`, `two words` and `a.b` are prose":            "",
		"RateLimiter in src/a.py. uses max_size, `retry` and `retry`": "retry src/a.py max_size RateLimiter",
		"a_01 a_02 a_03 a_04 a_05 a_06 a_07 a_08 a_09":                "a_01 a_02 a_03 a_04 a_05 a_06 a_07 a_08",
	} {
		if got := strings.Join(tokensOf(text), " "); got != want {
			t.Errorf("%q gives %q", text, got)
		}
	}
}

func TestOnePassFindsWhatASearchForEachTokenWould(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		tokens := rapid.SliceOf(rapid.StringMatching(`[ab]{1,2}(/[ab]){0,2}`)).Draw(t, "tokens")
		text := rapid.StringMatching(`[ab/]{0,20}`).Draw(t, "text")
		set := tokenSet{}
		for _, token := range tokens {
			set.add(token)
		}
		found := set.in(text)
		for _, token := range tokens {
			if want := strings.Contains("/"+text+"/", "/"+token+"/"); found[token] != want {
				t.Fatalf("%s: want %t", token, want)
			}
		}
	})
}

func TestAConfigFileThatCannotBeParsedIsNamed(t *testing.T) {
	deep := strings.Repeat("[", maxSourceBytes-100)
	repo, warnings := newRepo(map[string]string{"a.json": `{"max_size": ` + deep, "b.toml": "max_size = " + deep, "unrelated.json": "{"})
	wider, err := repo.widen(t.Context(), []warrant.Claim{{ID: "a", Text: "max_size"}})
	if err != nil || len(wider.captured()) > 0 || len(*warnings) != 2 || !strings.Contains((*warnings)[1], "b.toml could not be parsed") {
		t.Errorf("%v, %v; warned %q", wider, err, *warnings)
	}
}

func BenchmarkVerify10000Claims(b *testing.B) {
	files, claims := map[string]string{"note.md": ""}, []warrant.Claim{}
	for i := range 10_000 {
		name := path.Join("src", fmt.Sprintf("m%d.py", i))
		files[name] = fmt.Sprintf("def name_%d():\n    pass\n", i)
		claim := claimOf(warrant.Fact, "C3", "path:"+name)
		claim.ID, claim.Text, claim.Supports = name, fmt.Sprintf("name_%d is in %s", i, name), []string{entryID(i)}
		claims = append(claims, claim)
	}
	repo, _ := newRepo(files)
	repo.Files = flatFS{repo.Files.(fstest.MapFS)}
	for b.Loop() {
		if _, err := repo.Verify(b.Context(), Request{Artifact: "note.md", Claims: claims, BindingGate: GateFail}); err != nil {
			b.Fatal(err)
		}
	}
}

// flatFS spares MapFS its search of every name for one that is missing.
type flatFS struct{ files fstest.MapFS }

func (f flatFS) Open(name string) (fs.File, error) {
	if f.files[name] == nil {
		return nil, fs.ErrNotExist
	}
	return f.files.Open(name)
}
