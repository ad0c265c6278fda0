// Package text holds the checkers that read a file as text or as settings.
package text

import "assay/internal/check"

// Forms lists the forms of program that this package runs.
func Forms() []check.Form {
	return []check.Form{
		{Type: "C1", Parse: parseSpan},
		{Type: "C3", Name: "path", Parse: parsePath},
		{Type: "C3", Name: "string", Parse: parseString},
		{Type: "C3", Name: "regex", Parse: parseRegex},
		{Type: "C3", Name: "config-value", Parse: parseConfigValue},
	}
}
