package review

import (
	"context"
	"errors"
	"slices"
	"strings"

	"assay/internal/command/refute"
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

// collect puts into the report those findings that survive every check.
func collect(ctx context.Context, job Job, answers []answer, sent map[*diff.File]bool, r *report.Report) error {
	c := newCollector(ctx, job, sent, r)
	findings := c.findings(answers)
	statements := c.statements(answers)
	r.Summary = c.summary(answers)
	if c.clean.err != nil {
		return c.clean.err
	}

	if job.Deep {
		second, err := refute.Run(ctx, refute.Job{
			Model: job.Model, Settings: job.Settings, Tools: job.Tools, Change: job.Change, Checker: c.checker, Secrets: job.Secrets,
		}, findings)
		r.Usage = job.Model.Usage()
		if err != nil {
			return err
		}
		findings, r.Refuted, r.Dropped = second.Kept, append(r.Refuted, second.Refuted...), append(r.Dropped, second.Dropped...)
	}
	r.Findings = slices.Concat(r.Findings, findings, statements)
	return ctx.Err()
}

// collector checks a model's answers, and records what it drops.
type collector struct {
	ctx     context.Context
	report  *report.Report
	index   *evidence.Index
	checker *evidence.Checker
	clean   *cleaner
}

func newCollector(ctx context.Context, job Job, sent map[*diff.File]bool, r *report.Report) collector {
	return collector{
		ctx: ctx, report: r, index: evidence.NewIndex(job.Change, sent), clean: &cleaner{ctx: ctx, secrets: job.Secrets},
		checker: &evidence.Checker{Forms: job.Checkers, Head: job.Head, Base: job.Base, Parser: job.Parser},
	}
}

func (c collector) drop(title, path string, why error) {
	c.report.Dropped = append(c.report.Dropped, report.Dropped{Title: title, Path: c.clean.text(path, titleBytes), Reason: why.Error()})
}

// findings merges last, so that a false finding cannot displace a true one like it.
func (c collector) findings(answers []answer) []report.Finding {
	var findings []report.Finding
	for _, a := range answers {
		for _, claim := range a.Findings {
			claim.Title, claim.Body = c.clean.text(claim.Title, titleBytes), c.clean.text(claim.Body, bodyBytes)
			if finding, err := c.finding(claim); err != nil {
				c.drop(claim.Title, claim.Path, err)
			} else {
				findings = append(findings, finding)
			}
		}
	}
	findings, repeats := evidence.Merge(findings)
	c.report.Dropped = append(c.report.Dropped, repeats...)
	return findings
}

func (c collector) finding(claim evidence.Claim) (report.Finding, error) {
	finding, err := c.index.Anchor(claim)
	if err != nil {
		return finding, err
	}
	offered := slices.Clone(claim.Evidence[:min(len(claim.Evidence), evidence.MostEvidence+1)])
	for i := range offered {
		offered[i].Check = c.clean.check(offered[i].Check)
	}
	if err := c.checker.Weigh(c.ctx, &finding, offered); err != nil {
		return finding, err
	}

	applied := finding.Replacement != nil
	c.clean.code(&finding)
	switch {
	case claim.Replacement == nil:
	case !applied:
		c.drop(claim.Title, finding.Path, evidence.ErrInexact)
	case finding.Replacement == nil:
		c.drop(claim.Title, finding.Path, errUnshowable)
	default:
		if err := c.checker.TryReplacement(c.ctx, &finding, c.index.File(claim.Path)); err != nil {
			c.drop(claim.Title, finding.Path, err)
		}
	}
	return finding, nil
}

var errUnshowable = errors.New("only the replacement, which is too long or holds a credential")

func (c collector) summary(answers []answer) string {
	var summaries []string
	for _, a := range answers {
		if summary := c.clean.text(a.Summary, summaryBytes); summary != "" && !slices.Contains(summaries, summary) {
			summaries = append(summaries, summary)
		}
	}
	if len(summaries) > 1 {
		return "- " + strings.Join(summaries[:min(len(summaries), mostSummaries)], "\n- ")
	}
	return strings.Join(summaries, "")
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

// check masks a model's check. One that is cut stays over the limit, and so is never run.
func (c *cleaner) check(program string) string {
	return c.text(program, 2*evidence.MostCheckBytes)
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
