package review

import (
	"context"
	"slices"
	"strings"

	"assay/internal/diff"
	"assay/internal/evidence"
	"assay/internal/report"
	"assay/internal/safetext"
	"assay/internal/secret"
)

const (
	titleBytes   = 300
	bodyBytes    = 4000
	summaryBytes = 1000
	// mostSummaries keeps the summary of a large change to its riskiest parts.
	mostSummaries = 6
)

// collect puts into the report those findings whose quotes are really there.
func collect(ctx context.Context, job Job, answers []answer, sent map[*diff.File]bool, r *report.Report) error {
	index := evidence.NewIndex(job.Change, sent)
	clean := cleaner{ctx: ctx, secrets: job.Secrets}

	var findings []report.Finding
	var summaries []string
	for _, a := range answers {
		if summary := clean.text(a.Summary, summaryBytes); summary != "" && !slices.Contains(summaries, summary) {
			summaries = append(summaries, summary)
		}
		for _, claim := range a.Findings {
			claim.Title, claim.Body = clean.text(claim.Title, titleBytes), clean.text(claim.Body, bodyBytes)
			finding, err := index.Anchor(claim)
			if err != nil {
				r.Dropped = append(r.Dropped, report.Dropped{Title: claim.Title, Path: clean.text(claim.Path, titleBytes), Reason: err.Error()})
				continue
			}
			findings = append(findings, finding)
		}
	}

	findings, repeats := evidence.Merge(findings)
	for i := range findings {
		clean.code(&findings[i])
	}
	r.Findings, r.Dropped = append(r.Findings, findings...), append(r.Dropped, repeats...)
	if r.Summary = strings.Join(summaries, ""); len(summaries) > 1 {
		r.Summary = "- " + strings.Join(summaries[:min(len(summaries), mostSummaries)], "\n- ")
	}
	return clean.err
}

// cleaner masks credentials, and keeps its first error.
type cleaner struct {
	ctx     context.Context
	secrets *secret.Scanner
	err     error
}

func (c *cleaner) redact(text string) string {
	if c.err != nil {
		return ""
	}
	text, c.err = c.secrets.Redact(c.ctx, text)
	return text
}

// text masks before it shortens, since half a credential would not be recognised.
func (c *cleaner) text(text string, limit int) string {
	return safetext.Clip(strings.TrimSpace(c.redact(text)), limit)
}

// code masks a finding's source, which may lie outside the hunks that were scanned.
func (c *cleaner) code(f *report.Finding) {
	if f.Replacement != nil && (len(*f.Replacement) > bodyBytes || c.redact(*f.Replacement) != *f.Replacement) {
		f.Replacement = nil
	}
	texts := make([]string, len(f.Excerpt))
	for i, line := range f.Excerpt {
		texts[i] = line.Text
	}
	masked := strings.Split(c.redact(strings.Join(texts, "\n")), "\n")
	if len(masked) != len(f.Excerpt) {
		f.Excerpt = nil
	}
	for i, line := range f.Excerpt {
		if line.Text != masked[i] && (line.Number == f.Line || line.Number == f.EndLine) {
			f.Column, f.EndColumn = 0, 0
		}
		f.Excerpt[i].Text = masked[i]
	}
}
