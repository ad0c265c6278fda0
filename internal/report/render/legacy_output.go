package render

import (
	"cmp"
	"strings"

	"assay/internal/report"
	"assay/internal/safetext"
)

const (
	legacyPathBytes, legacyBodyBytes = 400, 1000
	// legacyOutputBytes lets the output be passed in a variable, which Linux holds to 128 KiB.
	legacyOutputBytes = 100_000
)

type legacyOutput struct {
	Tickets  []legacyTicket `json:"ticket_compliance_check,omitempty"`
	Effort   int            `json:"estimated_effort_to_review_[1-5],omitempty"`
	Tests    string         `json:"relevant_tests,omitempty"`
	Issues   []legacyIssue  `json:"key_issues_to_review"`
	Security string         `json:"security_concerns,omitempty"`
}

type legacyIssue struct {
	File    string `json:"relevant_file"`
	Header  string `json:"issue_header"`
	Content string `json:"issue_content"`
	Start   int    `json:"start_line"`
	End     int    `json:"end_line"`
}

type legacyTicket struct {
	Name         string `json:"ticket_url"`
	Requirements string `json:"ticket_requirements"`
	Met          string `json:"fully_compliant_requirements"`
	Unmet        string `json:"not_compliant_requirements"`
	NeedsAHuman  string `json:"requires_further_human_verification"`
}

// LegacyOutput is a review as PR-Agent's step output `review`: one line of JSON, with no newline.
// Scripts read an empty list of issues as a pass, so a review that did not finish is an issue too.
func LegacyOutput(r *report.Report) (string, error) {
	out := legacySections(r)
	for listed := maxListed; ; listed /= 2 {
		out.Issues = legacyIssues(r, listed)
		if line, err := encode(out, ""); err != nil || len(line) <= legacyOutputBytes || listed == 0 {
			return strings.TrimSuffix(line, "\n"), err
		}
	}
}

func legacyIssues(r *report.Report, listed int) []legacyIssue {
	issues := []legacyIssue{}
	shown, more := first(r.Findings, listed)
	for _, f := range shown {
		issue := legacyIssue{
			File: safetext.Clip(f.Path, legacyPathBytes), Header: safetext.Clip(f.Title, briefBytes), Content: safetext.Clip(cmp.Or(f.Body, f.Title), legacyBodyBytes),
		}
		if onHead(f) {
			issue.Start, issue.End = f.Line, lastLine(f)
		}
		issues = append(issues, issue)
	}
	if more > 0 {
		issues = append(issues, legacyIssue{Header: "More findings", Content: "The report has " + count(more, "more finding") + "."})
	}
	if !finished(r) {
		issues = append(issues, legacyIssue{Header: "Review incomplete", Content: safetext.Clip(capital(outcome(r))+".", legacyBodyBytes)})
	}
	return issues
}

func legacySections(r *report.Report) (out legacyOutput) {
	a := r.Assessment
	if a == nil {
		return out
	}
	if a.Effort != nil {
		out.Effort = a.Effort.Level
	}
	if a.Tests != nil {
		if out.Tests = "No"; a.Tests.Files > 0 {
			out.Tests = "Yes"
		}
	}
	if a.Security != nil {
		if out.Security = "No"; a.Security.Findings > 0 {
			out.Security = securityText(r)
		} else if !a.Security.Whole {
			out.Security = "Unknown: a model did not read the whole change" // Scripts test for a leading "No".
		}
	}
	for _, t := range a.Tickets {
		out.Tickets = append(out.Tickets, legacyTicketOf(t))
	}
	return out
}

func legacyTicketOf(t report.Ticket) legacyTicket {
	out := legacyTicket{Name: ticketName(t), NeedsAHuman: t.Reason}
	for _, q := range t.Requirements {
		line := "- " + q.Text + "\n"
		switch out.Requirements += line; q.Status {
		case report.Met:
			out.Met += line
		case report.Unmet:
			out.Unmet += line
		default:
			out.NeedsAHuman += line
		}
	}
	return out
}
