package report

// Patch is a result.
type Patch struct{}
