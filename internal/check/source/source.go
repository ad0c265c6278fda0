// Package source holds the checkers that read a file's syntax.
package source

import (
	"assay/internal/check"
	"assay/internal/syntax"
)

// Forms lists the forms of program that this package runs.
func Forms(*syntax.Parser) []check.Form { return nil }
