package render

import (
	"strings"

	"assay/internal/report"
	"assay/internal/safetext"
)

// rdDiagnostic is one line of reviewdog's diagnostic format.
type rdDiagnostic struct {
	Message  string     `json:"message"`
	Location rdLocation `json:"location"`
	Severity string     `json:"severity"`
	Source   struct {
		Name string `json:"name"`
	} `json:"source"`
	Code struct {
		Value string `json:"value"`
	} `json:"code"`
	Suggestions []rdSuggestion `json:"suggestions,omitempty"`
}

type rdLocation struct {
	Path  string  `json:"path,omitempty"`
	Range rdRange `json:"range,omitzero"`
}

// rdRange covers whole lines when neither end has a column.
type rdRange struct {
	Start rdPosition `json:"start"`
	End   rdPosition `json:"end"`
}

type rdPosition struct {
	Line int `json:"line"`
	// Column counts bytes of UTF-8 from 1.
	Column int `json:"column,omitempty"`
}

type rdSuggestion struct {
	Range rdRange `json:"range"`
	Text  string  `json:"text"`
}

func renderRDJSONL(r *report.Report, _ Options) (string, error) {
	var diagnostics []rdDiagnostic
	for _, f := range r.Findings {
		diagnostics = append(diagnostics, rdFinding(f))
	}
	if reasons := shortfalls(r); len(reasons) > 0 {
		text := safetext.Join(safetext.Trusted("The review did not finish."), bullets(reasons, maxListed))
		diagnostics = append(diagnostics, newDiagnostic("incomplete", report.Blocker, text))
	}

	var out strings.Builder
	for _, diagnostic := range diagnostics {
		line, err := encode(diagnostic, "")
		if err != nil {
			return "", err
		}
		out.WriteString(line)
	}
	return out.String(), nil
}

func newDiagnostic(code string, severity report.Severity, text safetext.Markdown) rdDiagnostic {
	d := rdDiagnostic{Message: text.String(), Severity: styleOf(severity).reviewdog}
	d.Source.Name = "assay"
	d.Code.Value = identifier(code)
	return d
}

func rdFinding(f report.Finding) rdDiagnostic {
	d := newDiagnostic(ruleID(f), f.Severity, message(f))
	// reviewdog prints a path as it is given, so an unsafe one goes in the message.
	if safetext.TerminalLine(f.Path) != f.Path {
		f.Where, f.Path = f.Path, ""
		d.Message = message(f).String()
	}
	d.Location.Path = f.Path
	if !onHead(f) {
		return d
	}

	lines := rdRange{Start: rdPosition{Line: f.Line}, End: rdPosition{Line: lastLine(f)}}
	d.Location.Range = lines
	start, end := byteColumn(f, f.Line, f.Column), byteColumn(f, lastLine(f), f.EndColumn)
	if start > 0 && end > 0 {
		d.Location.Range.Start.Column, d.Location.Range.End.Column = start, end
	}
	if applicable(f) {
		d.Suggestions = []rdSuggestion{{Range: lines, Text: *f.Replacement}}
	}
	return d
}

// byteColumn converts a column in code points, and gives 0 when it cannot.
func byteColumn(f report.Finding, number, column int) int {
	for _, line := range f.Excerpt {
		if line.Number == number && column > 0 {
			return byteOffset(line.Text, column) + 1
		}
	}
	return 0
}

// identifier keeps a rule's id to characters that mean nothing in Markdown,
// since other programs post it unescaped.
func identifier(id string) string {
	return strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || '0' <= r && r <= '9' {
			return r
		}
		return '-'
	}, strings.ToLower(id))
}
