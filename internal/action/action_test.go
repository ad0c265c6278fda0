package action

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"

	"assay/internal/report"
	"assay/internal/secret"
)

func annotations(t *testing.T, findings ...report.Finding) string {
	t.Helper()
	var out strings.Builder
	if err := (Job{Out: &out}).annotate(&report.Report{Findings: findings}); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestAnnotations(t *testing.T) {
	for want, change := range map[string]func(*report.Finding){
		"::error title=T,file=a.go,line=2,endLine=3::B%0AF\n":   func(*report.Finding) {},
		"::warning title=T,file=a.go,line=2,endLine=3::B%0AF\n": func(f *report.Finding) { f.Severity = report.Concern },
		"::error title=T,file=a.go::B%0AF\n":                    func(f *report.Finding) { f.Line = 0 },
		"::error title=T::B%0AF\n":                              func(f *report.Finding) { f.Side = report.Base },
		`::error title=1%25%3A%3Ax\n,file=a%2Cline=9,line=2,endLine=3::%250A%0A\::add-mask::x<U+000D>##\[error]%0AF` + "\n": func(f *report.Finding) {
			f.Title, f.Path, f.Body = "1%::x\n", "a,line=9", "%0A\n::add-mask::x\r##[error]"
		},
	} {
		f := report.Finding{Source: report.FromRule, Severity: report.Blocker, Path: "a.go", Side: report.Head, Line: 2, EndLine: 3, Title: "T", Body: "B", Fix: "F"}
		change(&f)
		if got := annotations(t, f); got != want {
			t.Errorf("\n got %q\nwant %q", got, want)
		}
	}
}

func TestOnlyTenOfARulesBlockersAndConcernsAreAnnotated(t *testing.T) {
	got := annotations(t, slices.Repeat([]report.Finding{
		{Source: report.FromModel, Severity: report.Blocker, Title: "model"},
		{Source: report.FromRule, Severity: report.Nit, Title: "nit"},
		{Source: report.FromRule, Severity: report.Blocker, Title: "blocker"},
		{Source: report.FromRule, Severity: report.Concern, Title: "concern"},
	}, 11)...)
	if want := strings.Repeat("::error title=blocker::\n::warning title=concern::\n", 10); got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestALogLineHoldsNoCredentialAndNoCommand(t *testing.T) {
	const hostile = "a-long-credential\n::error::x ##[group] \x1b[2J"
	var out strings.Builder
	NewLog(&out, secret.NewMasker("a-long-credential").Mask).Warn(hostile, "text", hostile, "error", errors.New(hostile))

	var line struct{ Level, Msg, Text, Error string }
	if err := json.Unmarshal([]byte(out.String()), &line); err != nil {
		t.Fatal(err)
	}
	const want = secret.Placeholder + `\n::error::x ##\[group] <U+001B>[2J`
	if line.Level != "WARN" || line.Msg != want || line.Text != want || line.Error != want {
		t.Errorf("got %+v", line)
	}
}
