// Package report holds the result of a review, and computes its verdict.
package report

import (
	"cmp"
	"slices"

	"assay/internal/slash"
)

// Schema is the version of a report's JSON form.
const Schema = 1

// Verdict is a review's conclusion. The zero value means "not reviewed".
type Verdict string

// The verdicts.
const (
	Pass       Verdict = "pass"
	Minor      Verdict = "minor"
	Changes    Verdict = "changes"
	Incomplete Verdict = "incomplete"
	Denied     Verdict = "denied"
)

// Status says how far a file was read.
type Status string

// The statuses of a changed file.
const (
	Reviewed  Status = "reviewed"
	RulesOnly Status = "rules-only"
	Skipped   Status = "skipped"
	Unread    Status = "unread"
)

// EarlierReason is the reason for a file that this run's model did not need to read.
const EarlierReason = "read by the rules, and by the model in an earlier run"

// Coverage accounts for one changed path.
type Coverage struct {
	Path    string `json:"path"`
	OldPath string `json:"old_path,omitempty"`
	Status  Status `json:"status"`
	Reason  string `json:"reason"`
}

// Usage is what a run spent on models.
type Usage struct {
	Calls int `json:"calls"`
	// InputTokens includes CachedTokens.
	InputTokens  int64 `json:"input_tokens"`
	OutputTokens int64 `json:"output_tokens"`
	CachedTokens int64 `json:"cached_tokens"`
	// CostUSD is nil when the host gave no prices.
	CostUSD *float64 `json:"cost_usd,omitempty"`
	// Models names those that answered.
	Models []string `json:"models,omitempty"`
}

// Subject names what was reviewed.
type Subject struct {
	// Base and Head are commit ids; Base is the merge base.
	Base string `json:"base"`
	Head string `json:"head"`
	// BaseName and HeadName are what a person calls them.
	BaseName string `json:"base_name"`
	HeadName string `json:"head_name"`
	// Uncommitted is set when work on top of Head was reviewed too.
	Uncommitted  bool `json:"uncommitted"`
	AddedLines   int  `json:"added_lines"`
	RemovedLines int  `json:"removed_lines"`
}

// Report is the result of one review.
type Report struct {
	Schema int `json:"schema"`
	// Command is empty for a review.
	Command slash.Name `json:"command,omitempty"`
	Verdict Verdict    `json:"verdict"`
	// Denial says why the review was not allowed to run.
	Denial  string  `json:"denial,omitempty"`
	Subject Subject `json:"subject"`
	// Summary is the model's account of the change.
	Summary  string     `json:"summary"`
	Findings []Finding  `json:"findings"`
	Dropped  []Dropped  `json:"dropped"`
	Coverage []Coverage `json:"coverage"`
	Claims   []Claim    `json:"claims,omitempty"`
	// Statements are the claims of the description and the commit messages.
	Statements []Statement `json:"statements,omitempty"`
	// Refuted holds blockers that a second look showed to be wrong. Resolved holds earlier
	// findings that were fixed or dismissed.
	Refuted  []Closed `json:"refuted,omitempty"`
	Resolved []Closed `json:"resolved,omitempty"`
	// Each of these is set by the command that makes it.
	Assessment  *Assessment  `json:"assessment,omitempty"`
	Description *Description `json:"description,omitempty"`
	Labels      []string     `json:"labels,omitempty"`
	Suggestions []Suggestion `json:"suggestions,omitempty"`
	Answer      *Answer      `json:"answer,omitempty"`
	Patches     []Patch      `json:"patches,omitempty"`
	// Guidance names every file whose instructions the model was given.
	Guidance []string `json:"guidance"`
	// Failures are the steps that failed, each with its remedy.
	Failures []string `json:"failures"`
	// Notes are facts that the reader should know and that change no verdict.
	Notes []string `json:"notes"`
	Usage Usage    `json:"usage"`
	// Preview is set by a dry run.
	Preview *Preview `json:"preview,omitempty"`
}

// Fail records a step that failed, once however often it did.
func (r *Report) Fail(failure string) {
	if !slices.Contains(r.Failures, failure) {
		r.Failures = append(r.Failures, failure)
	}
}

// Note records a fact for the reader, once.
func (r *Report) Note(note string) {
	if !slices.Contains(r.Notes, note) {
		r.Notes = append(r.Notes, note)
	}
}

// Conclude puts the report in order and computes its verdict.
func (r *Report) Conclude() {
	r.Schema = Schema
	slices.SortStableFunc(r.Findings, func(a, b Finding) int {
		return cmp.Or(
			cmp.Compare(b.Severity.Rank(), a.Severity.Rank()),
			cmp.Compare(a.Path, b.Path),
			cmp.Compare(a.Line, b.Line),
		)
	})
	slices.SortStableFunc(r.Coverage, func(a, b Coverage) int { return cmp.Compare(a.Path, b.Path) })

	switch {
	case r.Denial != "":
		r.Verdict = Denied
	case r.HasFinding(Blocker):
		r.Verdict = Changes
	case !r.Complete():
		r.Verdict = Incomplete
	case len(r.Findings) > 0:
		r.Verdict = Minor
	default:
		r.Verdict = Pass
	}
}

// HasFinding reports whether any finding is at least as serious as floor.
func (r *Report) HasFinding(floor Severity) bool {
	return slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Severity.Rank() >= floor.Rank() })
}

// Complete reports whether every step ran and every file is accounted for.
func (r *Report) Complete() bool {
	return r.Denial == "" && len(r.Failures) == 0 && !slices.ContainsFunc(r.Coverage, func(c Coverage) bool {
		return c.Status != Reviewed && c.Status != RulesOnly && c.Status != Skipped
	})
}
