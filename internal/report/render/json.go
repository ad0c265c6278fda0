package render

import (
	"encoding/json"
	"strings"

	"assay/internal/report"
	"assay/internal/safetext"
)

func renderJSON(r *report.Report, _ Options) (string, error) {
	out := *r
	out.Findings = orEmpty(r.Findings)
	out.Dropped = orEmpty(r.Dropped)
	out.Coverage = orEmpty(r.Coverage)
	out.Guidance = orEmpty(r.Guidance)
	out.Failures = orEmpty(r.Failures)
	out.Notes = orEmpty(r.Notes)
	if r.Preview != nil {
		preview := *r.Preview
		preview.Calls = []report.PlannedCall{}
		for _, call := range r.Preview.Calls {
			call.Paths = orEmpty(call.Paths)
			preview.Calls = append(preview.Calls, call)
		}
		out.Preview = &preview
	}
	return encode(out, "  ")
}

// orEmpty makes a nil slice encode as [], which scripts can loop over.
func orEmpty[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}

// encode returns value as JSON that is safe to print, with a final newline.
func encode[T any](value T, indent string) (string, error) {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	if err := encoder.Encode(value); err != nil {
		return "", err
	}
	return safetext.JSON(out.String()), nil
}
