package render

import (
	"strings"

	"assay/internal/report"
	"assay/internal/safetext"
)

// Footer ends any command's comment, in at most limit characters: what failed, what was
// left out, the guidance, the notes and the spend. 0 means no limit. To fit, it shortens
// the lists, and then only counts, for which 200 characters are enough.
func Footer(r *report.Report, limit int) safetext.Markdown {
	fits := func(m safetext.Markdown) bool { return limit <= 0 || m.Len() <= limit }
	for _, listed := range []int{maxListed, briefListed, 1} {
		if footer := listedFooter(r, listed); fits(footer) {
			return footer
		}
	}
	if footer := countedFooter(r); fits(footer) {
		return footer
	}
	return safetext.Markdown{}
}

func listedFooter(r *report.Report, listed int) safetext.Markdown {
	var items []item
	for _, fact := range [][2]string{
		{"Not run, because ", r.Denial},
		{"Skipped: ", countByReason(byReason(withStatus(r, report.Skipped)), "file")},
		{"Read by no model: ", countByReason(byReason(withStatus(r, report.RulesOnly)), "file")},
		{"Dropped: ", droppedCount(r)},
	} {
		if fact[1] != "" {
			items = append(items, item{safetext.Text(fact[0]), safetext.Text(fact[1])})
		}
	}
	return safetext.Join(cautions(r, listed), safetext.Trusted("---"), safetext.List(append(items, provenance(r, listed)...)...))
}

func countedFooter(r *report.Report) safetext.Markdown {
	var counts []string
	if r.Denial != "" {
		counts = append(counts, "not run")
	}
	add := func(n int, noun, what string) {
		if n > 0 {
			counts = append(counts, count(n, noun)+what)
		}
	}
	add(len(r.Failures), "step", " failed")
	add(len(withStatus(r, report.Unread)), "file", " unread")
	add(len(withStatus(r, report.RulesOnly)), "file", " read by no model")
	add(len(withStatus(r, report.Skipped)), "file", " skipped")
	add(len(r.Dropped), "item", " dropped")
	add(len(r.Guidance), "guidance file", "")
	add(len(r.Notes), "note", "")
	counts = append(counts, count(r.Usage.Calls, "call"))
	return safetext.Join(safetext.Trusted("---"), safetext.Paragraph(safetext.Text("Shortened to fit: "+strings.Join(counts, "; ")+".")))
}

// FooterText is the same for a terminal, and already safe for one. In a dry run it also
// holds all that would be sent.
func FooterText(r *report.Report) string {
	p := newPage(Options{})
	if r.Preview != nil {
		p.prompts(r.Preview)
		p.gap()
	}
	p.fact(boldRed, "not run", r.Denial)
	p.facts(r)
	return p.out.String()
}
