// Package followup reviews a pull request in the light of its earlier reviews: a model
// reads only what is new, and an earlier finding stays until it is shown to be fixed.
package followup

import (
	"context"
	"slices"

	"assay/internal/budget"
	"assay/internal/command"
	"assay/internal/command/reading"
	"assay/internal/command/review"
	"assay/internal/diff"
	"assay/internal/report"
	"assay/internal/state"
)

// Options say what earlier runs left, and what this one is asked to do.
type Options struct {
	Memory state.Memory
	Digest func(texts ...string) state.Digest
	// Reread takes no file as read.
	Reread bool
	// Dismissal is set in a run that has no model, and only recomputes the verdict.
	Dismissal *Dismissal
	// Redact hides credentials.
	Redact func(string) string
}

// Dismissal is a maintainer's word that findings do not count.
type Dismissal struct {
	IDs        []string
	By, Reason string
}

// Result is a report, and what the next run should remember.
type Result struct {
	Report *report.Report
	Memory state.Memory
	// Closed holds the ids of the findings that this run found fixed, or dismissed.
	Closed []string
}

// pass is one run. job.Change is masked by the time that anything but fingerprint reads it.
type pass struct {
	Options
	job    command.Job
	prints map[*diff.File]fingerprint
	// known holds the shape under which each diff was read.
	known map[state.Digest]state.Digest
	// whole stands for every diff, and unfinished holds the files of whose reading a step failed.
	whole      state.Digest
	unfinished map[*diff.File]bool

	places   *places
	findings []*tracked
	closed   []string
	reserved bool
	spending func() report.Usage
}

// Run is [review.Run] with a memory.
func Run(ctx context.Context, job command.Job, opts Options) (Result, error) {
	p := &pass{Options: opts, job: job, known: readings(opts.Memory), unfinished: map[*diff.File]bool{}, spending: reading.Meter(job)}
	if err := p.fingerprint(ctx); err != nil {
		return Result{}, err
	}
	if job.Model != nil || p.Dismissal != nil && !job.RulesOnly {
		job.AlreadyRead = p.alreadyRead
	}
	job.BeforeSpend, job.Unfinished = p.reserve, p.leaveUnfinished
	r, err := review.Run(ctx, job)
	if err != nil {
		return Result{}, err
	}

	memory := p.rememberReading(r)
	concerns, err := review.CheckAgain(ctx, job, memory.Statements, r)
	if err != nil {
		return Result{}, err
	}
	fresh := append(takeModelFindings(r), concerns...)
	memory.Statements = r.Statements
	p.follow(ctx)
	p.dismiss()
	p.settle(fresh, r.Statements)
	if err := p.lookAgain(ctx, r); err != nil {
		return Result{}, err
	}
	p.admit(fresh, r)
	memory.Findings = p.account(r)
	r.Conclude()
	return Result{Report: r, Memory: fit(memory), Closed: p.closed}, ctx.Err()
}

// CanDismiss reports whether there are ids, and each is that of a model's finding.
func CanDismiss(memory state.Memory, ids []string) bool {
	return len(ids) > 0 && !slices.ContainsFunc(ids, func(id string) bool {
		return !slices.ContainsFunc(memory.Findings, func(f state.Finding) bool {
			return f.ID == id && (f.Standing == state.Open || f.Standing == state.Dismissed)
		})
	})
}

// reserve adds the look to the review's worst case, which saves a write.
func (p *pass) reserve(ctx context.Context, worst budget.Ceiling) error {
	if p.job.BeforeSpend == nil {
		return nil
	}
	p.follow(ctx)
	if l := p.newLook(); len(l.asked) > 0 {
		quote, ceiling := p.job.Model.Quote(l.request), p.job.Settings.Ceiling
		if worst.Tokens += quote.ReservedTokens; quote.ReservedUSD != nil {
			worst.USD += *quote.ReservedUSD
		}
		if worst.Tokens = min(worst.Tokens, ceiling.Tokens); ceiling.USD > 0 {
			worst.USD = min(worst.USD, ceiling.USD)
		}
	}
	p.reserved = true
	return p.job.BeforeSpend(ctx, worst)
}

func takeModelFindings(r *report.Report) (taken []report.Finding) {
	r.Findings = slices.DeleteFunc(r.Findings, func(f report.Finding) bool {
		if f.Source == report.FromModel {
			taken = append(taken, f)
		}
		return f.Source == report.FromModel
	})
	return taken
}
