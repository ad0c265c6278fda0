package publish

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"assay/internal/config"
	"assay/internal/diff"
	"assay/internal/forge"
	"assay/internal/report"
	"assay/internal/trust"
)

var (
	head  = strings.Repeat("a", 40)
	style = config.Publishing{
		CheckName: "Assay", MaxInline: 2, RequestChanges: true,
		Outcomes: config.Outcomes{Family: "a:", Verdict: "a:verdict:", Skip: "a:skip:", Failed: "a:failed:"},
	}

	trusted   = decided(trust.Automatic, forge.CanWrite, trust.Skip)
	untrusted = decided(trust.Automatic, forge.CannotWrite, trust.CommentOnly)
	denied    = decided(trust.Automatic, forge.CannotWrite, trust.Skip)
	queued    = decided(trust.Queued, forge.CanWrite, trust.Skip)
)

func decided(trigger trust.Trigger, author forge.Permission, strangers trust.Action) trust.Decision {
	return trust.Decide(trust.Policy{Untrusted: strangers}, trust.Facts{
		Trigger: trigger, Head: head, EventHead: head, Open: true, SameRepo: true, Author: trust.Account{Permission: author},
	})
}

// twoHunks shows lines 1 to 4 and 20 to 21 of the head.
func twoHunks(t *testing.T) *diff.Change {
	t.Helper()
	hunks, _, err := diff.ParseHunks("@@ -1,4 +1,4 @@\n one\n-two\n-three\n+second\n+third\n four\n@@ -20,1 +20,2 @@\n twenty\n+more\n")
	if err != nil {
		t.Fatal(err)
	}
	return &diff.Change{Files: []*diff.File{{Path: "a.go", Hunks: hunks}, {Path: "nul.go", Hunks: hunks, HadNUL: true}}}
}

func finding(severity report.Severity, side report.Side, line, end int) report.Finding {
	return report.Finding{Severity: severity, Path: "a.go", Side: side, Line: line, EndLine: end, Title: "A title"}
}

func concluded(failures []string, findings ...report.Finding) *report.Report {
	r := &report.Report{Findings: findings, Failures: failures}
	r.Conclude()
	return r
}

func TestOnlyAFinishedReviewWithoutABlockerPassesTheCheck(t *testing.T) {
	for want, r := range map[string]*report.Report{
		"success a:verdict:pass":      concluded(nil),
		"neutral a:verdict:minor":     concluded(nil, finding(report.Nit, report.Head, 2, 2)),
		"failure a:verdict:changes":   concluded([]string{"a step"}, finding(report.Blocker, report.Head, 2, 2)),
		"failure a:failed:incomplete": concluded([]string{"a step"}),
		"failure a:failed:":           {},
	} {
		check := Planner{Style: style, Decision: trusted}.Review(r, nil).Check
		if got := string(check.Conclusion) + " " + check.Outcome; got != want || HoldsVerdict(style, check) != (r.Verdict != "") {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAPlanKeepsWithinItsGrantAndTheCap(t *testing.T) {
	r := concluded(nil, finding(report.Concern, report.Head, 2, 2), finding(report.Concern, report.Head, 3, 3), finding(report.Blocker, report.Head, 21, 21))
	for want, d := range map[string]trust.Decision{
		"remove label, comment inline a.go:21, comment inline a.go:2, write summary, conclude check": trusted,
		"remove label, write summary, conclude check":                                                untrusted,
		"conclude check": queued,
	} {
		plan := Planner{Style: style, Decision: d, Traits: forge.Traits{RequestsChanges: true}}.Review(r, twoHunks(t))
		var got []string
		for _, write := range plan.writes() {
			if got = append(got, write.Action); write.Action == inlineAction.name {
				got[len(got)-1] += " " + write.Target
			}
		}
		if strings.Join(got, ", ") != want || plan.RequestChanges != (len(plan.Inline) > 0) {
			t.Errorf("%s: got %q", d.Reason, got)
		}
	}
}

func TestAnchors(t *testing.T) {
	elsewhere := func(path string) report.Finding {
		f := finding(report.Concern, report.Head, 2, 2)
		f.Path = path
		return f
	}
	for name, c := range map[string]struct {
		finding report.Finding
		want    string
	}{
		"added lines":             {finding(report.Concern, report.Head, 2, 3), "head 2-3"},
		"context":                 {finding(report.Concern, report.Head, 4, 4), "head 4-4"},
		"removed lines":           {finding(report.Concern, report.Base, 1, 4), "base 2-3"},
		"a range over two hunks":  {finding(report.Concern, report.Head, 3, 21), "head 3-4"},
		"a range into a hunk":     {finding(report.Concern, report.Head, 10, 20), "head 20-20"},
		"between hunks":           {finding(report.Blocker, report.Head, 10, 10), ""},
		"a whole file":            {finding(report.Blocker, report.Head, 0, 0), ""},
		"a nit":                   {finding(report.Nit, report.Head, 2, 2), ""},
		"a file shown as binary":  {elsewhere("nul.go"), ""},
		"a commit message's line": {elsewhere(""), ""},
	} {
		got := ""
		if comments := inlineComments([]report.Finding{c.finding}, twoHunks(t)); len(comments) > 0 {
			comment := comments[0]
			got = fmt.Sprintf("%s %d-%d", map[bool]report.Side{false: report.Head, true: report.Base}[comment.Removed], comment.Line, comment.EndLine)
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestAnAnchorLiesInItsFindingAndInOneHunk(t *testing.T) {
	random, change := rand.New(rand.NewPCG(1, 2)), twoHunks(t)
	for range 1000 {
		f := finding(report.Concern, []report.Side{report.Head, report.Base}[random.IntN(2)], random.IntN(25), random.IntN(25))
		for _, c := range inlineComments([]report.Finding{f}, change) {
			inHunk := slices.ContainsFunc([][2]int{{1, 4}, {20, 21}}, func(h [2]int) bool { return h[0] <= c.Line && c.EndLine <= h[1] })
			if !inHunk || c.Line < f.Line || c.Line > c.EndLine || c.EndLine > f.EndLine {
				t.Fatalf("%+v gave %+v", f, c)
			}
		}
	}
}
