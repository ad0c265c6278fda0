package server

import (
	"context"
	"sync"

	"assay/internal/forge"
	"assay/internal/run"
	"assay/internal/slash"
)

// pinned notes the first head that a run sees, which is the one that it works on.
type pinned struct {
	forge.Forge
	once sync.Once
	head string
	// known is closed once head is set.
	known chan struct{}
}

func (p *pinned) PullRequest(ctx context.Context, number int) (forge.PullRequest, error) {
	pr, err := p.Forge.PullRequest(ctx, number)
	if err == nil {
		p.once.Do(func() {
			p.head = pr.Head
			close(p.known)
		})
	}
	return pr, err
}

// runWatched runs the job, and stops it if its head moves.
func (a attempt) runWatched(ctx context.Context) (run.Result, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	repo := &pinned{Forge: a.repo, known: make(chan struct{})}
	var watcher sync.WaitGroup
	defer watcher.Wait()
	defer cancel(nil)
	// A merge queue's commit is not the head, and a patch that is being applied may be the push itself.
	if event := a.job.Event; event.Kind != forge.Queued && !applies(event) {
		watcher.Go(func() {
			if a.moves(ctx, repo) {
				cancel(run.ErrOvertaken)
			}
		})
	}
	return a.runner.PullRequest(ctx, repo, a.request())
}

// moves waits for the forge's own word, since the news of a push may be late or a repeat.
func (a attempt) moves(ctx context.Context, repo *pinned) bool {
	select {
	case <-ctx.Done():
		return false
	case <-repo.known:
	}
	for {
		select {
		case <-ctx.Done():
			return false
		case <-a.job.Pushed:
		}
		// After a failure here, the publisher's own look at the head still holds.
		if pr, err := a.repo.PullRequest(ctx, a.job.Event.Number); err == nil && pr.Head != repo.head {
			return true
		}
	}
}

func applies(event forge.Event) bool {
	_, ok := slash.ParseApply(event.Body)
	return ok
}

// outlivesPush is true of a request that the push's own job would not carry out. The gate
// judges it afresh, so a command vouches for no commit that came after it.
func outlivesPush(event forge.Event) bool {
	if event.Kind == forge.Commented {
		return !applies(event)
	}
	return event.Kind == forge.Changed && event.Action != forge.Pushed && event.Action != forge.Labelled
}

// passedOver reports whether the head had moved before the run began.
func passedOver(event forge.Event, head string) bool {
	return event.Kind == forge.Changed && head != "" && head != event.Head
}

// onNewHead gives the event as it stands for the present head, if that is no longer from.
func (a attempt) onNewHead(ctx context.Context, from string) (_ forge.Event, moved bool, _ error) {
	event := a.job.Event
	pr, err := a.repo.PullRequest(ctx, event.Number)
	if err != nil || pr.Head == from {
		return event, false, err
	}
	if event.Kind == forge.Commented {
		return event, true, nil
	}
	// Others may be able to push to a trusted author's fork, so the head is its pusher's doing.
	if event.Head = pr.Head; !pr.SameRepo {
		if event.Sender, err = a.repo.Pusher(ctx, pr); run.Retryable(err) {
			return event, false, err
		} else if err != nil {
			a.runner.Warn("the head counts as a stranger's: " + err.Error())
		}
	}
	return event, true, ctx.Err()
}
