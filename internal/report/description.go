package report

// Description is a result.
type Description struct{}
