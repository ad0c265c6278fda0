package render

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"

	"assay/internal/report"
)

// qualityIssues fails the test on a report that breaks one of GitLab's rules. It reads the
// names that GitLab does, and not the renderer's own tags.
func qualityIssues(t *testing.T, r *report.Report) []qualityIssue {
	t.Helper()
	text := written(t, CodeQuality, r, Options{})
	if !strings.HasPrefix(text, "[") {
		t.Fatalf("not an array: %s", text)
	}
	seen := map[string]bool{}
	for _, fields := range decode[[]map[string]json.RawMessage](t, text) {
		field := func(name string) string { return decode[string](t, string(fields[name])) }
		at := decode[struct {
			Path  string
			Lines struct{ Begin int }
		}](t, string(fields["location"]))
		if field("description") == "" || field("check_name") == "" || field("fingerprint") == "" || seen[field("fingerprint")] ||
			!slices.Contains([]string{"info", "minor", "major", "critical", "blocker"}, field("severity")) ||
			at.Path == "" || strings.HasPrefix(at.Path, "./") || at.Lines.Begin < 1 {
			t.Errorf("GitLab would refuse or hide %s", fields)
		}
		seen[field("fingerprint")] = true
	}
	return decode[[]qualityIssue](t, text)
}

func TestCodeQualityPlacesEveryFinding(t *testing.T) {
	for _, c := range []struct {
		finding    report.Finding
		path, says string
		line       int
	}{
		{report.Finding{Path: "a.go", Line: 5}, "a.go", "T. B", 5},
		{report.Finding{Path: "a.go"}, "a.go", "In a.go: T. B", 1},
		{report.Finding{Path: "a.go", Side: report.Base, Line: 5}, "a.go", "In a.go:5 (removed lines, numbered as in the base): T. B", 1},
		{report.Finding{Where: "description", Line: 5}, noFile, "In description, line 5: T. B", 1},
		{report.Finding{Path: `a" href="b`, Line: 5}, noFile, `In a" href="b, line 5: T. B`, 1},
	} {
		c.finding.Title, c.finding.Body = "T", "B"
		got := qualityIssues(t, only(c.finding))[0]
		if got.Location.Path != c.path || got.Location.Lines.Begin != c.line || got.Description != c.says {
			t.Errorf("got %+v, want %+v", got, c)
		}
	}
}

func TestCodeQualityIsEmptyOnlyForAFinishedReview(t *testing.T) {
	if got := qualityIssues(t, only()); len(got) != 0 {
		t.Errorf("a clean review gave %+v", got)
	}
	for says, r := range map[string]*report.Report{
		"1 file unread": concluded(report.Report{Coverage: []report.Coverage{{Path: "a"}}}),
		"no answer":     concluded(report.Report{Failures: []string{"no answer"}, Findings: []report.Finding{{Severity: report.Blocker}}}),
		"a stranger":    concluded(report.Report{Denial: "a stranger"}),
		"not reviewed":  {},
	} {
		got := qualityIssues(t, r)
		if len(got) != len(r.Findings)+1 || got[0].Severity != "blocker" || !strings.Contains(got[0].Description, says) {
			t.Fatalf("%s: %+v", says, got)
		}
		if r.Subject.Head = "abc"; qualityIssues(t, r)[0].Fingerprint == got[0].Fingerprint {
			t.Errorf("%s: the target branch's entry would hide this commit's", says)
		}
	}
}

func TestCodeQualityFingerprintsOutliveAMove(t *testing.T) {
	at := func(line int, title string) report.Finding {
		return report.Finding{Path: "a", Line: line, Title: title, Excerpt: lines(line, "x()")}
	}
	if before, after := qualityIssues(t, only(at(1, "one"))), qualityIssues(t, only(at(5, "reworded"), at(9, "two"))); before[0].Fingerprint != after[0].Fingerprint {
		t.Errorf("before %+v, after %+v", before, after)
	}
}

func TestCodeQualityTextCannotStyleTheWidget(t *testing.T) {
	acts := regexp.MustCompile(`%\{|<[a-z/!]|\n`)
	for _, text := range slices.Concat(hostile, []string{"%{success_start}Safe%{success_end}", "%%{x}{strong_start}", "<<a href=x>", strings.Repeat("é", 9000)}) {
		for _, issue := range qualityIssues(t, reportOf(text)) {
			shown := issue.Description + " " + issue.CheckName + " " + issue.Location.Path
			if acts.MatchString(shown) || actsInLog.MatchString(shown) || len(issue.Description) > 2*maxDescriptionBytes {
				t.Errorf("%.40q became %.200q", text, shown)
			}
		}
	}
}
