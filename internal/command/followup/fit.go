package followup

import (
	"cmp"
	"slices"

	"assay/internal/report"
	"assay/internal/safetext"
	"assay/internal/state"
)

// overflowID is that of the finding which stands for those that there was no room for.
const overflowID = "00000000"

// fit sheds what is least missed until a comment has room for the memory.
func fit(m state.Memory) state.Memory {
	m.Findings = slices.Clone(m.Findings)
	each := func(edit func(*state.Finding)) func() {
		return func() {
			for i := range m.Findings {
				edit(&m.Findings[i])
			}
		}
	}
	for _, shed := range []func(){
		func() {
			m.Findings = slices.DeleteFunc(m.Findings, func(f state.Finding) bool { return f.Standing == state.Fixed || f.Standing == state.Refuted })
		},
		each(func(f *state.Finding) { f.Replacement, f.Checked = nil, nil }),
		each(func(f *state.Finding) { f.Body = safetext.Clip(f.Body, 300) }),
		func() { m.Read, m.Statements = nil, nil },
		each(func(f *state.Finding) { f.Excerpt, f.Evidence = nil, nil }),
		each(func(f *state.Finding) { f.Title, f.Body, f.Fix = safetext.Clip(f.Title, 100), "", "" }),
		func() { m.Summary, m.Guidance = "", nil },
	} {
		if m.Fits() {
			return m
		}
		shed()
	}
	for !m.Fits() {
		m.Findings = fold(m.Findings)
	}
	return m
}

// fold keeps the more serious findings, and leaves one to hold the verdict for the rest.
// A dismissal is simply forgotten, which can only bring a finding back.
func fold(findings []state.Finding) []state.Finding {
	weight := func(f state.Finding) int {
		if f.Standing != state.Open {
			return 0
		}
		return f.Severity.Rank()
	}
	slices.SortStableFunc(findings, func(a, b state.Finding) int { return cmp.Compare(weight(b), weight(a)) })
	var kept []state.Finding
	var worst report.Severity
	for i, f := range findings {
		if i < len(findings)*3/4-1 && f.ID != overflowID {
			kept = append(kept, f)
		} else if weight(f) > worst.Rank() {
			worst = f.Severity
		}
	}
	if worst == "" {
		return kept
	}
	return append(kept, state.Finding{Finding: report.Finding{
		ID: overflowID, Source: report.FromModel, Severity: worst, Side: report.Head, Where: "earlier reviews",
		Title: "Some earlier findings were too many to keep track of",
		Body:  "This stands for them, at the severity of the worst. Once they have been dealt with, a maintainer can dismiss it.",
	}})
}
