package run

import "assay/internal/forge/github"

// Shared is what the runs of one long-lived process have in common. It is safe for concurrent use.
type Shared struct {
	tokens github.Tokens
}

// NewShared is called once in a process.
func NewShared() *Shared { return &Shared{} }
