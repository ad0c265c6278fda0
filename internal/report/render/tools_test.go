package render

import (
	"net/url"
	"strings"
	"testing"

	"assay/internal/report"
)

func diagnostics(t *testing.T, r *report.Report) (all []rdDiagnostic) {
	t.Helper()
	for line := range strings.Lines(written(t, RDJSONL, r, Options{})) {
		all = append(all, decode[rdDiagnostic](t, line))
	}
	return all
}

func sarifOf(t *testing.T, r *report.Report) sarifRun {
	t.Helper()
	return decode[sarifLog](t, written(t, SARIF, r, Options{})).Runs[0]
}

func only(findings ...report.Finding) *report.Report {
	return concluded(report.Report{Findings: findings})
}

func TestNoLineIsGivenUnlessItIsAHeadLine(t *testing.T) {
	for want, f := range map[string]report.Finding{
		"a.go:5-6` (removed": {Path: "a.go", Side: report.Base, Line: 5, EndLine: 6},
		"`a.go`":             {Path: "a.go", Side: report.Head},
		"description, line":  {Where: "description", Side: report.Head, Line: 5, EndLine: 5},
	} {
		f.Severity, f.Replacement = report.Concern, new("x")
		d, result := diagnostics(t, only(f))[0], sarifOf(t, only(f)).Results[0]
		if d.Location.Range != (rdRange{}) || d.Suggestions != nil || !strings.Contains(d.Message, want) {
			t.Errorf("rdjsonl: %+v", d)
		}
		at := result.Locations[0].Physical
		if at.Region != (sarifRegion{}) || at.Artifact.URI == "" || result.Fixes != nil || !strings.Contains(result.Message.Text, want) {
			t.Errorf("sarif: %+v", result)
		}
	}
}

func TestAnUnfinishedRunNeverLooksClean(t *testing.T) {
	for name, r := range map[string]*report.Report{
		"unread":         concluded(report.Report{Coverage: []report.Coverage{{Path: "a", Status: report.Unread}}}),
		"unknown status": concluded(report.Report{Coverage: []report.Coverage{{Path: "a"}}}),
		"with a blocker": concluded(report.Report{Failures: []string{"x"}, Findings: []report.Finding{{Severity: report.Blocker}}}),
		"denied":         {Verdict: report.Denied},
		"no verdict":     {},
	} {
		if run := sarifOf(t, r).Invocations[0]; run.ExecutionSuccessful || len(run.Notifications) == 0 {
			t.Errorf("%s: sarif says %+v", name, run)
		}
		if all := diagnostics(t, r); len(all) != len(r.Findings)+1 || all[len(all)-1].Severity != "ERROR" {
			t.Errorf("%s: rdjsonl says %+v", name, all)
		}
	}
}

func TestColumnsAreBytesForReviewdogAndCodePointsForSARIF(t *testing.T) {
	f := report.Finding{Severity: report.Nit, Path: "a", Line: 1, EndLine: 1, Column: 3, EndColumn: 4, Excerpt: lines(1, "a𐐀b")}
	if got := diagnostics(t, only(f))[0].Location.Range; got != (rdRange{rdPosition{1, 6}, rdPosition{1, 7}}) {
		t.Errorf("rdjsonl: %+v", got)
	}
	if got := sarifOf(t, only(f)).Results[0].Locations[0].Physical.Region; got != (sarifRegion{1, 3, 1, 4}) {
		t.Errorf("sarif: %+v", got)
	}
}

func TestOnlyASafeRealEditIsOffered(t *testing.T) {
	for replacement, want := range map[string]bool{"new": true, "": true, "old": false, "```\n@octocat": false, "a\u202e": false, "/merge": false} {
		r := only(report.Finding{Severity: report.Nit, Path: "a", Line: 1, EndLine: 1, Excerpt: lines(1, "old"), Replacement: &replacement})
		if (diagnostics(t, r)[0].Suggestions != nil) != want || (sarifOf(t, r).Results[0].Fixes != nil) != want {
			t.Errorf("offering %q is not %v", replacement, want)
		}
	}
}

func TestURIsAreRelativeAndDecodeToThePath(t *testing.T) {
	for _, path := range []string{"a b/c+d.go", "javascript:x", "100%2F.txt", "a#b?c", "é/\xff"} {
		if uri, err := url.Parse(relativeURI(path)); err != nil || uri.IsAbs() || uri.Path != path {
			t.Errorf("%q became %v (%v)", path, uri, err)
		}
	}
}

func TestSARIFMessagesFormNoLinkOrPlaceholder(t *testing.T) {
	got := sarifOf(t, only(report.Finding{Path: "a", Line: 1, Title: `[a](1) \[b](2) {0}`})).Results[0].Message.Text
	if want := "`\\[a\\](1)` `\\\\\\[b\\](2)` `{{0}}`"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestFingerprintsOutliveAMoveAndTellRepeatsApart(t *testing.T) {
	at := func(line int, title string) report.Finding {
		return report.Finding{Path: "a", Line: line, EndLine: line, Title: title, Excerpt: lines(line, "x()")}
	}
	before, after := sarifOf(t, only(at(1, "one"))).Results, sarifOf(t, only(at(5, "reworded"), at(9, "two"))).Results
	if before[0].PartialFingerprints != after[0].PartialFingerprints || after[0].PartialFingerprints == after[1].PartialFingerprints {
		t.Errorf("before %+v, after %+v", before, after)
	}
}
