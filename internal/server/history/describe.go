package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"assay/internal/report"
	"assay/internal/run"
	"assay/internal/safetext"
	"assay/internal/server/queue"
	"assay/internal/slash"
)

// The bounds of a row.
const (
	nameBytes = 150
	// RepoBytes has room for a forge's name and groups within groups.
	RepoBytes  = 300
	lineBytes  = 300
	proseBytes = 1000

	mostFindings = 50
	// mostOthers bounds each of the other lists.
	mostOthers = 20
)

// cleaner masks before it cuts, since half a secret would no longer be recognised.
type cleaner struct{ mask func(string) string }

func (c cleaner) text(s string, limit int) string {
	return safetext.Clip(safetext.Reveal(c.mask(s)), limit)
}

func (c cleaner) name(s string) string  { return c.text(s, nameBytes) }
func (c cleaner) line(s string) string  { return c.text(s, lineBytes) }
func (c cleaner) prose(s string) string { return c.text(s, proseBytes) }

func (c cleaner) summary(job queue.Job, result run.Result, failure error) Summary {
	about, usage := result.About, result.About.Usage
	s := Summary{
		Repo: c.text(job.StoredName(), RepoBytes), Number: cmp.Or(job.Event.Number, about.Number), Title: c.line(about.Title),
		Requester: c.name(job.Event.Sender.Login), Event: c.name(job.Event.Name),
		Commands: convert(about.Commands, mostOthers, func(n slash.Name) slash.Name { return slash.Name(c.name(string(n))) }),
		Decision: result.Decision.Outcome, Reason: c.line(result.Decision.Reason), Ending: endingOf(failure),
		Cost:   Cost{Calls: usage.Calls, InputTokens: usage.InputTokens, OutputTokens: usage.OutputTokens, USD: usage.CostUSD},
		TookMS: about.Took.Milliseconds(),
	}
	if result.Report != nil {
		s.Verdict = result.Report.Verdict
	}
	for _, r := range result.Reports() {
		s.Counts.add(r)
		if s.Ending == Finished && r != result.Report && len(r.Failures) > 0 {
			s.Ending = Failed // Only a review has a verdict to say so.
		}
	}
	return s
}

func endingOf(failure error) Ending {
	switch {
	case failure == nil:
		return Finished
	case errors.Is(failure, run.ErrStale), errors.Is(failure, context.Canceled):
		return Stopped
	default:
		return Failed
	}
}

func (c *Counts) add(r *report.Report) {
	for _, f := range r.Findings {
		switch f.Severity {
		case report.Blocker:
			c.Blockers++
		case report.Concern:
			c.Concerns++
		default:
			c.Nits++
		}
	}
	c.Dropped += len(r.Refuted) + len(r.Dropped)
	c.Resolved += len(r.Resolved)
}

func (c cleaner) detail(job queue.Job, result run.Result, failure error) Detail {
	var all report.Report
	if failure != nil {
		all.Fail(c.mask(failure.Error()))
	}
	for _, r := range result.Reports() {
		all.Findings, all.Dropped = append(all.Findings, r.Findings...), append(all.Dropped, r.Dropped...)
		all.Refuted, all.Resolved = append(all.Refuted, r.Refuted...), append(all.Resolved, r.Resolved...)
		for _, step := range slices.Concat(first(r.Failures, mostOthers), unread(r)) {
			all.Fail(step)
		}
	}
	about, decision := result.About, result.Decision
	return Detail{
		Delivery: c.name(job.ID), Attempt: job.Attempt, Author: c.name(about.Author), Head: c.name(about.Head),
		Models: convert(about.Usage.Models, mostOthers, c.name),
		Remedy: c.line(decision.Remedy), VouchedBy: c.name(decision.VouchedBy), OverriddenBy: c.name(decision.OverriddenBy),
		Failures: convert(all.Failures, mostOthers, c.prose),
		Findings: convert(all.Findings, mostFindings, c.open),
		Dropped:  first(append(convert(all.Refuted, mostOthers, c.closed), convert(all.Dropped, mostOthers, c.dropped)...), mostOthers),
		Resolved: convert(all.Resolved, mostOthers, c.closed),
	}
}

// unread explains a review that is incomplete although no step failed.
func unread(r *report.Report) []string {
	files := slices.DeleteFunc(slices.Clone(r.Coverage), func(c report.Coverage) bool { return c.Status != report.Unread })
	if len(files) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("%d of %d files went unread, the first being %s: %s", len(files), len(r.Coverage), files[0].Path, files[0].Reason)}
}

func (c cleaner) open(f report.Finding) Finding {
	return Finding{
		ID: c.name(f.ID), Source: f.Source, Rule: c.name(f.Rule), Severity: f.Severity,
		Place: c.line(cmp.Or(f.Path, f.Where)), Line: f.Line, Title: c.line(f.Title), Body: c.prose(f.Body),
	}
}

func (c cleaner) closed(f report.Closed) Finding {
	kept := c.open(f.Finding)
	kept.Body, kept.Standing, kept.Reason = "", f.Standing, c.line(f.Reason)
	return kept
}

func (c cleaner) dropped(f report.Dropped) Finding {
	return Finding{Place: c.line(f.Path), Title: c.line(f.Title), Reason: c.line(f.Reason)}
}

func first[T any](items []T, most int) []T { return items[:min(len(items), most)] }

func convert[From, To any](items []From, most int, each func(From) To) (converted []To) {
	for _, item := range first(items, most) {
		converted = append(converted, each(item))
	}
	return converted
}
