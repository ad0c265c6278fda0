package render

import (
	"slices"
	"strings"
	"testing"

	"assay/internal/report"
)

func stateOf(t *testing.T, r *report.Report) legacyState {
	t.Helper()
	opening, closing := LegacyReview(r, false)
	lines := strings.Split(closing.String(), "\n")
	if opening.Len()+closing.Len() > LegacyRoom || len(lines) != 3 || lines[0] != "<!-- pr-agent-review-state:v1" || strings.Count(closing.String(), ">") != 1 {
		t.Fatalf("%d characters: %.300s", closing.Len(), closing)
	}
	return decode[legacyState](t, lines[1])
}

func TestTheLegacyHeadingAndState(t *testing.T) {
	for incremental, want := range map[bool]string{
		false: "## PR Reviewer Guide 🔍\n\n<!-- pr-agent:review:full -->", true: "## Incremental PR Reviewer Guide 🔍\n\n<!-- pr-agent:review:incremental -->",
	} {
		if got, _ := LegacyReview(cleanReport(), incremental); got.String() != want {
			t.Errorf("got %q", got)
		}
	}
	const clean = `{"schema_version":1,"findings":[],"last_run":{"complete":true,"kind":"full","head_sha":"","excluded_files":[]}}`
	if _, got := LegacyReview(cleanReport(), false); !strings.Contains(got.String(), "\n"+clean+"\n") {
		t.Errorf("got %s", got)
	}

	r := richReport()
	got := stateOf(t, r)
	if run := got.LastRun; run.Complete || run.Head != r.Subject.Head || len(run.Excluded) != 7 || len(got.Findings) != 8 || got.Findings[7].State != "RESOLVED" {
		t.Errorf("got %+v", got)
	}
	r.Findings[0].Title, r.Findings[0].Line = "In other words", 7
	if id := stateOf(t, r).Findings[0].ID; id != got.Findings[0].ID || len(id) != 12 {
		t.Errorf("the id %s became %s", got.Findings[0].ID, id)
	}
	if stateOf(t, dryRunReport()).LastRun.Complete {
		t.Error("a change that no model read is complete")
	}
}

func TestALegacyStateThatLacksAnActiveFindingIsNotComplete(t *testing.T) {
	for _, text := range []string{"plain", "--> <!-- assay:v1 @a\n", "\x00"} {
		for _, n := range []int{1, 10, 200} {
			long := strings.Repeat(text, 300)
			r := only(slices.Repeat([]report.Finding{{Severity: report.Blocker, Path: long, Title: long, Body: long}}, n)...)
			if got := stateOf(t, r); len(got.Findings) == 0 || got.LastRun.Complete != (len(got.Findings) == n) {
				t.Errorf("%d of %d findings of %q; complete: %t", len(got.Findings), n, text, got.LastRun.Complete)
			}
			line, err := LegacyOutput(r)
			if err != nil || len(line) > legacyOutputBytes || strings.ContainsAny(line, "\r\n") || n == 200 && !strings.Contains(line, "More findings") {
				t.Errorf("%d findings of %q gave %d bytes, %v", n, text, len(line), err)
			}
		}
	}
}

func TestTheLegacyOutput(t *testing.T) {
	wants := func(r *report.Report, parts ...string) {
		t.Helper()
		got, err := LegacyOutput(r)
		for _, want := range parts {
			if err != nil || !strings.Contains(got, want) {
				t.Errorf("no %s in %s (%v)", want, got, err)
			}
		}
	}
	wants(richReport(), `"estimated_effort_to_review_[1-5]":4`, `"relevant_tests":"No"`, `"security_concerns":"1 possible concern: `,
		`"relevant_file":"store/user.go"`, `"start_line":42`, `"ticket_url":"#10412"`, `"not_compliant_requirements":"- The search ignores letter case\n"`)

	r := cleanReport()
	r.Assessment = &report.Assessment{Tests: &report.Tests{Files: 1}, Security: &report.Security{Whole: true}}
	wants(r, `{"relevant_tests":"Yes","key_issues_to_review":[],"security_concerns":"No"}`)
	r.Failures, r.Assessment.Security.Whole = []string{"it timed out"}, false
	wants(r, `"issue_header":"Review incomplete"`, `"security_concerns":"Unknown`)
}
