package config

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"assay/internal/budget"
	"assay/internal/report"
)

// commit holds a settings file, or fails to.
type commit struct {
	content string
	err     error
}

func (c commit) ReadFile(name string, _ int64) (string, error) {
	if name != RepoFile {
		return "", fs.ErrNotExist
	}
	return c.content, c.err
}

func mustRepo(t *testing.T, content string) Repo {
	t.Helper()
	repo, err := LoadRepo(commit{content: content}, "main")
	if err != nil {
		t.Fatal(err)
	}
	return repo
}

func TestOnlyAnAbsentFileMeansTheDefaults(t *testing.T) {
	if repo, err := LoadRepo(commit{err: fs.ErrNotExist}, "main"); err != nil || !slices.Equal(repo.Guidance, defaultGuidance) {
		t.Errorf("repo = %+v, %v", repo, err)
	}
	_, err := LoadRepo(commit{err: errors.New("damaged")}, "main")
	wantError(t, err, ".assay.toml on main: damaged")
}

func TestARepositoryCannotSetHostKeys(t *testing.T) {
	shared := []string{"fail_on", "max_tokens_per_run", "max_cost_per_run"}
	for _, key := range hostKeys() {
		if !slices.Contains(shared, key) {
			_, err := LoadRepo(commit{content: strings.ToUpper(key) + " = '1'"}, "main")
			wantError(t, err, "only the host can set")
		}
	}
}

func TestARepositoryOnlyLowersACeiling(t *testing.T) {
	const source = ".assay.toml on main"
	tests := []struct {
		host, repo string
		want       budget.Ceiling
		row        Effective
	}{
		{"", "max_tokens_per_run = 50", budget.Ceiling{Tokens: 50}, Effective{"max_tokens_per_run", "50", source}},
		{"", "max_tokens_per_run = 500", budget.Ceiling{Tokens: 100}, Effective{"max_tokens_per_run", "100", "ASSAY_MAX_TOKENS_PER_RUN"}},
		{"", "max_cost_per_run = 3", budget.Ceiling{Tokens: 100, USD: 3}, Effective{"max_cost_per_run", "3", source}},
		{"2", "max_cost_per_run = 0.5", budget.Ceiling{Tokens: 100, USD: 0.5}, Effective{"max_cost_per_run", "0.5", source}},
		{"2", "max_cost_per_run = 3", budget.Ceiling{Tokens: 100, USD: 2}, Effective{"max_cost_per_run", "2", "ASSAY_MAX_COST_PER_RUN"}},
		{"2", "ignore = 'a'", budget.Ceiling{Tokens: 100, USD: 2}, Effective{"ignore", "a", source}},
	}
	for _, test := range tests {
		settings, err := Combine(mustHost(t, "", "ASSAY_MAX_TOKENS_PER_RUN=100 ASSAY_MAX_COST_PER_RUN="+test.host), mustRepo(t, test.repo))
		if err != nil || settings.Ceiling != test.want {
			t.Errorf("%+v: ceiling %+v, %v", test, settings.Ceiling, err)
		}
		wantRows(t, settings, test.row)
	}
}

func TestACeilingInMoneyNeedsEveryPrice(t *testing.T) {
	_, err := Combine(mustHost(t, "", "ASSAY_MODEL=a ASSAY_FALLBACK_MODELS=b ASSAY_PRICES=a=1/2"), mustRepo(t, "max_cost_per_run = 1"))
	wantError(t, err, ".assay.toml on main: max_cost_per_run: a ceiling in money needs each model's price; set ASSAY_PRICES=b=")
}

func TestTheHostsFailOnOutranksTheRepositorys(t *testing.T) {
	for variables, want := range map[string]FailOn{"": FailNever, "ASSAY_FAIL_ON=blocker": FailOnBlocker} {
		if settings, err := Combine(mustHost(t, "", variables), mustRepo(t, "fail_on = 'never'")); settings.FailOn != want {
			t.Errorf("%q: %q, %v", variables, settings.FailOn, err)
		}
	}
}

func TestFailOn(t *testing.T) {
	for failOn, failing := range map[FailOn]string{"": "blocker", FailOnBlocker: "blocker", FailOnConcern: "blocker concern", FailNever: ""} {
		for _, severity := range []report.Severity{report.Blocker, report.Concern, report.Nit} {
			if got := failOn.Fails(&report.Report{Findings: []report.Finding{{Severity: severity}}}); got != strings.Contains(failing, string(severity)) {
				t.Errorf("%q on a %s: %v", failOn, severity, got)
			}
		}
	}
}

var wrongRepoFiles = map[string]string{
	"ignored = ['a']":                        `.assay.toml on main: unknown setting "ignored"; did you mean "ignore"?`,
	"fail-on = 'never'":                      `did you mean "fail_on"?`,
	"fail_on = 'nevr'":                       `fail_on: unknown value "nevr"; did you mean "never"?`,
	"[rules.secrets]":                        `did you mean "secret"?`,
	"[rules.secret]\nalow = []":              `rules: secret: unknown setting "alow"; did you mean "allow"?`,
	"rules.secret.severity = 'of'":           `did you mean "off"?`,
	"rules.secret = false":                   "want a table",
	"rules = [{secret = {}}, {secret = {}}]": "set twice",
	"[[instructions]]\npath = 'a'":           `did you mean "paths"?`,
	"[[instructions]]\ntext = 'a'":           "needs both paths and text",
	"instructions = 'Be kind.'":              "write [[instructions]]",
	"max_tokens_per_run = -1":                "whole number",
	"max_cost_per_run = inf":                 "not a number",
	"guidance = ['../a.md']":                 "not a path in the repository",
	"ignore = [1]":                           "list of strings",
	"ignore = 'a, b'":                        "write a list",
	`ignore = 'a\b'`:                         "separate folders with /",
	"ignore = '!a'":                          "cannot be negated",
	"ignore = './'":                          "names no file",
	"ignore = 'a[b'":                         "not closed",
	"ignore = 'a'\nignore = 'b'":             "already defined",
	"ignore:\n  - a":                         "line 1, column 7 is not valid TOML",
	"ignore = “a”":                           "not valid TOML",
}

func TestAWrongRepositoryFileNamesTheRemedy(t *testing.T) {
	for content, want := range wrongRepoFiles {
		_, err := LoadRepo(commit{content: content}, "main")
		wantError(t, err, want)
	}
}

func TestLimits(t *testing.T) {
	var keys strings.Builder
	for i := range 20_000 {
		fmt.Fprintf(&keys, "%d=1\n", i)
	}
	for content, want := range map[string]string{
		strings.Repeat("\n", MaxFileBytes+1):              "256 KiB",
		"ignore = " + strings.Repeat("[", 100_000):        "over 10000",
		"ignore" + strings.Repeat(".a", 100_000) + " = 1": "over 10000",
		keys.String(): "over 10000",
		"ignore = [" + strings.Repeat("'a',", maxGlobs+1) + "]": "over 1000 patterns",
		"ignore = '" + strings.Repeat("a", 501) + "'":           "over 500 bytes",
		"ignore = '" + strings.Repeat("{a,b}", 5) + "'":         "4 {groups}",
		"guidance = [" + strings.Repeat("'a',", 21) + "]":       "over 20 files",
	} {
		_, err := LoadRepo(commit{content: content}, "main")
		wantError(t, err, want)
	}
}

const sample = "fail_on = 'concern'\n[[instructions]]\npaths = ['é/']\ntext = '''\nOne.\nTwo.\n'''\n[rules.secret]\nseverity = 'off'\n"

func TestAFileAsEditorsSaveIt(t *testing.T) {
	utf16In := func(order binary.AppendByteOrder) string {
		var saved []byte
		for _, unit := range utf16.Encode([]rune("\uFEFF" + sample)) {
			saved = order.AppendUint16(saved, unit)
		}
		return string(saved)
	}
	want := mustRepo(t, sample)
	for name, content := range map[string]string{
		"BOM":         "\uFEFF" + sample,
		"CRLF":        strings.ReplaceAll(sample, "\n", "\r\n"),
		"UTF-16LE":    utf16In(binary.LittleEndian),
		"UTF-16BE":    utf16In(binary.BigEndian),
		"letter case": strings.NewReplacer("fail_on", "FAIL_ON", "concern", "Concern", "rules.secret", "Rules.Secret", "off", "OFF", "paths", "Paths").Replace(sample),
	} {
		got := mustRepo(t, content)
		if got.typed = want.typed; !reflect.DeepEqual(got, want) {
			t.Errorf("%s: %+v, want %+v", name, got, want)
		}
	}
	_, err := LoadRepo(commit{content: strings.ReplaceAll(sample, "é", "\xe9")}, "main")
	wantError(t, err, "save it as UTF-8")
}

func TestPatterns(t *testing.T) {
	for pattern, paths := range map[string]struct{ in, out string }{
		"vendor/":    {"vendor/a a/vendor/b/c", "vendored/a a/vendor.go"},
		"*.snap":     {"a.snap a/b/.c.snap", "a.snap.go A.SNAP"},
		"/top":       {"top top/a", "a/top"},
		"./top":      {"top top/a", "a/top"},
		"docs/*.md":  {"docs/a.md", "docs/a/b.md a/docs/b.md"},
		"a/**/z":     {"a/z a/b/c/z", "b/a/z"},
		"*.{js,css}": {"a.js b/c.css", "a.json"},
		"**":         {"a a/b .c", ""},
	} {
		globs := mustRepo(t, "ignore = '"+pattern+"'").Ignore
		for want, names := range map[bool]string{true: paths.in, false: paths.out} {
			for name := range strings.FieldsSeq(names) {
				if globs.Match(name) != want {
					t.Errorf("%s on %s: %v", pattern, name, !want)
				}
			}
		}
	}
}

func TestSteers(t *testing.T) {
	repo := mustRepo(t, "guidance = ['./docs/style.md']")
	for name, want := range map[string]bool{
		".assay.toml": true, "a/.gitattributes": true, "docs/style.md": true, "a/agents.md": true,
		"a/.assay.toml": false, "style.md": false, "README.md": false,
	} {
		if repo.Steers(name) != want {
			t.Errorf("Steers(%q) = %v", name, !want)
		}
	}
}

func FuzzNoRepositoryFileLoosensTheHost(f *testing.F) {
	f.Add(sample)
	f.Add("max_tokens_per_run = 1e12\nmax_cost_per_run = '$99'\nignore = ['**', '{a,b}/[c-d]']\nguidance = []")
	for content := range wrongRepoFiles {
		f.Add(content)
	}
	host, err := LoadHost("", env("ASSAY_MODEL=m ASSAY_MODEL_URL=http://localhost ASSAY_PRICES=m=1/1 ASSAY_MAX_COST_PER_RUN=2 ASSAY_FAIL_ON=concern"), nil)
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, content string) {
		repo, err := LoadRepo(commit{content: content}, "main")
		if err != nil {
			wantError(t, err, RepoFile)
			return
		}
		got, err := Combine(host, repo)
		within := got.Ceiling.Tokens > 0 && got.Ceiling.Tokens <= host.Ceiling.Tokens && got.Ceiling.USD > 0 && got.Ceiling.USD <= host.Ceiling.USD
		if err != nil || !within || got.FailOn != host.FailOn || !reflect.DeepEqual(got.Model, host.Model) {
			t.Fatalf("settings = %+v, %v", got, err)
		}
	})
}
