package report

import "slices"

// DryRunReason is the reason for a file that only a dry run left unread.
const DryRunReason = "a dry run calls no model"

// Previewed reports whether this is a dry run in which nothing else fell short.
func (r *Report) Previewed() bool {
	rest := *r
	rest.Coverage = slices.DeleteFunc(slices.Clone(r.Coverage), func(c Coverage) bool { return c.Reason == DryRunReason })
	return r.Preview != nil && rest.Complete()
}

// Preview is what a dry run shows: the calls that a review would make.
type Preview struct {
	Model string        `json:"model"`
	Calls []PlannedCall `json:"calls"`
	// System is the prompt prefix that every call shares.
	System string `json:"system"`
	// CeilingTokens and CeilingUSD bound the run; the second is nil when unset.
	CeilingTokens int64    `json:"ceiling_tokens"`
	CeilingUSD    *float64 `json:"ceiling_usd,omitempty"`
}

// Range is some lines of a file at the head.
type Range struct {
	Path    string `json:"path"`
	Line    int    `json:"line"`
	EndLine int    `json:"end_line"`
}

// PlannedCall is one model call that was not made.
type PlannedCall struct {
	Paths  []string `json:"paths"`
	Prompt string   `json:"prompt"`
	// Context lists the code from outside the diff that the prompt holds.
	Context []Range `json:"context,omitempty"`
	// EstimatedTokens is the likely input. ReservedTokens is the worst case, the
	// answer included, that would be set aside before the call.
	EstimatedTokens int64 `json:"estimated_tokens"`
	ReservedTokens  int64 `json:"reserved_tokens"`
	// EstimatedUSD and ReservedUSD are nil when the host gave no prices.
	EstimatedUSD *float64 `json:"estimated_usd,omitempty"`
	ReservedUSD  *float64 `json:"reserved_usd,omitempty"`
}
