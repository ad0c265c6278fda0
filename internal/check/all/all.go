// Package all assembles every form of checker.
package all

import (
	"slices"

	"assay/internal/check"
	"assay/internal/check/data"
	"assay/internal/check/execute"
	"assay/internal/check/source"
	"assay/internal/check/text"
	"assay/internal/sandbox"
	"assay/internal/syntax"
)

// Options holds what some forms need in order to run. Parsing a program needs none of it.
type Options struct {
	Parser  *syntax.Parser
	Sandbox *sandbox.Sandbox
	// Allow is the most that a checker may do. Its zero value executes nothing.
	Allow check.Right
}

// New returns the set of every form.
func New(o Options) check.Set {
	forms := slices.Concat(text.Forms(), source.Forms(o.Parser), data.Forms(), execute.Forms(o.Sandbox))
	return check.Set{Forms: forms, Allow: o.Allow}
}
