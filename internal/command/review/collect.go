package review

import (
	"context"
	"errors"
	"slices"
	"strings"

	"assay/internal/command"
	"assay/internal/command/reading"
	"assay/internal/command/refute"
	"assay/internal/diff"
	"assay/internal/evidence"
	"assay/internal/report"
)

const (
	titleBytes   = 300
	bodyBytes    = 4000
	summaryBytes = 1000
	// mostSummaries keeps the summary of a large change to its riskiest parts.
	mostSummaries = 6
)

// collect puts into the report those findings that survive every check.
func collect(ctx context.Context, job command.Job, parts []reading.Part[answer], r *report.Report) error {
	var answers []answer
	sent := map[*diff.File]bool{}
	for _, part := range parts {
		answers = append(answers, part.Answer)
		for _, file := range part.Files {
			sent[file] = true
		}
	}
	c := newCollector(ctx, job, sent, r)
	findings := c.findings(answers)
	statements := c.statements(answers)
	r.Summary = c.summary(answers)
	if c.clean.Err() != nil {
		return c.clean.Err()
	}

	if job.Deep {
		second, err := refute.Run(ctx, refute.Job{
			Model: job.Model, Settings: job.Settings, Tools: job.Tools, Change: job.Change, Checker: c.checker, Secrets: job.Secrets,
		}, findings)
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
	clean   *reading.Cleaner
}

func newCollector(ctx context.Context, job command.Job, sent map[*diff.File]bool, r *report.Report) collector {
	return collector{
		ctx: ctx, report: r, index: evidence.NewIndex(job.Change, sent), clean: reading.NewCleaner(ctx, job.Secrets),
		checker: &evidence.Checker{Forms: job.Checkers, Head: job.Head, Base: job.Base, Parser: job.Parser},
	}
}

func (c collector) drop(title, path string, why error) {
	c.report.Dropped = append(c.report.Dropped, report.Dropped{Title: title, Path: c.clean.Text(path, titleBytes), Reason: why.Error()})
}

// findings merges last, so that a false finding cannot displace a true one like it.
func (c collector) findings(answers []answer) []report.Finding {
	var findings []report.Finding
	for _, a := range answers {
		for _, claim := range a.Findings {
			claim.Title, claim.Body = c.clean.Text(claim.Title, titleBytes), c.clean.Text(claim.Body, bodyBytes)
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
		offered[i].Check = c.maskCheck(offered[i].Check)
	}
	if err := c.checker.Weigh(c.ctx, &finding, offered); err != nil {
		return finding, err
	}

	applied := finding.Replacement != nil
	c.maskCode(&finding)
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
		if summary := c.clean.Text(a.Summary, summaryBytes); summary != "" && !slices.Contains(summaries, summary) {
			summaries = append(summaries, summary)
		}
	}
	if len(summaries) > 1 {
		return "- " + strings.Join(summaries[:min(len(summaries), mostSummaries)], "\n- ")
	}
	return strings.Join(summaries, "")
}

// maskCheck masks a model's check. One that is cut stays over the limit, and so is never run.
func (c collector) maskCheck(program string) string {
	return c.clean.Text(program, 2*evidence.MostCheckBytes)
}

// maskCode masks a finding's source, which may lie outside the hunks that were scanned.
func (c collector) maskCode(f *report.Finding) {
	if f.Replacement != nil && (len(*f.Replacement) > bodyBytes || c.clean.Redact(*f.Replacement) != *f.Replacement) {
		f.Replacement = nil
	}
	texts := make([]string, len(f.Excerpt))
	for i, line := range f.Excerpt {
		texts[i] = line.Text
	}
	masked := strings.Split(c.clean.Redact(strings.Join(texts, "\n")), "\n")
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
