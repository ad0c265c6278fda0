package report

import (
	"slices"
	"testing"
)

func TestVerdict(t *testing.T) {
	tests := []struct {
		name     string
		findings []Severity
		coverage []Status
		failures []string
		want     Verdict
	}{
		{name: "an empty change", want: Pass},
		{name: "every file accounted for", coverage: []Status{Reviewed, RulesOnly, Skipped}, want: Pass},
		{name: "a nit", findings: []Severity{Nit}, want: Minor},
		{name: "a concern", findings: []Severity{Concern}, want: Minor},
		{name: "a finding with no severity", findings: []Severity{""}, want: Minor},
		{name: "a blocker", findings: []Severity{Nit, Blocker}, want: Changes},
		{name: "an unread file", coverage: []Status{Reviewed, Unread}, want: Incomplete},
		{name: "a file with no status", coverage: []Status{""}, want: Incomplete},
		{name: "a failed step", failures: []string{"no answer"}, want: Incomplete},
		{name: "a concern and an unread file", findings: []Severity{Concern}, coverage: []Status{Unread}, want: Incomplete},
		{name: "a blocker and a failed step", findings: []Severity{Blocker}, coverage: []Status{Unread}, failures: []string{"no answer"}, want: Changes},
	}
	for _, test := range tests {
		// Neither an earlier verdict, a note nor a dropped finding counts.
		r := Report{Verdict: Pass, Failures: test.failures, Notes: []string{"note"}, Dropped: []Dropped{{Title: "dropped"}}}
		for _, severity := range test.findings {
			r.Findings = append(r.Findings, Finding{Severity: severity})
		}
		for _, status := range test.coverage {
			r.Coverage = append(r.Coverage, Coverage{Status: status})
		}
		if r.Conclude(); r.Verdict != test.want || r.Schema != Schema {
			t.Errorf("%s: verdict %q in schema %d, want %q", test.name, r.Verdict, r.Schema, test.want)
		}
	}
}

func TestConcludeOrdersTheReport(t *testing.T) {
	want := []Finding{
		{Severity: Blocker, Path: "z"}, {Severity: Concern, Path: "a", Line: 9}, {Severity: Concern, Path: "a", Line: 10},
		{Severity: Concern, Path: "b", Line: 1}, {Severity: Nit, Path: "a"},
	}
	r := Report{Findings: slices.Clone(want), Coverage: []Coverage{{Path: "b"}, {Path: "a"}}}
	slices.Reverse(r.Findings)
	r.Conclude()
	same := func(a, b Finding) bool { return a.Severity == b.Severity && a.Path == b.Path && a.Line == b.Line }
	if !slices.EqualFunc(r.Findings, want, same) || r.Coverage[0].Path != "a" {
		t.Errorf("order: %+v, %+v", r.Findings, r.Coverage)
	}
}

func TestFailuresAndNotesAreRecordedOnce(t *testing.T) {
	var r Report
	for _, text := range []string{"a", "b", "a"} {
		r.Fail(text)
		r.Note(text)
	}
	if want := []string{"a", "b"}; !slices.Equal(r.Failures, want) || !slices.Equal(r.Notes, want) {
		t.Errorf("failures %q, notes %q", r.Failures, r.Notes)
	}
}
