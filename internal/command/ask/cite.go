package ask

import (
	"slices"
	"strings"

	"assay/internal/command/reading"
	"assay/internal/diff"
	"assay/internal/evidence"
	"assay/internal/report"
	"assay/internal/safetext"
)

const (
	mostCited    = 8
	passageBytes = 1200
	pathBytes    = 300
)

// quote is code that a model says its answer rests on.
type quote struct {
	Path     string        `json:"path"`
	Quote    string        `json:"quote"`
	NearLine evidence.Hint `json:"near_line"`
}

// cite keeps the file's own text for each quote that is there, and drops the others.
func (a asking) cite(parts []reading.Part[reply]) {
	// mostQuotes bounds the checking of one answer, which was asked for five.
	const mostQuotes = 20

	sent := map[*diff.File]bool{}
	index := evidence.NewIndex(a.job.Change, sent)
	for _, part := range parts {
		for _, file := range part.Files {
			sent[file] = true
		}
		for _, q := range part.Answer.Quotes[:min(len(part.Answer.Quotes), mostQuotes)] {
			found, err := index.Anchor(evidence.Claim{Path: q.Path, Quote: q.Quote, NearLine: q.NearLine})
			if err != nil {
				a.Report.Dropped = append(a.Report.Dropped, report.Dropped{Title: "A quote", Path: a.Clean(q.Path, pathBytes), Reason: err.Error()})
			} else if found.Path != "" && found.Line > 0 {
				a.keep(report.Passage{Path: found.Path, Side: found.Side, Line: found.Line, EndLine: found.EndLine}, index.File(found.Path))
			}
		}
	}
}

func (a asking) keep(p report.Passage, file *diff.File) {
	if len(a.answer.Cited) == mostCited {
		return
	}
	if lines := a.lines(file, p.Side); p.EndLine <= len(lines) {
		p.Text = safetext.Clip(strings.Join(lines[p.Line-1:p.EndLine], "\n"), passageBytes)
	}
	if !slices.Contains(a.answer.Cited, p) {
		a.answer.Cited = append(a.answer.Cited, p)
	}
}
