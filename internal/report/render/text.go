package render

import (
	"cmp"
	"fmt"
	"strings"

	"assay/internal/report"
	"assay/internal/safetext"
)

const (
	// maxReasons and maxPerReason bound the lists of files in a terminal.
	maxReasons   = 8
	maxPerReason = 5
)

func renderText(r *report.Report, opts Options) (string, error) {
	p := newPage(opts)
	if r.Preview != nil {
		p.prompts(r.Preview)
	}
	for _, f := range r.Findings {
		p.finding(f)
	}

	p.gap()
	p.fact(bold, "summary", r.Summary)
	p.assessment(r)
	p.gap()
	p.statements(r.Statements)
	p.closed("refuted", r.Refuted)
	p.closed("resolved", r.Resolved)
	p.gap()
	p.facts(r)

	p.gap()
	p.line(piece{bold, "verdict: "}, piece{verdictColour(r.Verdict), verdictName(r)}, piece{plain, " (" + outcome(r) + ")"})
	return p.out.String(), nil
}

// facts says what was left out, used and spent.
func (p *page) facts(r *report.Report) {
	p.files(boldYellow, "unread", withStatus(r, report.Unread))
	p.files(bold, "skipped", withStatus(r, report.Skipped))
	p.files(bold, "rules only", withStatus(r, report.RulesOnly))
	p.fact(bold, "dropped", droppedCount(r))
	p.fact(bold, "guidance", strings.Join(r.Guidance, ", "))
	for _, failure := range r.Failures {
		p.fact(boldRed, "failed", failure)
	}
	for _, note := range r.Notes {
		p.fact(bold, "note", note)
	}
	p.fact(bold, "change", compared(r.Subject))
	if r.Preview != nil {
		p.fact(bold, "dry run", plan(r.Preview))
		p.fact(bold, "total", estimate(planned(r.Preview)))
		p.fact(bold, "ceiling", ceiling(r.Preview))
	} else if r.Usage.Calls > 0 {
		p.fact(bold, "usage", spend(r.Usage))
	}
}

func verdictColour(verdict report.Verdict) colour {
	switch verdict {
	case report.Pass:
		return boldGreen
	case report.Minor:
		return boldYellow
	default:
		return boldRed
	}
}

func (p *page) finding(f report.Finding) {
	e := newExcerpt(p, f)
	margin := strings.Repeat(" ", e.digits+1)

	p.gap()
	heading := fmt.Sprintf("%s[%s]: ", cmp.Or(string(f.Severity), "finding"), ruleID(f))
	p.wrapped(piece{styleOf(f.Severity).colour, heading}, len(margin), bold, oneLine(f.Title))
	p.line(piece{boldBlue, margin[1:] + "--> "}, piece{plain, pointer(f)}, piece{faint, sideNote(f)})
	e.source()
	if strings.TrimSpace(f.Body) != "" {
		p.wrapped(piece{plain, margin}, len(margin), plain, f.Body)
	}

	fix := f.Fix
	switch {
	case fix != "" || !hasEdit(f):
	case *f.Replacement == "":
		fix = "delete this"
	default:
		fix = "change it as follows"
	}
	if fix != "" {
		if strings.Contains(strings.TrimSpace(f.Body), "\n") {
			p.gap()
		}
		label := margin + "fix: "
		p.wrapped(piece{boldGreen, label}, len(label), plain, fix)
	}
	if hasEdit(f) {
		e.edit()
	}
	for _, note := range [][2]string{{"checked: ", checked(f)}, {"id: ", f.ID}} {
		if label := margin + note[0]; note[1] != "" {
			p.wrapped(piece{faint, label}, len(label), faint, oneLine(note[1]))
		}
	}
}

// pointer is the place in the form that editors and terminals open.
func pointer(f report.Finding) string {
	f.Path, f.EndLine = safetext.TerminalLine(f.Path), f.Line
	if f.Path == "" || f.Line <= 0 || f.Column <= 0 {
		return place(f)
	}
	return fmt.Sprintf("%s:%d", place(f), f.Column)
}

// fact writes a labelled paragraph, unless there is nothing to say.
func (p *page) fact(c colour, label, text string) {
	if strings.TrimSpace(text) != "" {
		p.wrapped(piece{c, label + ": "}, 2, plain, text)
	}
}

// files lists files by reason, and shortens long lists.
func (p *page) files(c colour, label string, files []report.Coverage) {
	groups, _ := first(byReason(files), maxReasons)
	left := len(files)
	for _, g := range groups {
		left -= len(g.items)
		p.fact(c, label, g.key+" ("+count(len(g.items), "file")+")")
		shown, more := first(g.items, maxPerReason)
		for _, file := range shown {
			p.line(piece{plain, tab + safetext.TerminalLine(file.Path)})
		}
		if more > 0 {
			p.line(piece{faint, tab + ellipsis + " and " + number(more) + " more (" + seeJSON + ")"})
		}
	}
	if left > 0 {
		p.fact(c, label, count(left, "more file")+" for other reasons ("+seeJSON+")")
	}
}

// prompts writes all that a dry run would send, uncut.
func (p *page) prompts(preview *report.Preview) {
	if len(preview.Calls) == 0 {
		return
	}
	p.line(piece{boldCyan, "system prompt"}, piece{plain, ", sent with every call"})
	p.quote(preview.System)
	for i, call := range preview.Calls {
		p.gap()
		p.fact(boldCyan, fmt.Sprintf("call %d of %d", i+1, len(preview.Calls)), estimate(call))
		for _, path := range call.Paths {
			p.line(piece{boldBlue, "  --> "}, piece{plain, safetext.TerminalLine(path)})
		}
		p.quote(call.Prompt)
	}
}

// quote puts text behind a bar, so that it cannot pass for Assay's own lines.
func (p *page) quote(text string) {
	for line := range strings.Lines(strings.ReplaceAll(text, "\r\n", "\n")) {
		p.line(piece{boldBlue, "   | "}, piece{plain, strings.TrimSuffix(line, "\n")})
	}
}
