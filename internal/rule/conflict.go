package rule

import (
	"strings"

	"assay/internal/diff"
	"assay/internal/report"
)

const markerSize = 7

var (
	conflictStart = strings.Repeat("<", markerSize)
	conflictEnd   = strings.Repeat(">", markerSize)
)

// conflictMarkers never counts a row of equals signs, which also underlines a heading.
func conflictMarkers(s *subject, emit func(report.Finding)) {
	if s.file == nil {
		return
	}
	var spans [][2]int
	open := false
	for line := range s.lines(diff.Add) {
		starts, ends := strings.HasPrefix(line.Text, conflictStart+" "), strings.HasPrefix(line.Text, conflictEnd+" ")
		switch {
		case open && (ends || line.Text == conflictEnd):
			spans[len(spans)-1][1], open = line.New, false
		case (starts || ends) && !s.moved(line):
			spans, open = append(spans, [2]int{line.New, line.New}), starts
		}
	}
	if len(spans) == 0 {
		return
	}

	sample := samplePath().MatchString(s.path())
	var fenced map[int]bool
	if prosePath().MatchString(s.path()) {
		fenced = fencedLines(s.file.New)
	}
	for _, span := range spans {
		f := report.Finding{
			Severity: report.Blocker, Line: span[0], EndLine: span[1],
			Title: "Merge conflict marker left in",
			Body:  "A conflict was committed before it was resolved, so the file holds git's markers and perhaps both versions.",
			Fix:   "Keep the right lines and delete the markers.",
		}
		if sample || fenced[span[0]] && fenced[span[1]] {
			f.Severity = report.Concern
			f.Body = "This may be a sample of a conflict. If it is not, a conflict was committed before it was resolved."
		}
		emit(f)
	}
}

// fencedLines returns the numbers of the lines in a document's code blocks.
func fencedLines(text string) map[int]bool {
	fenced := map[int]bool{}
	number, inFence := 0, false
	for line := range strings.Lines(text) {
		number++
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "```") || strings.HasPrefix(line, "~~~") {
			inFence = !inFence
		} else if inFence {
			fenced[number] = true
		}
	}
	return fenced
}
