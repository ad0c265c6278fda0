// Package state is what one CI run leaves for the next, inside Assay's own comment.
// Others can edit that comment, so the state is signed.
package state

import (
	"slices"
	"time"
)

// Version is the format's. Later releases must read every earlier one.
const Version = 1

// MaxLength is the room that a sealed state needs in a comment.
const MaxLength = 36_000

// mostRuns keeps a state within MaxLength. Older runs live on in its totals.
const mostRuns = 100

// State is one pull request's.
type State struct {
	Version int    `json:"v"`
	Author  string `json:"author"`
	// Last is the review that the comment shows.
	Last Review `json:"last,omitzero"`
	// Runs are the latest that spent, oldest first; Older sums those before them.
	Runs     []Run    `json:"runs,omitempty"`
	Older    Spend    `json:"older,omitzero"`
	Accepted Accepted `json:"accepted,omitzero"`
	// NoInline is set while the pull request is known to have no inline comment of Assay's.
	NoInline bool `json:"no_inline,omitempty"`
	// Memory has a marker of its own, which an earlier release passes over.
	Memory Memory `json:"-"`
}

// Review is a published review.
type Review struct {
	Head     string `json:"head"`
	Target   string `json:"target"`
	Complete bool   `json:"complete"`
	// Approved is the time of the newest approval that the review knew of.
	Approved time.Time `json:"at,omitzero"`
	// Unchecked is set when no check could be set, so that the comment alone has the verdict.
	Unchecked bool `json:"unchecked,omitzero"`
}

// Run is a run that called a model, or was about to.
type Run struct {
	ID string    `json:"id"`
	At time.Time `json:"at"`
	Spend
}

// Spend is tokens and, where the host gives prices, money.
type Spend struct {
	Tokens int64   `json:"tokens"`
	USD    float64 `json:"usd,omitempty"`
}

func (s Spend) plus(t Spend) Spend { return Spend{s.Tokens + t.Tokens, s.USD + t.USD} }

// With returns the state with a run added, or its reservation replaced. A run that
// spent nothing is not kept.
func (s State) With(run Run) State {
	s.Runs = slices.DeleteFunc(slices.Clone(s.Runs), func(r Run) bool { return r.ID == run.ID })
	if run.Tokens > 0 {
		s.Runs = append(s.Runs, run)
	}
	for len(s.Runs) > mostRuns {
		s.Older, s.Runs = s.Older.plus(s.Runs[0].Spend), s.Runs[1:]
	}
	return s
}

// Total is all that the pull request has spent.
func (s State) Total() Spend {
	total := s.Older
	for _, run := range s.Runs {
		total = total.plus(run.Spend)
	}
	return total
}

// RunsSince counts the runs that began after a time.
func (s State) RunsSince(t time.Time) int {
	n := 0
	for _, run := range s.Runs {
		if run.At.After(t) {
			n++
		}
	}
	return n
}
