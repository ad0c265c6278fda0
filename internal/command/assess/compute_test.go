package assess

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"assay/internal/config"
	"assay/internal/diff"
	"assay/internal/report"
	"assay/internal/rule"
)

var everything = config.ReviewOptions{Effort: true, Tests: true, Security: true, Tickets: true, EffortLabel: true, SecurityLabel: true}

func added(path string, lines int) *diff.File {
	text := strings.Repeat("x\n", lines)
	return &diff.File{Path: path, Kind: diff.Added, Content: diff.Text, New: text, Hunks: diff.Rewrite("", text)}
}

func computed(r report.Report, files ...*diff.File) *report.Report {
	Compute(&r, &diff.Change{Files: files}, everything)
	return &r
}

func TestEffortFollowsSizeAndSpreadOfWhatWasRead(t *testing.T) {
	for lines, want := range map[int]int{1: 1, 50: 1, 51: 2, 220: 2, 221: 3, 671: 4, 1570: 4, 1571: 5, 9000: 5} {
		r := computed(report.Report{Coverage: []report.Coverage{{Path: "go.sum", Status: report.Skipped}}}, added("a.go", lines), added("go.sum", 5000))
		if got := r.Assessment.Effort.Level; got != want {
			t.Errorf("%d lines are level %d, want %d", lines, got, want)
		}
	}
	if got := *computed(report.Report{}, added("a/a", 1), added("b/b", 1), added("c/c", 1)).Assessment.Effort; got != (report.Effort{Level: 2, Lines: 3, Files: 3, Folders: 3}) {
		t.Errorf("three folders gave %+v", got)
	}
}

func TestADeletedOrMovedTestIsNoTest(t *testing.T) {
	deleted, moved := added("b_test.go", 1), &diff.File{Path: "c_test.go", Kind: diff.Renamed, Content: diff.Text}
	deleted.Kind = diff.Deleted
	if got := computed(report.Report{}, added("a.go", 1), added("a_test.go", 1), deleted, moved).Assessment.Tests.Files; got != 1 {
		t.Errorf("counted %d", got)
	}
}

func TestTheSecurityLabelFollowsFindingsAndNotWords(t *testing.T) {
	for name, c := range map[string]struct {
		report        report.Report
		chosen, among bool
	}{
		"a plainly described hole": {report.Report{Findings: []report.Finding{{Title: "The name reaches a query", Security: true}}}, true, true},
		"an attempt to steer":      {report.Report{Findings: []report.Finding{{Steering: true}}}, true, true},
		"a rule's":                 {report.Report{Findings: []report.Finding{{Source: report.FromRule, Rule: "secret"}}, Failures: []string{"x"}}, true, true},
		"a yes in other words":     {report.Report{Findings: []report.Finding{{Title: "security: yes, true"}}}, false, true},
		"a refuted one":            {report.Report{Refuted: []report.Closed{{Finding: report.Finding{Security: true}}}}, false, true},
		"a failed step":            {report.Report{Failures: []string{"x"}}, false, false},
		"no model":                 {report.Report{Coverage: []report.Coverage{{Status: report.RulesOnly}}}, false, false},
		"a denial":                 {report.Report{Denial: "no"}, false, false},
		"a plan's own word":        {report.Report{Failures: []string{"x"}, Assessment: &report.Assessment{Security: &report.Security{Whole: true}}}, false, false},
	} {
		got := Labels(computed(c.report), everything)
		if slices.Contains(got.Chosen, securityLabel) != c.chosen || slices.Contains(got.Among, securityLabel) != c.among {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

func TestLabelsAndSectionsAreOnlyThoseAskedFor(t *testing.T) {
	r := computed(report.Report{}, added("a", 100))
	if got := Labels(r, config.ReviewOptions{EffortLabel: true}); !slices.Equal(got.Chosen, []string{"Review effort 2/5"}) || len(got.Among) != 5 {
		t.Errorf("got %+v", got)
	}
	if got := Labels(r, config.DefaultCommands().Review); len(got.Among) > 0 {
		t.Errorf("by default: %+v", got)
	}
	r.Assessment.Tickets = []report.Ticket{{Number: 1}}
	if Compute(r, &diff.Change{}, config.ReviewOptions{}); !reflect.DeepEqual(r.Assessment, &report.Assessment{}) {
		t.Errorf("with all off: %+v", r.Assessment)
	}
}

func TestEachSecurityRuleExists(t *testing.T) {
	for _, id := range securityRules {
		if !slices.Contains(rule.IDs(), rule.ID(id)) {
			t.Errorf("there is no rule %s", id)
		}
	}
}

func TestATicketsVerdictComesFromAllItsRequirementsAndSurvivesShortening(t *testing.T) {
	met, unmet := report.Requirement{Status: report.Met, Path: "a"}, report.Requirement{Status: report.Unmet}
	kinds := []report.Requirement{met, unmet, {Status: report.NeedsAHuman}, {Status: report.Met}, {Status: "other"}}
	rapid.Check(t, func(t *rapid.T) {
		some := rapid.SliceOfN(rapid.SampledFrom(kinds), 1, 3).Draw(t, "kinds")
		all := rapid.SliceOfN(rapid.SampledFrom(some), 0, 30).Draw(t, "requirements")
		want := report.CodeVerified
		switch {
		case len(all) == 0:
			want = report.NotAssessed
		case slices.Contains(all, unmet) && slices.Contains(all, met):
			want = report.PartiallyCompliant
		case slices.Contains(all, unmet):
			want = report.NotCompliant
		case !slices.ContainsFunc(all, func(q report.Requirement) bool { return q != met }):
			want = report.FullyCompliant
		}
		r := &report.Report{Assessment: &report.Assessment{Tickets: []report.Ticket{{Verdict: report.FullyCompliant, Requirements: all}}}}
		for range 2 {
			Compute(r, nil, everything)
			if got := r.Assessment.Tickets[0]; got.Verdict != want || len(got.Requirements) > mostListed || len(got.Requirements)+got.Unlisted != len(all) {
				t.Fatalf("want %s, got %+v", want, got)
			}
		}
	})
}
