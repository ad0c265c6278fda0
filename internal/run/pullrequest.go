package run

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"assay/internal/audit"
	"assay/internal/command/followup"
	"assay/internal/forge"
	"assay/internal/publish"
	"assay/internal/report"
	"assay/internal/saved"
	"assay/internal/slash"
	"assay/internal/state"
	"assay/internal/trust"
	"assay/internal/warrant/recheck"
)

// ErrStale means that a newer change overtook the run.
var ErrStale = publish.ErrStale

// Request asks for a command on a pull request.
type Request struct {
	// Event needs only its Repo and Number when Terminal is set.
	Event    forge.Event
	Terminal bool
	// Order is a terminal's command. The zero value is a review.
	Order   slash.Order
	Publish bool
	// Save goes with Publish, and puts a plan in the result in place of any write. Plan is one to publish.
	Save bool
	Plan *saved.Plan
	// Job is the name of the CI job, and Checkouts the folders where it may hold code.
	Job       string
	Checkouts []string
	// Journal is set on every attempt at a job that can be tried again: on the server, a journal.Journal.
	// Resumed is set when an earlier attempt may have ended at any point, and needs it.
	Journal Journal
	Resumed bool
	// TakenUp is set for a command that a push may have overtaken.
	TakenUp bool
}

// pullRequestRun holds what one request has learnt so far.
type pullRequestRun struct {
	Runner
	Request
	forge  forge.Forge
	key    state.Key
	began  time.Time
	planID string

	pr     forge.PullRequest
	people *accounts
	facts  trust.Facts
	orders []slash.Order
	// source is nil until the gate has admitted the request.
	source   *source
	sticky   publish.Sticky
	decision trust.Decision
	// checkOptional is set for a workflow written for PR-Agent, which needed no right to checks.
	checkOptional bool
	// checkLate is set for a review whose check had no place yet when it began.
	checkLate bool
	// proposed is what the requester asks to have accepted, with what already is.
	proposed state.Accepted
	// dismissal is what the requester asks to have dismissed.
	dismissal followup.Dismissal
	followed  followup.Result
	used      report.Usage
	// publisher is nil in a run that writes nothing.
	publisher *publish.Publisher
	// progress is zero in a job's first attempt.
	progress progress
}

// PullRequest takes a request from its facts to its writes. With an error, the result
// still holds any report that was made, and that report never passes.
func (r Runner) PullRequest(ctx context.Context, f forge.Forge, request Request) (Result, error) {
	if request.Save && r.Host.StateKey == r.Host.Model.Key {
		r.Host.StateKey = "" // The job that publishes will not have it.
	}
	run := r.newRun(f, request)
	defer run.close()
	way := run.through
	if request.Journal != nil {
		way = run.attempt
	} else if request.Resumed {
		return Result{}, errors.New("only a job with a journal can be resumed")
	}
	result, err := way(ctx)
	if request.Save {
		run.address(&result.Plan)
		err = errors.Join(err, run.refuseJobName())
	}
	if err != nil && result.Report != nil && !result.published {
		result.Report.Fail(r.Masker.Mask(err.Error()))
		result.Report.Conclude()
	}
	result.About = run.about(ctx)
	if result.Decision, err = run.decision, errors.Join(err, result.settingsErr); err != nil {
		err = errors.Join(err, run.recordFailure(err))
	}
	return result, err
}

func (r Runner) newRun(f forge.Forge, request Request) *pullRequestRun {
	if r.turn = r.Shared.newTurn(); request.Journal != nil {
		r.outages = &outages{}
	}
	run := &pullRequestRun{Runner: r, Request: request, forge: f, began: time.Now()}
	run.key = state.NewKey(r.Host.StateKey, run.storedName())
	run.reviewer, run.orders, run.people = run.followUp, reviewAlone, newAccounts(f, r.Host.Gate, r.Warn, r.outages)
	if request.Plan != nil {
		run.planID = request.Plan.ID()
	}
	return run
}

// storedName is the repository's name in all that is kept, where another forge's must not pass for it.
func (r *pullRequestRun) storedName() string { return r.Host.Forge().Qualify(r.Event.Repo) }

func (r *pullRequestRun) close() {
	r.source.close()
	r.turn.giveBack()
}

func (r *pullRequestRun) through(ctx context.Context) (Result, error) {
	if err := r.refuseOtherRepository(); err != nil {
		return Result{}, err
	}
	if r.lacksSecrets() {
		return r.unprivileged(ctx)
	}
	// A job that can be tried again takes no decision on facts that an outage withheld.
	if err := r.gatherFacts(ctx); err != nil || r.outages.latest() != nil {
		return Result{}, cmp.Or(r.outages.latest(), err)
	}
	if r.decision = r.decide(ctx); r.decision.Grant.Allows(trust.Accept) {
		r.sticky.State.Accepted = r.proposed
	}
	r.decision.Warnings = append(r.decision.Warnings, r.people.lacking()...)
	if err := r.refuseOtherPlan(); err != nil {
		return Result{}, err
	}
	if err := r.recordDecision(); err != nil || r.decision.Outcome == trust.Ignore {
		return Result{Report: r.denial()}, err
	}

	if err := r.begin(ctx); errors.Is(err, forge.ErrForbidden) && r.Event.Kind == forge.Changed {
		return r.readOnly(ctx, err)
	} else if err != nil {
		return Result{}, r.abandon(ctx, err)
	}
	if r.decision.Outcome == trust.Apply {
		return r.apply(ctx)
	}
	result, plan, err := r.carryOut(ctx)
	if err != nil {
		return result, r.abandon(ctx, err)
	}
	return r.publish(ctx, result, plan)
}

// begin starts the check before anything is spent, which also proves that the token can write.
func (r *pullRequestRun) begin(ctx context.Context) error {
	if !r.Publish || r.DryRun || r.Save {
		return nil
	}
	r.publisher = r.newPublisher(ctx)
	if r.decision.Outcome == trust.Run {
		return r.publisher.Acknowledge(ctx, r.Event)
	}
	err := r.publisher.Begin(ctx)
	var why string
	switch {
	case errors.Is(err, errors.ErrUnsupported) && r.decision.Outcome == trust.Review:
		r.checkLate = true
		return nil
	case errors.Is(err, errors.ErrUnsupported):
		why = r.Masker.Mask(err.Error())
	case errors.Is(err, forge.ErrForbidden) && (r.Terminal || r.Host.Warrants.Only || r.checkOptional):
		why = "this token cannot set a check"
	default:
		return err
	}
	r.decision.Warnings = append(r.decision.Warnings, why+commentAlone)
	return nil
}

const commentAlone = ", so the verdict is in the comment alone"

// beginLate tries once more, since what a check must join may have come during the review.
func (r *pullRequestRun) beginLate(ctx context.Context, review *report.Report) {
	if !r.checkLate {
		return
	}
	if err := r.publisher.Begin(ctx); err != nil && review != nil {
		review.Note("warning: " + r.Masker.Mask(err.Error()) + commentAlone)
	} else if err != nil {
		r.Warn(r.Masker.Mask(err.Error()) + commentAlone)
	}
}

func (r *pullRequestRun) newPublisher(ctx context.Context) *publish.Publisher {
	opts := publish.Options{
		Forge: r.forge, Grant: r.decision.Grant, Style: r.Host.Publishing, Job: r.asJob(ctx), Occasion: r.occasion(),
		Sticky: r.sticky, Key: r.key, Record: r.record, Warn: r.Warn, GateLabels: slices.Concat(r.Host.Gate.ApproveLabels, r.Host.Gate.OverrideLabels),
	}
	if r.facts.Trigger != trust.Queued {
		opts.Number, opts.Target = r.pr.Number, r.pr.Target
	}
	opts.Sticky.State.Author = r.pr.Author.Login
	return publish.New(opts)
}

func (r *pullRequestRun) planner() publish.Planner {
	return publish.Planner{Style: r.Host.Publishing, Decision: r.decision, Traits: r.forge.Traits()}
}

func (r *pullRequestRun) carryOut(ctx context.Context) (Result, publish.Plan, error) {
	planner := r.planner()
	switch {
	case r.decision.Outcome == trust.Reply:
		return Result{Report: r.denial()}, planner.Reply(), nil
	case r.decision.Outcome == trust.Override:
		return Result{}, planner.Override(), nil
	case r.decision.Outcome == trust.Deny:
		return Result{Report: r.denial()}, planner.Denial(), nil
	case r.facts.Trigger == trust.Queued:
		return r.reviewQueued(ctx, planner)
	default:
		result, err := r.work(ctx)
		if err != nil {
			return Result{}, publish.Plan{}, err
		}
		r.beginLate(ctx, result.Report)
		return result, r.plan(ctx, planner, result), result.recordWith(r.record)
	}
}

func (r *pullRequestRun) plan(ctx context.Context, planner publish.Planner, result Result) (plan publish.Plan) {
	if result.Report != nil {
		planner.Commands = result.Settings.Commands
		for _, note := range planner.Substitutes(result.Report, r.followed.Closed) {
			result.Report.Note(note)
		}
		plan = planner.Review(result.Report, result.change)
		if r.orders[0].Incremental && r.decision.Grant.Allows(trust.Post) {
			plan.Posts = append(plan.Posts, planner.Increment(result.Report, publish.Origin{Occasion: r.occasion()}))
		}
		if r.followed.Report == result.Report {
			plan = planner.FollowUp(plan, r.followed.Memory, r.followed.Closed)
		}
	}
	if result.claims != nil {
		style := recheck.Style{FailOn: claimFailOn[result.Settings.FailOn], Mask: r.redactor(ctx), Head: r.facts.Head}
		plan = planner.Claims(plan, *result.claims, style, r.sticky.Comment.ID != 0)
	}
	for _, output := range result.Outputs {
		plan.Posts = append(plan.Posts, r.planPost(planner, output))
	}
	return r.offerPatches(ctx, result, plan)
}

// denial is nil unless the gate refused something.
func (r *pullRequestRun) denial() *report.Report {
	if r.decision.Remedy == "" {
		return nil
	}
	denial := &report.Report{Denial: r.decision.Reason, Subject: r.subject(), Notes: append([]string{r.decision.Remedy}, r.decision.Warnings...)}
	denial.Conclude()
	return denial
}

func (r *pullRequestRun) publish(ctx context.Context, result Result, plan publish.Plan) (Result, error) {
	if r.facts.Quiet {
		plan = publish.Plan{}
	}
	if r.Save {
		return r.save(ctx, result, plan), nil
	}
	if r.publisher == nil {
		if r.Publish {
			result.noteWrites(plan)
		}
		return result, nil
	}
	r.turn.rest()
	if r.Journal != nil {
		var err error
		if plan, err = r.keepPlan(result, plan); err != nil {
			return result, r.abandon(ctx, err)
		}
	}
	if err := r.publisher.Publish(ctx, plan, r.remembered(result)); err != nil {
		return result, err
	}
	result.Conclusion = r.publisher.Concluded()
	return result, nil
}

func (r *pullRequestRun) abandon(ctx context.Context, cause error) error {
	if r.publisher == nil {
		return cause
	}
	return r.publisher.Abandon(ctx, cause)
}

func (r *pullRequestRun) record(record audit.Record) error {
	record.Repo, record.PullRequest = r.storedName(), max(r.pr.Number, r.Event.Number)
	return r.Runner.record(record)
}
