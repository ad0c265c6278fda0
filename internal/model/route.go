package model

import (
	"sync"
	"sync/atomic"
)

// mostLostInARow is how many calls may use up their retries on a route, with no
// answer in between, before it counts as down. One alone may be the prompt's fault.
const mostLostInARow = 3

// route remembers a failure for good, so that later calls do not each meet it again.
type route struct {
	Route
	refusesTools atomic.Bool

	mu         sync.Mutex
	down       *Failure
	lostInARow int
}

// failure returns what closed the route, or nil while it is open.
func (r *route) failure() *Failure {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.down
}

func (r *route) answered() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.lostInARow = 0
}

// lost records the failure at which a call gave up, and reports whether it is news.
func (r *route) lost(f *Failure) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.down != nil {
		return false
	}
	if f.Kind == Transient {
		r.lostInARow++
	}
	if f.Kind == Permanent || f.Kind == Unreachable || f.RetryAfter > longestWait || r.lostInARow >= mostLostInARow {
		r.down = f
	}
	return true
}
