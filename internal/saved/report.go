package saved

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"assay/internal/evidence"
	"assay/internal/report"
	"assay/internal/slash"
	"assay/internal/state"
)

// Report is the model's part of one command's report.
type Report struct {
	Command slash.Name `json:"command"`
	// Asked stands for the command's text and arguments.
	Asked string `json:"asked"`

	Summary     string                 `json:"summary,omitempty"`
	Findings    []Finding              `json:"findings,omitempty"`
	Fixed       []Fix                  `json:"fixed,omitempty"`
	Statements  []evidence.Translation `json:"statements,omitempty"`
	Tickets     []report.Ticket        `json:"tickets,omitempty"`
	Description *report.Description    `json:"description,omitempty"`
	Labels      []string               `json:"labels,omitempty"`
	Suggestions []report.Suggestion    `json:"suggestions,omitempty"`
	Answer      *report.Answer         `json:"answer,omitempty"`
	Patches     []report.Patch         `json:"patches,omitempty"`

	// Coverage holds the files that a model read, now or in an earlier run, or that it failed to.
	Coverage []report.Coverage `json:"coverage,omitempty"`
	// Read is what the next review need not read again.
	Read     []state.Reading  `json:"read,omitempty"`
	Dropped  []report.Dropped `json:"dropped,omitempty"`
	Guidance []string         `json:"guidance,omitempty"`
	Failures []string         `json:"failures,omitempty"`
	Notes    []string         `json:"notes,omitempty"`
	Usage    report.Usage     `json:"usage"`
}

// Finding is a model's. Its code is taken from the change, and its evidence is run again.
type Finding struct {
	// ID only tells a finding that was carried over from one that is new.
	ID          string            `json:"id,omitempty"`
	Severity    report.Severity   `json:"severity"`
	Title       string            `json:"title"`
	Body        string            `json:"body"`
	Replacement *string           `json:"replacement,omitempty"`
	Evidence    []report.Evidence `json:"evidence,omitempty"`
	Security    bool              `json:"security,omitempty"`
	Steering    bool              `json:"steering,omitempty"`
	Place
}

// Place is some lines of a file or a message, as a [report.Finding] names them.
type Place struct {
	Path    string      `json:"path,omitempty"`
	Where   string      `json:"where,omitempty"`
	Side    report.Side `json:"side,omitempty"`
	Line    int         `json:"line,omitempty"`
	EndLine int         `json:"end_line,omitempty"`
}

// Fix is a model's word that an earlier finding is fixed, and where.
type Fix struct {
	ID     string `json:"id"`
	Reason string `json:"reason"`
	Place
}

// Asked stands for an order without repeating its words, which have not been masked.
func Asked(order slash.Order) string {
	text := fmt.Appendf(nil, "%q", order.Text)
	for _, argument := range order.Arguments {
		text = fmt.Appendf(text, "%q%q", argument.Key, argument.Value)
	}
	return fmt.Sprintf("%.8x", sha256.Sum256(text))
}

// Of keeps what only a model could have told.
func Of(order slash.Order, r *report.Report) Report {
	kept := Report{
		Command: order.Name, Asked: Asked(order), Summary: r.Summary, Description: r.Description, Labels: r.Labels,
		Suggestions: r.Suggestions, Answer: r.Answer, Patches: r.Patches,
		Dropped: slices.Clone(r.Dropped), Guidance: r.Guidance, Failures: r.Failures, Notes: r.Notes, Usage: r.Usage,
		Coverage: slices.DeleteFunc(slices.Clone(r.Coverage), func(c report.Coverage) bool {
			return c.Status != report.Reviewed && c.Status != report.Unread
		}),
	}
	if r.Assessment != nil {
		kept.Tickets = r.Assessment.Tickets
	}
	for _, s := range r.Statements {
		kept.Statements = append(kept.Statements, evidence.Translation{Quote: s.Quote, Check: s.Check, Expect: s.Expect})
	}
	for _, f := range r.Findings {
		if f.Source == report.FromModel && !raisedByAStatement(f, r.Statements) {
			kept.Findings = append(kept.Findings, Finding{
				ID: f.ID, Severity: f.Severity, Title: f.Title, Body: f.Body, Replacement: f.Replacement, Evidence: f.Evidence,
				Security: f.Security, Steering: f.Steering, Place: Place{f.Path, f.Where, f.Side, f.Line, f.EndLine},
			})
		}
	}
	// The second look cannot be checked again, so what it refuted is only named.
	for _, f := range r.Refuted {
		kept.Dropped = append(kept.Dropped, report.Dropped{Title: f.Title, Path: f.Path, Reason: "refuted on a second look: " + f.Reason})
	}
	for _, f := range r.Resolved {
		if where, reason, judged := strings.Cut(f.Reason, "in a model's opinion"); judged {
			fix := Fix{ID: f.ID, Place: Place{Path: f.Path, Where: f.Where}}
			_, fix.Reason, _ = strings.Cut(reason, ": ")
			_, _ = fmt.Sscanf(where, report.FixedAt, &fix.Line) // A turn in the evidence names no line.
			kept.Fixed = append(kept.Fixed, fix)
		}
	}
	return kept
}

func raisedByAStatement(f report.Finding, statements []report.Statement) bool {
	return f.Path == "" && slices.ContainsFunc(statements, func(s report.Statement) bool {
		return s.Outcome == report.Contradicted && strings.HasSuffix(f.Title, ": "+s.Quote)
	})
}
