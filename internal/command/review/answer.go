package review

import (
	"errors"
	"fmt"
	"strings"

	"assay/internal/evidence"
	"assay/internal/report"
)

// mostClaims bounds one answer. A model that gives more is looping or steered.
const mostClaims = 500

// answer is a model's reply to one call.
type answer struct {
	Summary  string                                  `json:"summary"`
	Findings []evidence.Claim                        `json:"findings"`
	Claims   evidence.Optional[evidence.Translation] `json:"claims"`
}

// check refuses an answer that could hide a finding, rather than read it as clean.
// Its errors go back to the model, so they quote nothing.
func (a *answer) check() error {
	if a.Findings == nil {
		return errors.New(`the answer has no "findings" list`)
	}
	if len(a.Findings) > mostClaims {
		return fmt.Errorf("the answer has over %d findings", mostClaims)
	}
	for i := range a.Findings {
		claim := &a.Findings[i]
		claim.Severity = report.Severity(strings.ToLower(strings.TrimSpace(string(claim.Severity))))
		if claim.Severity.Rank() == 0 {
			return fmt.Errorf("the severity of finding %d is not blocker, concern or nit", i+1)
		}
		if strings.TrimSpace(claim.Title) == "" {
			return fmt.Errorf("finding %d has no title", i+1)
		}
	}
	return nil
}
