package report

// Assessment is a result.
type Assessment struct{}
