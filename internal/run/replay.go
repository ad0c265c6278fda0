package run

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"assay/internal/budget"
	"assay/internal/command"
	"assay/internal/command/assess"
	"assay/internal/config"
	"assay/internal/model"
	"assay/internal/patch"
	"assay/internal/report"
	"assay/internal/safetext"
	"assay/internal/saved"
	"assay/internal/slash"
	"assay/internal/state"
	"assay/internal/trust"
)

// A job that publishes a saved plan goes the same way as any other, by its own event and its
// own grant. Each command runs again, with the plan answering in the model's place.

const (
	standInName = "the plan"
	// A stand-in has no window and costs nothing.
	standInWindow, standInCeiling = 1 << 24, 1 << 50
)

// refuseOtherRepository comes before anything is looked up.
func (r *pullRequestRun) refuseOtherRepository() error {
	switch {
	case r.Plan == nil:
		return nil
	case r.Host.Warrants.Only:
		return &config.Error{Where: "warrants_only", Err: errors.New("a job that checks warrants alone publishes no plan; set this to false")}
	case !strings.EqualFold(r.Plan.Repository, r.storedName()):
		return refusal("it is for the repository %.100q, and this job is for %s", r.Plan.Repository, r.storedName())
	default:
		return nil
	}
}

// refuseOtherPlan comes before the first write, so that a stray plan costs no head its verdict.
func (r *pullRequestRun) refuseOtherPlan() error {
	plan, outcome := r.Plan, r.decision.Outcome
	switch {
	case plan == nil, outcome == trust.Ignore && len(plan.Reports) == 0:
		return nil
	case plan.Number != r.number():
		return refusal("it is for pull request %d, and this job is for %d", plan.Number, r.number())
	case r.facts.Head != "" && plan.Head != r.facts.Head:
		return refusal("it is for the commit %.40q, and the head is %s", plan.Head, r.facts.Head)
	case outcome != trust.Review && outcome != trust.Run:
		return nil
	case plan.Target != r.pr.Target:
		return refusal("it is for a change to the branch %.100q, and the target is now %.100q", plan.Target, r.pr.Target)
	}
	var held, asked []string
	for _, kept := range plan.Reports {
		held = append(held, fmt.Sprintf("/%.40s", kept.Command))
	}
	for _, order := range r.orders {
		asked = append(asked, "/"+string(order.Name))
	}
	if !slices.Equal(held, asked) {
		return refusal("it holds the commands %q, and this job is asked for %q; both jobs need the same event and settings", held, asked)
	}
	if !slices.EqualFunc(plan.Reports, r.orders, func(kept saved.Report, order slash.Order) bool { return kept.Asked == saved.Asked(order) }) {
		return refusal("it was made for other words or arguments than this job's")
	}
	return nil
}

func refusal(format string, args ...any) error {
	return errors.New("the plan was refused: " + fmt.Sprintf(format, args...))
}

// standsIn reports whether the plan answers for a model. Otherwise nothing in it is used.
func (r *pullRequestRun) standsIn() bool {
	return r.Plan != nil && r.decision.Grant.Allows(trust.Spend) && !r.source.settings.RulesOnly
}

// withStandIn gives a command the plan's report at an index for its model.
func (r *pullRequestRun) withStandIn(job command.Job, index int) command.Job {
	if r.Plan == nil || job.Change == nil {
		return job
	}
	m := &job.Settings.Model
	if m.Name = standInName; !r.standsIn() {
		return job
	}
	m.ContextTokens, m.Parallel = standInWindow, 1
	job.Settings.Ceiling = budget.Ceiling{Tokens: standInCeiling}
	// One answer holds what many calls gave.
	job.Settings.Commands.Improve.PerCall = 0
	standIn := &saved.StandIn{Report: r.Plan.Reports[index], Change: job.Change, Earlier: r.sticky.State.Memory.Findings, Reference: r.forge.Traits().Reference(r.pr.Number)}
	job.Model = model.NewClient(model.Options{
		Routes: []model.Route{{Name: standInName, Provider: standIn}}, Budget: budget.New(job.Settings.Ceiling),
		Timeout: time.Minute, Mask: r.Masker.Mask, Notify: r.Warn,
	})
	job.RulesOnly, job.NoModel, job.BeforeSpend, job.Equip, job.Outside = false, "", nil, nil, nil
	return job
}

// reconcile holds each report to what the plan says was read, and counts the plan's spend.
func (r *pullRequestRun) reconcile(ctx context.Context, k *kit, result *Result) error {
	if !r.standsIn() {
		return nil
	}
	for i, made := range result.Reports() {
		kept := r.Plan.Reports[i]
		kept.Amend(made, r.cleaner(ctx))
		wanted := len(made.Patches) > 0
		if made == result.Report {
			wanted = k.job.MayPatch && slices.ContainsFunc(made.Findings, func(f report.Finding) bool { return f.Source == report.FromModel })
			r.reconcileReview(kept, result)
		}
		if made.Patches = nil; wanted && !k.job.Degraded && made.Complete() {
			r.adoptPatch(ctx, kept, made)
		}
	}
	for i, output := range result.Outputs {
		result.Outputs[i] = outputOf(output.command, output.Report, output.view)
	}

	r.used = r.Plan.Usage()
	counted := slices.ContainsFunc(r.sticky.State.Runs, func(run state.Run) bool { return run.ID == r.id() })
	if counted || r.used.Calls == 0 {
		return nil
	}
	if r.settle(); r.publisher == nil || !r.Host.Gate.Caps.Any() || !r.key.Usable() {
		return nil
	}
	return r.publisher.Reserve(ctx, r.asRun(r.used))
}

func (r *pullRequestRun) reconcileReview(kept saved.Report, result *Result) {
	made := result.Report
	kept.Remember(made, &r.followed.Memory, r.sticky.State.Memory)
	if made.Assessment != nil {
		assess.Compute(made, result.change, result.Settings.Commands.Review)
	}
	made.Conclude()
}

func (r *pullRequestRun) adoptPatch(ctx context.Context, kept saved.Report, made *report.Report) {
	if len(kept.Patches) == 0 {
		return
	}
	proposed, mask := kept.Patches[0], r.redactor(ctx)
	proposed.Title, proposed.Body, proposed.Objection = mask(proposed.Title), mask(proposed.Body), mask(proposed.Objection)
	if _, err := r.guard(ctx).Check(ctx, patch.KindOf(made.Command), proposed); err != nil {
		made.Note("the plan's patch was refused: " + r.cleaner(ctx)(err.Error(), patch.MaxBody))
		return
	}
	made.Patches = []report.Patch{proposed}
}

func (r *pullRequestRun) cleaner(ctx context.Context) saved.Clean {
	mask := r.redactor(ctx)
	return func(text string, limit int) string { return safetext.Clip(mask(text), limit) }
}

// withoutThisPlan keeps a plan that is published again from being held to a cap that it filled itself.
func (r *pullRequestRun) withoutThisPlan(s state.State) state.State {
	if r.Plan == nil {
		return s
	}
	return s.With(state.Run{ID: r.id()})
}
