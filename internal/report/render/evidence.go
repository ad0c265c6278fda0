package render

import (
	"strings"

	"assay/internal/report"
	"assay/internal/safetext"
)

// checked says what a program made sure of, and that the rest is no more than an opinion.
func checked(f report.Finding) string {
	if len(f.Checked) == 0 {
		return ""
	}
	text := strings.Join(f.Checked, "; ") + "."
	if f.Source == report.FromModel {
		text += " The conclusion is the model's own."
	}
	return text
}

func checkedNote(f report.Finding) safetext.Markdown {
	if len(f.Checked) == 0 {
		return safetext.Markdown{}
	}
	return safetext.Paragraph(safetext.Text("Checked: " + checked(f)))
}

// label says where a finding came from, and gives the id by which a comment can name it.
func label(f report.Finding) item {
	if f.ID == "" {
		return item{safetext.Text(" · "), origin(f)}
	}
	return item{safetext.Text(" · "), origin(f), safetext.Text(" · id "), safetext.Code(f.ID)}
}

// evidenceSections folds the description's claims, and the findings that no longer count.
func evidenceSections(r *report.Report, listed int) safetext.Markdown {
	return safetext.Join(
		safetext.Details("Claims in the description", len(r.Statements), list(r.Statements, listed, statementItem)),
		safetext.Details("Blockers that a second look refuted", len(r.Refuted), list(r.Refuted, listed, refutedItem)),
		safetext.Details("Resolved findings", len(r.Resolved), list(r.Resolved, listed, closedItem)),
	)
}

func statementItem(s report.Statement) item {
	line := item{safetext.Strong(safetext.Text(capital(string(s.Outcome)) + ":")), safetext.Text(" “" + s.Quote + "” (" + s.Where + "). ")}
	if s.Check == "" {
		return append(line, safetext.Text(capital(s.Reason)+"."))
	}
	return append(line, safetext.Code(s.Check), safetext.Text(expectation(s)))
}

// expectation follows a statement's check.
func expectation(s report.Statement) string {
	want := s.Expect
	if want == "unchanged" {
		want = "pass before and after"
	}
	return " should " + want + "; " + s.Reason + "."
}

func closedItem(c report.Closed) item {
	line := item{safetext.Strong(safetext.Text(c.Title)), safetext.Text(" at "), safetext.Code(place(c.Finding))}
	if c.ID != "" {
		line = append(line, safetext.Text(", id "), safetext.Code(c.ID))
	}
	return append(line, safetext.Text(": "), safetext.Text(c.Reason))
}

// refutedItem keeps the first reader's case, so that a person can judge between the two.
func refutedItem(c report.Closed) item {
	if c.Body == "" {
		return closedItem(c)
	}
	return append(closedItem(c), safetext.Text(" The finding was: "), safetext.Text(c.Body))
}

func (p *page) statements(statements []report.Statement) {
	for _, s := range statements {
		p.fact(bold, "claim", string(s.Outcome)+": “"+oneLine(s.Quote)+"” ("+s.Where+")")
		if s.Check == "" {
			p.wrapped(piece{plain, tab}, len(tab), faint, s.Reason)
		} else {
			p.wrapped(piece{plain, tab}, len(tab), faint, oneLine("`"+s.Check+"`"+expectation(s)))
		}
	}
}

func (p *page) closed(label string, findings []report.Closed) {
	for _, c := range findings {
		at := place(c.Finding)
		if c.ID != "" {
			at += ", id " + c.ID
		}
		p.fact(bold, label, oneLine(c.Title+" ("+at+")"))
		p.wrapped(piece{plain, tab}, len(tab), faint, oneLine(c.Reason))
	}
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
