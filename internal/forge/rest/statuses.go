package rest

import (
	"fmt"

	"assay/internal/forge"
	"assay/internal/lazy"
)

// maxDescriptionLength is the least that any forge allows.
const maxDescriptionLength = 140

var descriptionPattern = lazy.Regexp(`^(.*) \[([^\[\]]*)\]$`)

// Describe puts the Outcome after the Title, as a commit status has no other place for it.
func Describe(result forge.CheckResult) string {
	outcome := " [" + result.Outcome + "]"
	return fmt.Sprintf("%.*s%s", max(0, maxDescriptionLength-len(outcome)), result.Title, outcome)
}

// DescribeRunning is the description of a status that has not ended.
func DescribeRunning(check forge.Check) string {
	const title = "Reviewing"
	if check.Outcome == "" {
		return title
	}
	return Describe(forge.CheckResult{Title: title, Outcome: check.Outcome})
}

// ResultOf undoes [Describe]. Any other description gives no Title and no Outcome.
func ResultOf(conclusion forge.Conclusion, description string) forge.CheckResult {
	result := forge.CheckResult{Conclusion: conclusion}
	if parts := descriptionPattern().FindStringSubmatch(description); parts != nil {
		result.Title, result.Outcome = parts[1], parts[2]
	}
	return result
}
