package publish

import (
	"assay/internal/forge"
	"assay/internal/trust"
	"assay/internal/warrant/recheck"
)

// Claims turns a review's plan into that of a job which checks warrants alone. A change
// that touches no claim gets no comment, unless there is an earlier one to correct.
func (p Planner) Claims(plan Plan, result recheck.Result, style recheck.Style, hasSticky bool) Plan {
	style.Limit = summaryRoom
	text := result.Markdown(style)
	claims := Plan{Check: plan.Check, CheckText: text}
	if p.Decision.Grant.Allows(trust.Summary) && (hasSticky || !result.Quiet()) {
		claims.Summary = text
	}
	switch fails := style.FailOn.Fails(result.Exit); {
	case p.Decision.OverriddenBy != "":
	case fails:
		claims.Check.Conclusion = forge.Failure
	case claims.Check.Conclusion == forge.Failure:
		claims.Check.Conclusion = forge.Neutral
	}
	return claims
}
