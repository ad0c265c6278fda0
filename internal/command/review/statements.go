package review

import (
	"errors"
	"fmt"
	"slices"

	"assay/internal/evidence"
	"assay/internal/report"
)

// mostStatements bounds the description's claims that one review tries.
const mostStatements = 24

var errNotSaid = errors.New("claim not in the description or a commit message")

// statements checks what the author says of the change, and returns a concern for each
// claim that is contradicted. Every call sees the description, so claims repeat.
func (c collector) statements(answers []answer) (concerns []report.Finding) {
	translations := distinct(answers)
	if len(translations) > mostStatements {
		c.report.Note(fmt.Sprintf("only the first %d of the description's claims were tried", mostStatements))
	}
	for _, t := range translations[:min(len(translations), mostStatements)] {
		finding, err := c.index.Anchor(evidence.Claim{Quote: t.Quote, Severity: report.Concern})
		t.Quote, t.Check = c.clean.Text(t.Quote, titleBytes), c.maskCheck(t.Check)
		if err != nil {
			c.drop(t.Quote, "", errNotSaid)
			continue
		}
		s := c.checker.Judge(c.ctx, t)
		s.Where, s.Line = finding.Where, finding.Line
		c.report.Statements = append(c.report.Statements, s)
		if s.Outcome != report.Contradicted {
			continue
		}
		finding.Title = "A check contradicts what the author says: " + s.Quote
		finding.Body = "The model made a check of these words, and the code gives another result than they imply. " +
			"Correct the words or the code, unless the check misreads them."
		finding.Evidence = evidence.Against(s)
		finding.Checked = append(finding.Checked, fmt.Sprintf("`%s` was run, and %s", s.Check, s.Reason))
		c.maskCode(&finding)
		if !slices.ContainsFunc(concerns, func(other report.Finding) bool { return other.Title == finding.Title }) {
			concerns = append(concerns, finding)
		}
	}
	return concerns
}

// distinct leaves out repeats, and a claim with no check if another call gave it one.
// It stops soon after the limit.
func distinct(answers []answer) (kept []evidence.Translation) {
	for _, withCheck := range []bool{true, false} {
		for _, a := range answers {
			for _, t := range a.Claims {
				if (t.Check != "") == withCheck && len(kept) <= mostStatements && !slices.ContainsFunc(kept, func(k evidence.Translation) bool {
					return (!withCheck || k.Check == t.Check && k.Expect == t.Expect) && evidence.Same(k.Quote, t.Quote)
				}) {
					kept = append(kept, t)
				}
			}
		}
	}
	return kept
}
