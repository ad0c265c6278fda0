// Package audit keeps the record of who asked, what was decided, and what was
// spent and written, as hash-chained JSON Lines.
package audit

import (
	"assay/internal/report"
	"assay/internal/safetext"
)

// Kind is the step of a run that a record tells of.
type Kind string

// The kinds of record.
const (
	Decided  Kind = "decided"
	Called   Kind = "called"
	Reviewed Kind = "reviewed"
	Planned  Kind = "planned"
	Wrote    Kind = "wrote"
	Failed   Kind = "failed"
)

func (k Kind) known() bool {
	return k == Decided || k == Called || k == Reviewed || k == Planned || k == Wrote || k == Failed
}

// Record is one step of a run. Only Kind is required.
type Record struct {
	Kind  Kind   `json:"kind"`
	Event string `json:"event,omitempty"`
	// Command is empty for a review.
	Command     string `json:"command,omitempty"`
	Repo        string `json:"repo,omitempty"`
	PullRequest int    `json:"pull_request,omitempty"`

	Requester    string   `json:"requester,omitempty"`
	Author       string   `json:"author,omitempty"`
	Decision     string   `json:"decision,omitempty"`
	Reason       string   `json:"reason,omitempty"`
	VouchedBy    string   `json:"vouched_by,omitempty"`
	OverriddenBy string   `json:"overridden_by,omitempty"`
	Grant        []string `json:"grant,omitempty"`

	// Base, Head and Policy are commit ids. Settings and guidance come from Policy.
	Base   string `json:"base,omitempty"`
	Head   string `json:"head,omitempty"`
	Policy string `json:"policy,omitempty"`

	Settings []Setting `json:"settings,omitempty"`
	// Accepted lists claims, each with the maintainer who accepted it. Dismissed lists findings.
	Accepted  []string      `json:"accepted,omitempty"`
	Dismissed []string      `json:"dismissed,omitempty"`
	Guidance  []string      `json:"guidance,omitempty"`
	ToolCalls []ToolCall    `json:"tool_calls,omitempty"`
	Verdict   string        `json:"verdict,omitempty"`
	Spend     *report.Usage `json:"spend,omitempty"`
	Writes    []Write       `json:"writes,omitempty"`
}

// Setting is a setting that differs from its default.
type Setting struct {
	Key    string `json:"key,omitempty"`
	Value  string `json:"value,omitempty"`
	Source string `json:"source,omitempty"`
}

// ToolCall is one use of a tool by a model.
type ToolCall struct {
	Name      string `json:"name,omitempty"`
	Arguments string `json:"arguments,omitempty"`
}

// Write is one write to a forge, planned or tried. Digest stands for its text.
type Write struct {
	Action string `json:"action,omitempty"`
	Target string `json:"target,omitempty"`
	Digest string `json:"digest,omitempty"`
	Error  string `json:"error,omitempty"`
}

const maxStringBytes = 1024

// cleaned returns a copy whose strings are masked and then clipped, in that order
// so that a cut cannot leave half a secret.
func (r Record) cleaned(mask func(string) string) Record {
	clean := func(text string) string { return safetext.Clip(mask(text), maxStringBytes) }
	for _, field := range []*string{
		&r.Event, &r.Command, &r.Repo, &r.Requester, &r.Author, &r.Decision, &r.Reason,
		&r.VouchedBy, &r.OverriddenBy, &r.Base, &r.Head, &r.Policy, &r.Verdict,
	} {
		*field = clean(*field)
	}
	r.Grant, r.Guidance = mapped(r.Grant, clean), mapped(r.Guidance, clean)
	r.Accepted, r.Dismissed = mapped(r.Accepted, clean), mapped(r.Dismissed, clean)
	r.Settings = mapped(r.Settings, func(s Setting) Setting { return Setting{clean(s.Key), clean(s.Value), clean(s.Source)} })
	r.ToolCalls = mapped(r.ToolCalls, func(c ToolCall) ToolCall { return ToolCall{clean(c.Name), clean(c.Arguments)} })
	r.Writes = mapped(r.Writes, func(w Write) Write { return Write{clean(w.Action), clean(w.Target), clean(w.Digest), clean(w.Error)} })
	if r.Spend != nil {
		spend := *r.Spend
		spend.Models = mapped(spend.Models, clean)
		r.Spend = &spend
	}
	return r
}

func mapped[T any](items []T, change func(T) T) []T {
	result := make([]T, len(items))
	for i, item := range items {
		result[i] = change(item)
	}
	return result
}
