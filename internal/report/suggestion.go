package report

// Suggestion is a result.
type Suggestion struct{}
