package report

// Answer is a result.
type Answer struct{}
