// Package publish is the only code that writes to a forge.
package publish

import (
	"context"
	"errors"
	"fmt"
	"time"

	"assay/internal/audit"
	"assay/internal/config"
	"assay/internal/forge"
	"assay/internal/safetext"
	"assay/internal/state"
	"assay/internal/trust"
)

// ErrStale means that the pull request changed while it was being reviewed.
var ErrStale = errors.New("the pull request changed during the run, so nothing was published")

// ErrOvertaken is the cause of a run that was cancelled because the head moved.
var ErrOvertaken = fmt.Errorf("a newer push overtook the run: %w", ErrStale)

// reviewing starts the outcome of a check whose review is under way.
const reviewing = "reviewing"

// Options bind a publisher to one run.
type Options struct {
	Forge forge.Forge
	Grant trust.Grant
	Style config.Publishing
	// Number is 0 for a commit that is no pull request's head. Target is the branch
	// that the pull request was compared with.
	Number int
	Target string
	// Occasion is the same only when one request is run again.
	Occasion string
	// Sticky's State is what the next summary will carry.
	Sticky Sticky
	Key    state.Key
	// GateLabels vouch and override, so no command may add or remove one.
	GateLabels []string
	Record     func(audit.Record) error
	Warn       func(string)
	// Job is nil for a run that has only one attempt.
	Job *Job
}

// Publisher makes one run's writes.
type Publisher struct {
	Options
	writer forge.Writer

	check     forge.CheckID
	started   forge.Check
	concluded forge.Conclusion
	// running is set while a check awaits its conclusion, and reserved while the
	// summary holds a reservation.
	running, reserved bool
	// run is this run's spend, reserved or settled.
	run state.Run
	// maybeCreated is set when the request to create the summary failed, perhaps only in its answer.
	maybeCreated bool
	// noInline is set when the pull request is known to have no inline comment of Assay's.
	noInline  bool
	recordErr error
}

// New returns a publisher that has written nothing.
func New(opts Options) *Publisher { return &Publisher{Options: opts, writer: opts.Forge.Writer()} }

// Begin starts the check, if the grant has one. Publish or Abandon must follow.
func (p *Publisher) Begin(ctx context.Context) error {
	if err := p.Adopt(ctx); err != nil || p.running || !p.Grant.Allows(trust.Check) {
		return err
	}
	p.started = p.thisCheck()
	p.stamp()
	// An interrupt must not lose the id of a check that did start.
	ctx, cancel := withGrace(ctx)
	defer cancel()
	return p.write(startAction, p.Style.CheckName, safetext.Markdown{}, func() (err error) {
		p.check, err = p.writer.StartCheck(ctx, p.started)
		if p.running = err == nil; errors.Is(err, forge.ErrForbidden) || errors.Is(err, errors.ErrUnsupported) {
			p.forgetCheck()
		}
		return err
	})
}

// Publish makes a plan's writes. It concludes the check only once all of the review has been written.
func (p *Publisher) Publish(ctx context.Context, plan Plan, last state.Review) error {
	if err := p.record(audit.Record{Kind: audit.Planned, Head: p.Grant.Head(), Writes: plan.writes()}); err != nil {
		return p.Abandon(ctx, err)
	}
	now, err := p.recheck(ctx)
	if err != nil {
		return p.Abandon(ctx, err)
	}

	// One write that fails is no reason to withhold the others.
	if plan.RemoveAutomerge {
		err = p.removeAutomerge(ctx, now.Labels)
	}
	threads := p.threads(ctx, plan)
	if len(plan.Inline) > 0 {
		err = errors.Join(err, p.postFindings(ctx, plan, threads))
	}
	if plan.Answer.Len() > 0 {
		err = errors.Join(err, p.answer(ctx, plan.Answer))
	}
	if plan.Memory != nil {
		p.Sticky.State.Memory = *plan.Memory
	}
	if plan.Summary.Len() > 0 {
		err = errors.Join(err, p.putFinalSummary(ctx, plan.Summary, last))
	}
	if err == nil {
		err = p.resolve(ctx, plan.Resolve, threads)
	}
	if err == nil {
		err = p.conclude(ctx, plan.Check, plan.CheckText)
	}
	// The verdict does not wait for the other commands, or depend on them.
	if err = errors.Join(err, p.publishRest(ctx, plan, now)); err != nil {
		return p.Abandon(ctx, err)
	}
	return nil
}

func (p *Publisher) publishRest(ctx context.Context, plan Plan, now forge.PullRequest) error {
	err := errors.Join(p.release(ctx, safetext.Markdown{}), p.label(ctx, plan.Labels, now.Labels))
	for _, post := range plan.Posts {
		err = errors.Join(err, p.post(ctx, post, now))
	}
	for _, offer := range plan.Offers {
		err = errors.Join(err, p.offer(ctx, offer))
	}
	return err
}

// recheck returns the pull request as it now stands, if that is still what was reviewed.
func (p *Publisher) recheck(ctx context.Context) (now forge.PullRequest, err error) {
	if p.Number == 0 {
		return now, nil
	}
	if now, err = p.Forge.PullRequest(ctx, p.Number); err != nil {
		return now, fmt.Errorf("check that the head has not moved: %w", err)
	}
	if now.Head != p.Grant.Head() || now.Target != p.Target {
		return now, ErrStale
	}
	return now, nil
}

func (p *Publisher) removeAutomerge(ctx context.Context, labels []string) error {
	for _, label := range labels {
		if trust.HasName([]string{automerge}, label) {
			return p.write(labelAction, label, safetext.Markdown{}, func() error { return p.writer.RemoveLabel(ctx, p.Number, label) })
		}
	}
	return nil
}

// Abandon concludes the check without a verdict, even after ctx has ended, and returns cause.
// It leaves all as it is for a job that will be resumed.
func (p *Publisher) Abandon(ctx context.Context, cause error) error {
	if p.resumes(cause) {
		return cause
	}
	if errors.Is(context.Cause(ctx), ErrOvertaken) {
		cause = ErrOvertaken
	}
	result, text := p.noVerdict(ctx, cause)
	ctx, cancel := withGrace(ctx)
	defer cancel()
	if err := errors.Join(p.conclude(ctx, result, text), p.release(ctx, text), p.apologise(ctx, cause)); err != nil && !errors.Is(cause, err) {
		p.Warn(err.Error())
	}
	return cause
}

func (p *Publisher) noVerdict(ctx context.Context, cause error) (forge.CheckResult, safetext.Markdown) {
	failure := forge.CheckResult{Conclusion: forge.Failure, Title: "The run failed", Outcome: p.Style.Outcomes.Failed + "error"}
	switch {
	case errors.Is(cause, ErrGivenUp):
		return failure, givenUp
	case errors.Is(cause, ErrStale):
		return forge.CheckResult{Conclusion: forge.Cancelled, Title: "Overtaken by a change", Outcome: p.Style.Outcomes.Skip + "stale"},
			safetext.Trusted("The pull request changed during Assay's review, which was therefore not published.")
	case ctx.Err() != nil:
		return forge.CheckResult{Conclusion: forge.TimedOut, Title: "The run was stopped", Outcome: p.Style.Outcomes.Failed + "stopped"},
			safetext.Trusted("Assay was stopped before it finished.")
	default:
		return failure, safetext.Trusted("Assay could not finish. The job's log says why; run it again once that is fixed.")
	}
}

func (p *Publisher) conclude(ctx context.Context, result forge.CheckResult, text safetext.Markdown) error {
	if !p.running {
		return nil
	}
	err := p.write(checkAction, string(result.Conclusion), text, func() error {
		err := p.writer.FinishCheck(ctx, p.check, p.started, result, text)
		// A forge can lose its place for a check during a run. The summary has the verdict by then.
		if errors.Is(err, errors.ErrUnsupported) {
			p.running = false
			p.forgetCheck()
		} else if p.running = err != nil; err == nil {
			p.concluded = result.Conclusion
			p.forgetCheck()
		}
		return err
	})
	if errors.Is(err, errors.ErrUnsupported) {
		p.Warn(err.Error())
		return p.recordErr
	}
	return err
}

// Concluded is how the check ended, and is empty if there was none.
func (p *Publisher) Concluded() forge.Conclusion { return p.concluded }

func (p *Publisher) thisCheck() forge.Check {
	check := forge.Check{Commit: p.Grant.Head(), Name: p.Style.CheckName, Number: p.Number}
	if p.Grant.Allows(trust.Spend) {
		check.Outcome = reviewing
	}
	return check
}

// grace fits twice in the 7.5 seconds that a runner leaves after its first signal.
const grace = 3500 * time.Millisecond

// withGrace returns a context that ends a little after its parent.
func withGrace(parent context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(parent))
	stop := context.AfterFunc(parent, func() { time.AfterFunc(grace, cancel) })
	return ctx, func() { stop(); cancel() }
}
