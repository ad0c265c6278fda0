// Package history keeps what the server's runs decided and found, for an operator to look
// at. Nothing is decided from it; the audit log is the record.
package history

import (
	"time"

	"assay/internal/report"
	"assay/internal/slash"
	"assay/internal/trust"
)

// version is that of a stored Summary and Detail. A new field needs no new version.
const version = 1

// Run is one attempt at one delivery. Its text is masked and bounded, and still untrusted.
type Run struct {
	ID string
	// At is when it ended.
	At time.Time
	Summary
	Detail
}

// Summary is what a list of runs shows.
type Summary struct {
	Repo   string `json:"repo"`
	Number int    `json:"number,omitempty"`
	Title  string `json:"title,omitempty"`
	// Requester asked for Commands, by Event.
	Requester string       `json:"requester"`
	Commands  []slash.Name `json:"commands,omitempty"`
	Event     string       `json:"event"`

	Decision trust.Outcome `json:"decision"`
	Reason   string        `json:"reason,omitempty"`
	// Verdict is empty unless there was a review or a denial.
	Verdict report.Verdict `json:"verdict,omitempty"`
	Ending  Ending         `json:"ending"`
	// Failure is the start of the first of Detail's Failures.
	Failure string `json:"failure,omitempty"`
	// Counts include what Detail had no room for.
	Counts Counts `json:"counts"`
	Cost   Cost   `json:"cost"`
	TookMS int64  `json:"took_ms"`
}

// Ending says whether a run got to its end.
type Ending string

// The endings. A newer head, or a server that is shutting down, stops a run.
const (
	Finished Ending = "finished"
	Stopped  Ending = "stopped"
	Failed   Ending = "failed"
	// Unknown is that of a run which a later release stored, and of which only the time can be read.
	Unknown Ending = "unknown"
)

// Counts are of a run's findings.
type Counts struct {
	Blockers int `json:"blockers,omitempty"`
	Concerns int `json:"concerns,omitempty"`
	Nits     int `json:"nits,omitempty"`
	Dropped  int `json:"dropped,omitempty"`
	Resolved int `json:"resolved,omitempty"`
}

// Open counts the findings that stand.
func (c Counts) Open() int { return c.Blockers + c.Concerns + c.Nits }

// Cost is what all of a run's commands spent.
type Cost struct {
	Calls        int   `json:"calls,omitempty"`
	InputTokens  int64 `json:"input_tokens,omitempty"`
	OutputTokens int64 `json:"output_tokens,omitempty"`
	// USD is nil when the host gave no prices.
	USD *float64 `json:"usd,omitempty"`
}

// Tokens counts input and output.
func (c Cost) Tokens() int64 { return c.InputTokens + c.OutputTokens }

// Detail is the rest of a run.
type Detail struct {
	Delivery string   `json:"delivery"`
	Attempt  int      `json:"attempt"`
	Author   string   `json:"author,omitempty"`
	Head     string   `json:"head,omitempty"`
	Models   []string `json:"models,omitempty"`

	Remedy       string `json:"remedy,omitempty"`
	VouchedBy    string `json:"vouched_by,omitempty"`
	OverriddenBy string `json:"overridden_by,omitempty"`
	// Failures are the error that ended the run, the steps that failed and the files that went unread.
	Failures []string `json:"failures,omitempty"`

	Findings []Finding `json:"findings,omitempty"`
	Dropped  []Finding `json:"dropped,omitempty"`
	Resolved []Finding `json:"resolved,omitempty"`
}

// Finding holds no code. One that was dropped may have only its title, place and reason.
type Finding struct {
	ID       string          `json:"id,omitempty"`
	Source   report.Source   `json:"source,omitempty"`
	Rule     string          `json:"rule,omitempty"`
	Severity report.Severity `json:"severity,omitempty"`
	// Place is a path, or words such as "description".
	Place string `json:"place,omitempty"`
	Line  int    `json:"line,omitempty"`
	Title string `json:"title"`
	Body  string `json:"body,omitempty"`
	// Standing and Reason say why it does not count.
	Standing report.Standing `json:"standing,omitempty"`
	Reason   string          `json:"reason,omitempty"`
}
