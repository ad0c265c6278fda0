// Package propose asks a model for a patch that fixes a review's findings. It writes nothing.
package propose

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"assay/internal/command"
	"assay/internal/command/reading"
	"assay/internal/diff"
	"assay/internal/evidence"
	"assay/internal/patch"
	"assay/internal/report"
)

// proposal is one attempt at a patch.
type proposal struct {
	job    command.Job
	report *report.Report
	guard  patch.Guard
	clean  *reading.Cleaner
	// blocks are what a model is shown, and texts holds those files unmasked.
	blocks []reading.Block
	texts  map[string]string
}

// Run adds at most one patch to a finished review, whose change has been masked. It
// passes over the findings with the ids in earlier, which have had their turn. A patch
// that fails is a note, and changes no verdict; an error means that the run must stop.
func Run(ctx context.Context, job command.Job, r *report.Report, earlier ...string) error {
	if !job.MayPatch || job.Degraded || job.DryRun || job.Model == nil || job.Head == nil || !r.Complete() {
		return nil
	}
	findings := slices.DeleteFunc(slices.Clone(r.Findings), func(f report.Finding) bool {
		return f.Source != report.FromModel || f.Severity.Rank() < report.Concern.Rank() || f.Path == "" ||
			f.Steering || f.Replacement != nil || slices.Contains(earlier, f.ID)
	})
	if len(findings) == 0 {
		return nil
	}
	if assayWroteHead(job) {
		r.Note("no patch was proposed, since Assay wrote the head commit")
		return nil
	}

	p := &proposal{
		job: job, report: r, clean: reading.NewCleaner(ctx, job.Secrets),
		guard: patch.Guard{Head: job.Head.Files, Repo: job.Settings.Repo, Secrets: job.Secrets},
	}
	if p.gather(findings); len(p.blocks) == 0 || p.clean.Err() != nil {
		return p.clean.Err()
	}
	err := p.propose(ctx)
	return errors.Join(err, p.clean.Err())
}

// assayWroteHead keeps one patch from leading to another. Whoever forges the signs only goes without a patch.
func assayWroteHead(job command.Job) bool {
	return strings.HasPrefix(job.Request.Branch, patch.BranchPrefix) || slices.ContainsFunc(job.Change.Commits, func(c diff.Commit) bool {
		return c.ID == job.Subject.Head && strings.Contains(c.Message, patch.Signature)
	})
}

func (p *proposal) propose(ctx context.Context) error {
	var got answer
	write := p.request(writing)
	if err := p.reserve(ctx, p.job.Model, write); err != nil {
		return err
	}
	if err := ask(ctx, p.job.Model, write, &got); err != nil {
		p.note("no patch was proposed", err)
		return ctx.Err()
	}
	if len(got.Edits) == 0 {
		return nil
	}
	proposed, checked, err := p.check(ctx, got)
	if err != nil {
		p.note("the model's patch was refused", err)
		return ctx.Err()
	}

	if p.job.Settings.JudgePatches && p.job.Second != nil {
		judge := p.request(judging, reading.Block{Name: "PATCH", Text: checked.Diff})
		if err := p.reserve(ctx, p.job.Second, judge); err != nil {
			return err
		}
		var j judgement
		switch err := ask(ctx, p.job.Second, judge, &j); {
		case err != nil:
			proposed.Judgement = report.Unjudged
			p.note("the second model did not judge the patch", err)
		case *j.Sound:
			proposed.Judgement = report.Endorsed
		default:
			proposed.Judgement, proposed.Objection = report.Disputed, p.fit(j.Reason, patch.MaxBody)
		}
	}
	p.report.Patches = append(p.report.Patches, proposed)
	return ctx.Err()
}

func (p *proposal) check(ctx context.Context, got answer) (report.Patch, patch.Checked, error) {
	proposed := report.Patch{Title: p.fit(got.Title, patch.MaxTitle), Body: p.fit(got.Body, patch.MaxBody)}
	for _, e := range got.Edits {
		name, err := patch.CleanPath(e.Path)
		if _, shown := p.texts[name]; err == nil && !shown {
			err = fmt.Errorf("`%s` is not one of the files that the model was shown", name)
		}
		if err != nil {
			return report.Patch{}, patch.Checked{}, err
		}
		proposed.Edits = append(proposed.Edits, report.Edit{Path: name, Old: e.Old, New: *e.New})
	}
	checked, err := p.guard.Check(ctx, patch.Fix, proposed)
	if err != nil {
		return report.Patch{}, patch.Checked{}, err
	}

	checker := evidence.Checker{Parser: p.job.Parser}
	for _, file := range checked.Files {
		before, after := p.texts[file.Path], strings.TrimSuffix(diff.Clean(file.Content), "\n")
		whole := report.Finding{Path: file.Path, Line: 1, EndLine: len(diff.SplitLines(before)), Replacement: &after}
		if checker.TryReplacement(ctx, &whole, &diff.File{Path: file.Path, New: before}) != nil {
			return report.Patch{}, patch.Checked{}, fmt.Errorf("it breaks the syntax of `%s`", file.Path)
		}
	}
	return proposed, checked, nil
}

func (p *proposal) note(what string, why error) {
	p.report.Note(what + ": " + p.fit(words(why.Error()), patch.MaxBody))
}

// fit masks a text, and then cuts it to a number of characters.
func (p *proposal) fit(text words, limit int) string {
	runes := []rune(strings.TrimSpace(p.clean.Redact(string(text))))
	if len(runes) > limit {
		return string(runes[:limit-1]) + "…"
	}
	return string(runes)
}
