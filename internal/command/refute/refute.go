// Package refute asks a model to disprove another's findings, and removes only those
// for which it quotes other code that is really there. It writes nothing.
package refute

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"assay/internal/budget"
	"assay/internal/check"
	"assay/internal/config"
	"assay/internal/diff"
	"assay/internal/evidence"
	"assay/internal/model"
	"assay/internal/report"
	"assay/internal/safetext"
	"assay/internal/secret"
)

const (
	mostFindings = 48
	reasonBytes  = 1000
)

// Job is everything that a second look needs.
type Job struct {
	Model    *model.Client
	Settings config.Settings
	// Tools may be nil.
	Tools model.Toolbox
	// Change is masked.
	Change  *diff.Change
	Checker *evidence.Checker
	Secrets *secret.Scanner
}

// Result holds each finding in one of its lists.
type Result struct {
	Kept []report.Finding
	// Refuted holds the blockers that were disproved, and Dropped the concerns.
	Refuted []report.Closed
	Dropped []report.Dropped
}

// trial is one finding's way through a second look.
type trial struct {
	report.Finding
	// brief is what the model is shown. It is empty for a finding that is not put to it.
	brief string
	// own is the code of the finding's lines, if they are at the head.
	own string
	// judgement is nil unless a model gave one, and err then says why its call failed.
	judgement *judgement
	err       error
}

// Run takes findings with the most serious first. A call that fails removes nothing and
// is no error: an error means that ctx ended, or that text could not be masked.
func Run(ctx context.Context, job Job, findings []report.Finding) (Result, error) {
	trials := make([]trial, len(findings))
	var open []*trial
	for i, f := range findings {
		t := &trials[i]
		t.Finding, t.Checked = f, slices.Clone(f.Checked)
		if f.Source != report.FromModel || f.Severity.Rank() < report.Concern.Rank() {
			continue
		}
		code := job.sourceOf(ctx, f)
		why := exempt(f, code)
		if why == "" && len(open) == mostFindings {
			why = fmt.Sprintf("only %d findings get one", mostFindings)
		}
		if why != "" {
			t.note("it had no second look, as " + why)
			continue
		}
		var err error
		if t.brief, err = job.brief(ctx, f, code); err != nil {
			return Result{}, err
		}
		if f.Side == report.Head {
			t.own = strings.Join(between(code.outline.Code(), f.Line, f.EndLine), "\n")
		}
		open = append(open, t)
	}
	job.ask(ctx, open)

	var result Result
	for i := range trials {
		if err := job.settle(ctx, &trials[i], &result); err != nil {
			return Result{}, err
		}
	}
	return result, ctx.Err()
}

func (t *trial) note(text string) { t.Checked = append(t.Checked, text) }

// quotesItself also goes by the words, since a line that repeats is found at its first place.
func (t *trial) quotesItself(at check.Place, quote string) bool {
	words := func(text string) string { return " " + strings.Join(strings.Fields(text), " ") + " " }
	within := at.Path == t.Path && t.Line <= at.Line && at.EndLine <= t.EndLine
	return t.Side == report.Head && (within || strings.Contains(words(t.own), words(quote)))
}

func (job Job) settle(ctx context.Context, t *trial, result *Result) error {
	switch j := t.judgement; {
	case t.brief == "":
	case errors.Is(t.err, budget.ErrCeiling):
		t.note("it had no second look, as the ceiling left no room for one")
	case j == nil:
		t.note("a second look gave no usable answer")
	case !j.Wrong:
		t.note("a second look did not refute it")
	default:
		at, found := job.Checker.FindCode(ctx, j.Path, j.Quote)
		if !found {
			t.note("a second look disputed it, but quoted no code that is at the head")
			break
		}
		if t.quotesItself(at, j.Quote) {
			t.note("a second look disputed it, but quoted only the finding's own lines")
			break
		}
		reason, err := job.Secrets.Redact(ctx, fmt.Sprintf("See `%s:%d`. %s", at.Path, at.Line, j.Reason))
		if err != nil {
			return err
		}
		if t.Severity == report.Blocker {
			result.Refuted = append(result.Refuted, report.Closed{Finding: t.Finding, Reason: safetext.Clip(strings.TrimSpace(reason), reasonBytes)})
		} else {
			result.Dropped = append(result.Dropped, report.Dropped{Title: t.Title, Path: t.Path, Reason: "refuted by a second look"})
		}
		return nil
	}
	result.Kept = append(result.Kept, t.Finding)
	return nil
}
