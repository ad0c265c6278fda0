package render

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"strings"

	"assay/internal/report"
	"assay/internal/safetext"
)

// maxListed bounds each list in Markdown, and briefListed is the bound once the
// summary has to be shortened.
const (
	maxListed   = 50
	briefListed = 3
)

func renderMarkdown(r *report.Report, _ Options) (string, error) {
	return safetext.Join(Summary(r, 0), previewSection(r.Preview)).String() + "\n", nil
}

// Summary is the report as a pull request's summary comment, in at most limit
// characters; 0 means no limit. To fit, it shortens the lists, then cuts findings
// to their titles, then leaves them out, the least severe first, and says so.
func Summary(r *report.Report, limit int) safetext.Markdown {
	s := newSummary(r)
	full := s.whole()
	if limit <= 0 || full.Len() <= limit {
		return full
	}

	s.condense(limit)
	// Each step cuts one more thing, so the first that fits can be found by halving.
	steps := 2*len(s.findings) + 1
	step := sort.Search(steps, func(step int) bool { return s.shortened(step).Len() <= limit })
	if step < steps {
		return s.shortened(step)
	}
	for _, last := range []safetext.Markdown{
		safetext.Join(s.verdict(), safetext.Trusted("The details were cut to fit.")),
		s.heading(),
	} {
		if last.Len() <= limit {
			return last
		}
	}
	return safetext.Markdown{}
}

// summary holds the parts that are costly to make safe, so that each is made once.
type summary struct {
	report   *report.Report
	findings []shownFinding
	glance   safetext.Markdown
	account  safetext.Markdown
	facts    safetext.Markdown
	// cut says what condense took out.
	cut []string
}

type shownFinding struct {
	report.Finding
	title, detail safetext.Markdown
}

func newSummary(r *report.Report) summary {
	s := summary{report: r, glance: glanceList(r), account: section("Summary", safetext.Prose(r.Summary)), facts: facts(r, maxListed)}
	for _, f := range r.Findings {
		s.findings = append(s.findings, shownFinding{f, findingTitle(f), findingDetail(f)})
	}
	return s
}

func (s summary) heading() safetext.Markdown {
	return safetext.Heading(2, safetext.Text("Assay verdict: "+verdictName(s.report)))
}

func (s summary) verdict() safetext.Markdown {
	return safetext.Join(s.heading(), safetext.Paragraph(safetext.Text(capital(outcome(s.report))+".")))
}

func (s summary) whole() safetext.Markdown {
	return safetext.Join(s.verdict(), s.glance, findingBlocks(s.findings), s.account, s.facts)
}

// condense shrinks all but the findings, so that neither a long answer nor long
// paths can crowd a finding out.
func (s *summary) condense(limit int) {
	if s.glance.Len() > limit/8 {
		s.glance, s.cut = safetext.Markdown{}, append(s.cut, "effort, tests and security left out")
	}
	if s.account.Len() > limit/8 {
		s.account, s.cut = safetext.Markdown{}, append(s.cut, "the model's summary left out")
	}
	switch brief := facts(s.report, briefListed); {
	case s.facts.Len() <= limit/8:
	case brief.Len() > limit/2:
		s.facts, s.cut = safetext.Markdown{}, append(s.cut, "linked issues, files, failures, claims, closed findings, guidance and cost left out")
	case brief != s.facts:
		s.facts, s.cut = brief, append(s.cut, fmt.Sprintf("lists held to %d items", briefListed))
	}
}

// shortened is the summary after a number of cuts. Within each severity, from the
// least up, findings lose their details and then their titles.
func (s summary) shortened(cuts int) safetext.Markdown {
	kept := slices.Clone(s.findings)
	var omitted []report.Finding
	titlesOnly := 0
	for end := len(kept); cuts > 0 && end > 0; end = len(kept) {
		start := slices.IndexFunc(kept, func(f shownFinding) bool { return f.Severity == kept[end-1].Severity })
		stripped := min(cuts, end-start)
		removed := min(cuts-stripped, end-start)
		for i := end - stripped; i < end; i++ {
			kept[i].detail = safetext.Markdown{}
		}
		kept, cuts, titlesOnly = kept[:end-removed], cuts-stripped-removed, stripped-removed
	}
	for _, f := range s.findings[len(kept):] {
		omitted = append(omitted, f.Finding)
	}

	var cut []string
	if len(omitted) > 0 {
		cut = append(cut, tally(omitted)+" left out")
	}
	if titlesOnly > 0 {
		cut = append(cut, count(titlesOnly, "finding")+" shown by title only")
	}
	cut = append(cut, s.cut...)
	notice := safetext.Paragraph(safetext.Strong(safetext.Text("Shortened to fit:")),
		safetext.Text(" "+strings.Join(cut, "; ")+". `assay review` prints the whole report."))
	return safetext.Join(s.verdict(), notice, s.glance, findingBlocks(kept), s.account, s.facts)
}

func findingBlocks(findings []shownFinding) safetext.Markdown {
	var open, nits []safetext.Markdown
	for _, f := range findings {
		if block := safetext.Join(f.title, f.detail); f.Severity == report.Nit {
			nits = append(nits, block)
		} else {
			open = append(open, block)
		}
	}
	return safetext.Join(safetext.Join(open...), safetext.Details("Nits", len(nits), safetext.Join(nits...)))
}

func findingTitle(f report.Finding) safetext.Markdown {
	severity := capital(cmp.Or(string(f.Severity), "finding"))
	return safetext.Join(
		safetext.Heading(3, safetext.Text(severity+": "), safetext.Text(f.Title)),
		safetext.Paragraph(append(item{safetext.Code(place(f)), safetext.Text(sideNote(f))}, label(f)...)...),
	)
}

func origin(f report.Finding) safetext.Inline {
	if f.Rule == "" {
		return safetext.Text(ruleID(f))
	}
	return safetext.Text("rule `" + f.Rule + "`")
}

func findingDetail(f report.Finding) safetext.Markdown {
	if hasEdit(f) {
		return safetext.Join(safetext.Prose(f.Body), advice(f), editBlock(f), checkedNote(f))
	}
	return safetext.Join(quoteLines("text", flagged(f)), safetext.Prose(f.Body), advice(f), checkedNote(f))
}

func capital(text string) string {
	if text != "" && 'a' <= text[0] && text[0] <= 'z' {
		return strings.ToUpper(text[:1]) + text[1:]
	}
	return text
}
