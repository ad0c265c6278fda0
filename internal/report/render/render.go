// Package render writes a report for people and for other programs. It treats
// every string in a report as untrusted.
package render

import (
	"fmt"
	"io"

	"assay/internal/report"
)

// Format names a way to write a report.
type Format string

// The formats.
const (
	Text     Format = "text"
	JSON     Format = "json"
	Markdown Format = "markdown"
	SARIF    Format = "sarif"
	RDJSONL  Format = "rdjsonl"
	// CodeQuality is GitLab's.
	CodeQuality Format = "codequality"
)

// Options are what a format may need to know beyond the report.
type Options struct {
	// Colour allows terminal escapes in the text format.
	Colour bool
	// Width is the terminal's width in columns, or 0 when there is none.
	Width int
	// Version is Assay's own.
	Version string
}

var formats = []struct {
	name   Format
	render func(*report.Report, Options) (string, error)
}{
	{Text, renderText},
	{JSON, renderJSON},
	{Markdown, renderMarkdown},
	{SARIF, renderSARIF},
	{RDJSONL, renderRDJSONL},
	{CodeQuality, renderCodeQuality},
}

// Formats lists every format, the default first.
func Formats() []Format {
	names := make([]Format, len(formats))
	for i, format := range formats {
		names[i] = format.name
	}
	return names
}

// Write writes a concluded report to w, and leaves the report unchanged.
func Write(w io.Writer, format Format, r *report.Report, opts Options) error {
	for _, f := range formats {
		if f.name != format {
			continue
		}
		out, err := f.render(r, opts)
		if err == nil {
			_, err = io.WriteString(w, out)
		}
		if err != nil {
			return fmt.Errorf("write the %s report: %w", format, err)
		}
		return nil
	}
	return fmt.Errorf("unknown format %q: want one of %v", format, Formats())
}
