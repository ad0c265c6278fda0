package run

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"time"

	"assay/internal/forge"
	"assay/internal/model"
	"assay/internal/syntax"
)

// longestTurn is how long a run holds a turn, or waits for one with an answer in hand. Past
// that it goes on without, so that a slow repository stalls nobody.
const longestTurn = 20 * time.Second

// Shared is what the runs of one long-lived process have in common. It is safe for concurrent use.
type Shared struct {
	// turns bounds the runs that are fetching, parsing and scanning at once.
	turns chan struct{}
}

// NewShared is called once in a process.
func NewShared() *Shared {
	return &Shared{turns: make(chan struct{}, min(max(2*runtime.GOMAXPROCS(0), 4), 16))}
}

// turn is a run's place among those that work rather than wait. A nil one never waits.
type turn struct {
	turns chan struct{}

	mu sync.Mutex
	// release is nil unless a turn has been taken.
	release func()
	// calls counts those to a model that are under way.
	calls  int
	parser *syntax.Parser
}

func (s *Shared) newTurn() *turn {
	if s == nil {
		return nil
	}
	return &turn{turns: s.turns}
}

// take gives up when ctx ends, which the run's next step will notice.
func (t *turn) take(ctx context.Context) {
	if t == nil {
		return
	}
	t.giveBack()
	select {
	case t.turns <- struct{}{}:
	case <-ctx.Done():
		return
	}
	free := sync.OnceFunc(func() { <-t.turns })
	expiry := time.AfterFunc(longestTurn, free)
	t.hold(func() { expiry.Stop(); free() })
}

func (t *turn) giveBack() {
	if t != nil {
		t.hold(nil)
	}
}

func (t *turn) hold(release func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.release != nil {
		t.release()
	}
	t.release = release
}

// rest lets go of all that a run does not need while it waits.
func (t *turn) rest() {
	if t == nil {
		return
	}
	if t.parser != nil {
		t.parser.Rest()
	}
	t.giveBack()
}

func (t *turn) count(calls int) int {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.calls += calls
	return t.calls
}

// watched is a provider whose waits free the run's turn, and whose outages are noted.
type watched struct {
	model.Provider
	turn    *turn
	outages *outages
}

func (r Runner) watch(routes []model.Route) []model.Route {
	for i := range routes {
		routes[i].Provider = watched{routes[i].Provider, r.turn, r.outages}
	}
	return routes
}

func (w watched) Complete(ctx context.Context, req model.Request) (resp model.Response, err error) {
	if w.turn != nil {
		w.turn.count(1)
		w.turn.rest()
		defer func() {
			// A failure is followed by another wait.
			if w.turn.count(-1) == 0 && err == nil {
				ctx, cancel := context.WithTimeout(ctx, longestTurn)
				defer cancel()
				w.turn.take(ctx)
			}
		}()
	}
	resp, err = w.Provider.Complete(ctx, req)
	if f, ok := errors.AsType[*model.Failure](err); ok && (f.Kind == model.Transient || f.Kind == model.Unreachable) {
		w.outages.note(&forge.OutageError{Err: f, Wait: f.RetryAfter})
	}
	return resp, err
}
