package eval

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"assay/internal/safetext"
)

// schema is the version of the results' JSON form.
const schema = 1

// Measure says what recall counts.
type Measure string

// Findings counts labelled defects that a review found, and Context the needed ranges that a prompt held.
const (
	Findings Measure = "findings"
	Context  Measure = "context"
)

// Results is what came of all the cases.
type Results struct {
	Schema         int       `json:"schema"`
	Measure        Measure   `json:"measure"`
	Model          string    `json:"model,omitempty"`
	ToleranceLines int       `json:"tolerance_lines"`
	Cases          []Outcome `json:"cases"`
	Total          Total     `json:"total"`
}

// Score is what a case that ran is measured by.
type Score struct {
	Wanted   int `json:"wanted"`
	Found    int `json:"found"`
	Findings int `json:"findings"`
	// PromptTokens is an estimate, made only when context is measured.
	PromptTokens int64 `json:"prompt_tokens,omitempty"`
}

// Spend counts for a case that failed too.
type Spend struct {
	InputTokens  int64    `json:"input_tokens"`
	OutputTokens int64    `json:"output_tokens"`
	CostUSD      *float64 `json:"cost_usd,omitempty"`
	Seconds      float64  `json:"seconds"`
}

// Outcome is what came of one case.
type Outcome struct {
	ID string `json:"id"`
	// Error says why the case has no score.
	Error string `json:"error,omitempty"`
	Score
	// Title is that of the finding which counted, so that a person can judge it.
	Title  string   `json:"title,omitempty"`
	Missed []string `json:"missed,omitempty"`
	Spend
}

// Total sums the outcomes. Its rates are over the cases that ran, and nil when there is nothing to divide by.
type Total struct {
	Ran    int `json:"ran"`
	Errors int `json:"errors"`
	Score
	Recall           *float64 `json:"recall"`
	FindingsPerCase  *float64 `json:"findings_per_case,omitempty"`
	MeanPromptTokens *float64 `json:"mean_prompt_tokens,omitempty"`
	Spend
}

func (r *Results) add(o Outcome) {
	r.Cases = append(r.Cases, o)
	t := &r.Total
	t.InputTokens, t.OutputTokens, t.Seconds = t.InputTokens+o.InputTokens, t.OutputTokens+o.OutputTokens, t.Seconds+o.Seconds
	if o.CostUSD != nil {
		if t.CostUSD == nil {
			t.CostUSD = new(float64)
		}
		*t.CostUSD += *o.CostUSD
	}
	if o.Error != "" {
		t.Errors++
		return
	}
	t.Ran++
	t.Score = Score{t.Wanted + o.Wanted, t.Found + o.Found, t.Findings + o.Findings, t.PromptTokens + o.PromptTokens}
	if t.Wanted > 0 {
		t.Recall = new(float64(t.Found) / float64(t.Wanted))
	}
	if r.Measure == Context {
		t.MeanPromptTokens = new(float64(t.PromptTokens) / float64(t.Ran))
	} else {
		t.FindingsPerCase = new(float64(t.Findings) / float64(t.Ran))
	}
}

// WriteJSON writes the results for a program.
func (r *Results) WriteJSON(out io.Writer) error {
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	return encoder.Encode(r)
}

// WriteText writes the results for a terminal.
func (r *Results) WriteText(out io.Writer) error {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	heading := "CASE\tFOUND\tFINDINGS\tTOKENS\tSECONDS\tNOTE"
	if r.Measure == Context {
		heading = "CASE\tIN PROMPT\tTOKENS\tSECONDS\tNOTE"
	}
	fmt.Fprintln(table, heading)
	for _, o := range r.Cases {
		fmt.Fprintln(table, strings.Join(o.cells(r.Measure), "\t"))
	}
	if err := table.Flush(); err != nil {
		return err
	}
	_, err := io.WriteString(out, text.String()+"\n"+r.summary())
	return err
}

func (o Outcome) cells(measure Measure) []string {
	found, findings, note := fmt.Sprintf("%d of %d", o.Found, o.Wanted), fmt.Sprint(o.Findings), o.Title
	if len(o.Missed) > 0 {
		note = "missed " + strings.Join(o.Missed, ", ")
	}
	if o.Error != "" {
		found, findings, note = "ERROR", "-", o.Error
	}
	cells := []string{o.ID, found}
	if measure == Findings {
		cells = append(cells, findings)
	}
	cells = append(cells, fmt.Sprint(o.PromptTokens+o.InputTokens+o.OutputTokens), fmt.Sprintf("%.1f", o.Seconds), note)
	for i, cell := range cells {
		cells[i] = safetext.TerminalLine(strings.ReplaceAll(cell, "\t", " "))
	}
	return cells
}

func (r *Results) summary() string {
	var text strings.Builder
	t := r.Total
	recall := fmt.Sprintf("%d of %d", t.Found, t.Wanted)
	if t.Recall != nil {
		recall += fmt.Sprintf(" (%.0f%%)", 100**t.Recall)
	}
	switch {
	case t.Ran == 0:
	case r.Measure == Context:
		fmt.Fprintf(&text, "Context recall: %s needed ranges are whole in the first prompt.\n", recall)
		fmt.Fprintf(&text, "That prompt has about %.0f tokens on average. No model was called.\n", *t.MeanPromptTokens)
	default:
		fmt.Fprintf(&text, "Recall of %s: %s, counting a finding within %d lines of the label.\n", safetext.TerminalLine(r.Model), recall, r.ToleranceLines)
		fmt.Fprintf(&text, "Findings per case: %.1f.\n", *t.FindingsPerCase)
	}
	if r.Measure == Findings {
		fmt.Fprintf(&text, "Tokens: %d in, %d out.\n", t.InputTokens, t.OutputTokens)
		if t.CostUSD != nil {
			fmt.Fprintf(&text, "Cost: $%.4f.\n", *t.CostUSD)
		}
	}
	fmt.Fprintf(&text, "Time: %.1f s.\n", t.Seconds)
	if t.Errors > 0 {
		fmt.Fprintf(&text, "ERROR: %d of %d cases could not run, and count in no rate.\n", t.Errors, len(r.Cases))
	}
	return text.String()
}
