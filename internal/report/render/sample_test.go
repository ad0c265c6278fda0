package render

import (
	"fmt"
	"strings"

	"assay/internal/report"
)

func lines(start int, texts ...string) []report.ExcerptLine {
	var excerpt []report.ExcerptLine
	for i, text := range texts {
		excerpt = append(excerpt, report.ExcerptLine{Number: start + i, Text: text})
	}
	return excerpt
}

func concluded(r report.Report) *report.Report {
	r.Conclude()
	return &r
}

func sampleFindings() []report.Finding {
	return []report.Finding{{
		Source: report.FromModel, Severity: report.Blocker, Path: "store/user.go", Side: report.Head,
		Line: 42, EndLine: 42, Column: 24, EndColumn: 69,
		Title: "The query is built from the caller's `name`",
		Body: "`name` comes straight from the request, so a quote in it ends the string and the rest runs as SQL. " +
			"Two callers reach this:\n\n- the login handler, which needs no session and so is open to anyone who can reach the service\n- the admin search",
		Security: true, ID: "3f9a1c07", Evidence: []report.Evidence{{Check: "symbol:store/user.go::escape", Expect: "fail"}},
		Checked:     []string{"the quoted lines are in the file", "`symbol:store/user.go::escape` fails, as the model expected", "a second look did not refute it"},
		Fix:         "Pass the name as a parameter.",
		Replacement: new("\trows, err := db.Query(\"SELECT id FROM users WHERE name = ?\", name)"),
		Excerpt: lines(41, "func find(db *sql.DB, name string) (int, error) {",
			"\trows, err := db.Query(\"SELECT id FROM users WHERE name = '\" + name)", "\tif err != nil {"),
	}, {
		Source: report.FromRule, Rule: "hidden-text", Severity: report.Blocker, Path: "web/挨拶 #1.js", Side: report.Head,
		Line: 7, EndLine: 7, Column: 18, EndColumn: 19,
		Title: "A bidirectional control hides what this line does", Body: "The line is shown in one order and run in another.",
		Fix: "Remove the character, or write it as an escape.", Excerpt: lines(7, "\tgreet(\"こんにちは\", \"\u202eadmin\");\r"),
	}, {
		Source: report.FromModel, Severity: report.Concern, Path: "api/delete.go", Side: report.Base, Line: 98, EndLine: 100,
		Title: "The ownership check is gone", Body: "Any signed-in user can now delete any item.",
		Excerpt: lines(97, "\titem := load(id)", "\tif item.Owner != user.ID {", "\t\treturn ErrForbidden", "\t}", "\treturn remove(item)"),
	}, {
		Source: report.FromModel, Severity: report.Concern, Path: "dist/app.js", Side: report.Head,
		Line: 1, EndLine: 1, Column: 601, EndColumn: 620, Title: "The address's fragment is run as code",
		Excerpt: lines(1, strings.Repeat("a=b+c;", 100)+"eval(location.hash)"+strings.Repeat(";d=e*f", 100)),
	}, {
		Source: report.FromRule, Rule: "hidden-text", Severity: report.Concern, Where: "commit 1a2b3c4", Side: report.Head,
		Line: 3, EndLine: 3, Column: 5, EndColumn: 6, Title: "A commit message holds a tag character", Excerpt: lines(3, "Tidy\U000e0041 up"),
	}, {
		Source: report.FromRule, Rule: "steering-edit", Severity: report.Concern, Path: "AGENTS.md", Side: report.Head,
		Title: "This change edits review guidance", Body: "The base's version was used.",
	}, {
		Source: report.FromModel, Severity: report.Nit, Path: "store/cache.py", Side: report.Head,
		Line: 9, EndLine: 10, Column: 5, EndColumn: 19, Title: "A debugging print is left in", Replacement: new(""),
		Excerpt: lines(8, "def get(key):", "    print('cache', key,", "          entries)", "    return entries[key]"),
	}}
}

func richReport() *report.Report {
	r := report.Report{
		Subject: report.Subject{
			Base: strings.Repeat("0a1b", 10), Head: strings.Repeat("9f8e", 10), BaseName: "main", HeadName: "search",
			Uncommitted: true, AddedLines: 1204, RemovedLines: 87,
		},
		Summary:  "Adds a search by user name, and simplifies deletion.",
		Findings: sampleFindings(),
		Dropped:  []report.Dropped{{Title: "The lock is never released", Path: "store/user.go", Reason: "quote not in the file"}},
		Coverage: []report.Coverage{
			{Path: "store/user.go", Status: report.Reviewed}, {Path: "api/delete.go", Status: report.Reviewed},
			{Path: "go.sum", Status: report.Skipped, Reason: "lockfile"}, {Path: "logo.png", Status: report.Skipped, Reason: "binary"},
		},
		Statements: []report.Statement{
			{Quote: "find keeps its signature", Where: "description", Line: 2, Check: "signature:store/user.go::find::(db *sql.DB, name string)",
				Expect: "unchanged", Outcome: report.Confirmed, Reason: "it passes at the base and at the head"},
			{Quote: "It is faster", Where: "description", Line: 3, Outcome: report.NotCheckable, Reason: "the model gave no check for it"},
		},
		Refuted: []report.Closed{{Reason: "See `store/user.go:43`. The error is returned first.", Finding: report.Finding{
			Source: report.FromModel, Severity: report.Blocker, Path: "store/user.go", Side: report.Head, Line: 46, EndLine: 46, Title: "rows may be nil", Body: "A failed query panics.",
		}}},
		Resolved: []report.Closed{{Reason: "its evidence no longer holds", Finding: report.Finding{
			Source: report.FromModel, Severity: report.Concern, Path: "api/list.go", Side: report.Head, Line: 7, EndLine: 7, Title: "The page size is unbounded", ID: "b2d40e55",
		}}},
		Assessment: &report.Assessment{
			Effort: &report.Effort{Level: 4, Lines: 1291, Files: 9, Folders: 3}, Tests: &report.Tests{}, Security: &report.Security{Findings: 1},
			Tickets: []report.Ticket{
				{Number: 10412, Title: "Find users by name", Head: strings.Repeat("5c6d", 10), Verdict: report.PartiallyCompliant, Requirements: []report.Requirement{
					{Text: "The search ignores letter case", Status: report.Unmet}, {Text: "Results appear within a second", Status: report.NeedsAHuman},
					{Text: "A user can be found by name", Status: report.Met, Path: "store/user.go", Line: 41},
				}},
				{Repo: "octo/plans", Number: 7, Verdict: report.NotAssessed, Reason: "another repository's issue is not read"},
			},
		},
		Guidance: []string{"AGENTS.md", "store/AGENTS.md"},
		Failures: []string{"the model timed out after 120s; raise the timeout or set a fallback model"},
		Notes:    []string{"settings came from the base"},
		Usage:    report.Usage{Calls: 3, InputTokens: 48210, OutputTokens: 1893, CachedTokens: 12000, CostUSD: new(0.1731), Models: []string{"small"}},
	}
	for i := range 7 {
		r.Coverage = append(r.Coverage, report.Coverage{Path: fmt.Sprintf("jobs/job%d.go", i), Status: report.Unread, Reason: "the token ceiling was reached"})
	}
	return concluded(r)
}

func cleanReport() *report.Report {
	return concluded(report.Report{Coverage: []report.Coverage{{Path: "a.go", Status: report.Reviewed}}})
}

func dryRunReport() *report.Report {
	return concluded(report.Report{
		Coverage: []report.Coverage{{Path: "a.go", Status: report.RulesOnly, Reason: "dry run"}},
		Preview: &report.Preview{
			Model: "small", System: "The shared prefix.\n", CeilingTokens: 10000, CeilingUSD: new(2.0),
			Calls: []report.PlannedCall{
				{Paths: []string{"a.go", "b.go"}, Prompt: "+\tx := 1\n```\n", EstimatedTokens: 1200, ReservedTokens: 5400, EstimatedUSD: new(0.0036), ReservedUSD: new(0.07)},
				{Paths: []string{"c.go"}, Prompt: "-y := 2", EstimatedTokens: 900, ReservedTokens: 5000, EstimatedUSD: new(0.0027), ReservedUSD: new(0.06)},
			},
		},
	})
}

// reportOf has text in every string that a report can hold.
func reportOf(text string) *report.Report {
	f := report.Finding{
		Source: report.Source(text), Rule: text, Severity: report.Severity(text), Path: text, Side: report.Head,
		Line: 1, EndLine: 1, Column: 2, EndColumn: 4, Title: text, Body: strings.Repeat("word ", 19) + text, Fix: text,
		Replacement: new(text + "!"), Excerpt: lines(1, text), ID: text, Checked: []string{text, "`" + text + "`"},
		Evidence: []report.Evidence{{Check: text, Expect: text}}, Security: true,
	}
	elsewhere := f
	elsewhere.Path, elsewhere.Where, elsewhere.Severity = "", text, report.Nit
	return &report.Report{
		Verdict: report.Verdict(text), Subject: report.Subject{Base: text, Head: text, BaseName: text, HeadName: text},
		Summary: text, Findings: []report.Finding{f, elsewhere}, Dropped: []report.Dropped{{Title: text, Path: text, Reason: text}},
		Coverage:   []report.Coverage{{Path: text, OldPath: text, Status: report.Status(text), Reason: text}, {Path: text, Status: report.Skipped, Reason: text}},
		Statements: []report.Statement{{Quote: text, Where: text, Check: text, Expect: text, Outcome: report.Outcome(text), Reason: text}, {Reason: text}},
		Refuted:    []report.Closed{{Finding: f, Reason: text}}, Resolved: []report.Closed{{Finding: elsewhere, Reason: text}},
		Assessment: &report.Assessment{Security: &report.Security{Findings: 2}, Tickets: []report.Ticket{{
			Repo: text, Title: text, Head: text + "0", Verdict: report.Compliance(text), Reason: text,
			Requirements: []report.Requirement{{Text: text, Status: report.Fulfilment(text), Path: text}},
		}}},
		Guidance: []string{text}, Failures: []string{text}, Notes: []string{text}, Usage: report.Usage{Calls: 1, Models: []string{text}},
		Preview: &report.Preview{Model: text, System: text, Calls: []report.PlannedCall{{Paths: []string{text}, Prompt: text}}},
	}
}
