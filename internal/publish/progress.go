package publish

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"assay/internal/audit"
	"assay/internal/forge"
	"assay/internal/safetext"
)

// Job is for a run that is tried again if it is killed, stopped or cut off.
type Job struct {
	Progress *Progress
	// Save puts Progress on disk. No write is made unless it succeeds, but for concluding the check.
	Save func() error
	// Resumes reports whether another attempt will take up what an error has left unfinished.
	Resumes func(error) bool
}

// Progress is what a job's next attempt must know of this one's writes.
type Progress struct {
	// Check is set from just before one starts until it is known to have ended.
	// Its Outcome tells it from any other job's, on the same commit.
	Check forge.Check
	// Sent is when the latest write was about to leave.
	Sent time.Time
	// Plan is nil until there is one.
	Plan *Kept
}

func (p *Publisher) resumes(err error) bool { return p.Job != nil && p.Job.Resumes(err) }

func (p *Publisher) announce(a action) error {
	if p.Job == nil || a == checkAction {
		return nil
	}
	p.Job.Progress.Sent = time.Now()
	return p.Job.Save()
}

// stamp marks the check that is about to start as this job's.
func (p *Publisher) stamp() {
	if p.Job == nil {
		return
	}
	if p.started.Outcome == "" {
		p.started.Outcome = "waiting"
	}
	p.started.Outcome += " " + rand.Text()
	p.Job.Progress.Check = p.started
}

func (p *Publisher) forgetCheck() {
	if p.Job != nil {
		p.Job.Progress.Check = forge.Check{}
	}
}

// Adopt takes over the check that an earlier attempt left running. One that this run would
// not have started is concluded as overtaken.
func (p *Publisher) Adopt(ctx context.Context) error {
	if p.Job == nil || p.Job.Progress.Check == (forge.Check{}) {
		return nil
	}
	left, mine := p.Job.Progress.Check, p.thisCheck()
	if !p.Grant.Allows(checkAction.needs) || left.Commit != mine.Commit || left.Name != mine.Name {
		return p.CloseOrphan(ctx, ErrStale)
	}
	id, err := p.Forge.RunningCheck(ctx, left)
	if err != nil {
		return fmt.Errorf("look for the earlier attempt's check: %w", err)
	}
	if p.check, p.started, p.running = id, left, id != 0; !p.running {
		p.forgetCheck()
	}
	return nil
}

// CloseOrphan concludes the job's check, if it still runs. That rests on the grant under
// which it started, and so it can never pass.
func (p *Publisher) CloseOrphan(ctx context.Context, cause error) error {
	left := p.Job.Progress.Check
	if left == (forge.Check{}) {
		return nil
	}
	id, err := p.Forge.RunningCheck(ctx, left)
	if err == nil && id != 0 {
		result, text := p.noVerdict(ctx, cause)
		if err = p.writer.FinishCheck(ctx, id, left, result, text); err == nil {
			err = p.record(audit.Record{Kind: audit.Wrote, Head: left.Commit, Writes: []audit.Write{checkAction.entry(string(result.Conclusion), text)}})
		}
	}
	if err != nil && !errors.Is(err, errors.ErrUnsupported) {
		return fmt.Errorf("conclude the earlier attempt's check: %w", err)
	}
	p.forgetCheck()
	return nil
}

// ErrGivenUp is the cause for a job that will not be tried again.
var ErrGivenUp = errors.New("the job failed too often")

var givenUp = safetext.Trusted("Assay tried several times and could not finish. The server's log says why; once that is fixed, a maintainer can ask again.")

// GiveUp tells of a job that has no check running: by a check that fails, unless the commit has
// its result, or else by a reply if there is an occasion.
func (p *Publisher) GiveUp(ctx context.Context, occasion string) error {
	if p.Grant.Allows(checkAction.needs) {
		newest, err := p.Forge.OwnCheck(ctx, p.Grant.Head(), p.Style.CheckName, "")
		result, text := p.noVerdict(ctx, ErrGivenUp)
		switch {
		case err != nil || newest.Outcome == result.Outcome:
			return err
		case !Taken(p.Style, newest):
			if err := p.Begin(ctx); err != nil {
				return err
			}
			return p.conclude(ctx, result, text)
		}
	}
	reply := Post{Name: "failed", Origin: Origin{Occasion: occasion}}
	reply.Comment = givenUp
	for _, a := range []action{postAction, answerAction} {
		if occasion != "" && p.Grant.Allows(a.needs) {
			return p.commentAs(ctx, a, reply)
		}
	}
	return nil
}
