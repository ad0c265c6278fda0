package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"assay/internal/report"
	"assay/internal/safetext"
)

// briefBytes bounds a title that is repeated outside its finding.
const briefBytes = 140

// glanceLine is one of the sections that fit on a line.
type glanceLine struct{ label, text string }

func glance(r *report.Report) (lines []glanceLine) {
	a := r.Assessment
	if a == nil {
		return nil
	}
	if e := a.Effort; e != nil {
		text := fmt.Sprintf("%d of %d (%s in %s)", e.Level, report.MostEffort, count(e.Lines, "line"), count(e.Files, "file"))
		lines = append(lines, glanceLine{"effort to review", text})
	}
	switch {
	case a.Tests == nil:
	case a.Tests.Files == 0:
		lines = append(lines, glanceLine{"tests", "no test file added or edited"})
	default:
		lines = append(lines, glanceLine{"tests", count(a.Tests.Files, "test file") + " added or edited"})
	}
	if a.Security != nil {
		lines = append(lines, glanceLine{"security", securityText(r)})
	}
	return lines
}

func securityText(r *report.Report) string {
	concerns := slices.DeleteFunc(slices.Clone(r.Findings), func(f report.Finding) bool { return !f.Security })
	switch {
	case len(concerns) == 0 && r.Assessment.Security.Whole:
		return "no concern found"
	case len(concerns) == 0:
		return "not known, as no model read the whole change"
	}
	shown, more := first(concerns, briefListed)
	var titles []string
	for _, f := range shown {
		titles = append(titles, "“"+safetext.Clip(oneLine(f.Title), briefBytes)+"”")
	}
	text := count(len(concerns), "possible concern") + ": " + strings.Join(titles, ", ")
	if more > 0 {
		text += " and " + number(more) + " more"
	}
	return text
}

func glanceList(r *report.Report) safetext.Markdown {
	lines := glance(r)
	return list(lines, len(lines), func(l glanceLine) item {
		return item{safetext.Strong(safetext.Text(capital(l.label) + ":")), safetext.Text(" " + l.text)}
	})
}

func tickets(r *report.Report) []report.Ticket {
	if r.Assessment == nil {
		return nil
	}
	return r.Assessment.Tickets
}

func ticketName(t report.Ticket) string { return fmt.Sprintf("%s#%d", t.Repo, t.Number) }

// ticketRemark follows the verdict, and says what it leaves out.
func ticketRemark(r *report.Report, t report.Ticket) string {
	var remarks []string
	if t.Reason != "" {
		remarks = append(remarks, t.Reason)
	}
	if t.Verdict == report.CodeVerified {
		remarks = append(remarks, "nothing was found unmet, but a person must check")
	}
	if t.Head != "" && t.Head != r.Subject.Head {
		remarks = append(remarks, "as of the earlier commit "+compared(report.Subject{Head: t.Head}))
	}
	if t.Unlisted > 0 {
		remarks = append(remarks, count(t.Unlisted, "more requirement")+" not listed")
	}
	if len(remarks) == 0 {
		return ""
	}
	return " (" + strings.Join(remarks, "; ") + ")"
}

var fulfilments = map[report.Fulfilment]string{report.Met: "met", report.Unmet: "not met"}

func fulfilment(q report.Requirement) string { return cmp.Or(fulfilments[q.Status], "needs a person") }

func placeOf(q report.Requirement) string { return place(report.Finding{Path: q.Path, Line: q.Line}) }

func ticketSection(r *report.Report, listed int) safetext.Markdown {
	var blocks []safetext.Markdown
	for _, t := range tickets(r) {
		name := item{safetext.Code(ticketName(t))}
		if t.Title != "" {
			name = append(name, safetext.Text(" "), safetext.Text(t.Title))
		}
		verdict := item{safetext.Text(": "), safetext.Strong(safetext.Text(string(t.Verdict))), safetext.Text(ticketRemark(r, t))}
		blocks = append(blocks, safetext.Paragraph(append(name, verdict...)...), list(t.Requirements, listed, requirementItem))
	}
	return section("Linked issues", safetext.Join(blocks...))
}

func requirementItem(q report.Requirement) item {
	line := item{safetext.Text(capital(fulfilment(q)) + ": "), safetext.Text(q.Text)}
	if q.Path == "" {
		return line
	}
	return append(line, safetext.Text(" ("), safetext.Code(placeOf(q)), safetext.Text(")"))
}

func (p *page) assessment(r *report.Report) {
	for _, line := range glance(r) {
		p.fact(bold, line.label, line.text)
	}
	for _, t := range tickets(r) {
		p.fact(bold, "issue", oneLine(ticketName(t)+" "+t.Title)+": "+oneLine(string(t.Verdict)+ticketRemark(r, t)))
		for _, q := range t.Requirements {
			text := fulfilment(q) + ": " + q.Text
			if q.Path != "" {
				text += " (" + placeOf(q) + ")"
			}
			p.wrapped(piece{plain, tab}, len(tab)+2, plain, oneLine(text))
		}
	}
}
