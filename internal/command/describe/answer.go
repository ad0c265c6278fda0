package describe

import (
	"errors"
	"slices"
	"strings"

	"assay/internal/command/labels"
	"assay/internal/command/reading"
	"assay/internal/diff"
	"assay/internal/evidence"
	"assay/internal/report"
	"assay/internal/safetext"
)

// What is kept of a model's answer.
const (
	mostPoints = 12
	pointBytes = 1000
	lineBytes  = 300
)

const other = "Other"

// types are what a whole change can be, and kinds what a file's change can be, in the order shown.
var (
	types = []string{"Bug fix", "Enhancement", "Tests", "Documentation", other}
	kinds = []string{"Bug fix", "Enhancement", "Refactoring", "Tests", "Documentation", "Configuration", "Dependencies", "Formatting", other}
)

// answer is a model's reply to one call. Only the summary is essential.
type answer struct {
	Summary evidence.Optional[string]          `json:"summary"`
	Types   evidence.Optional[string]          `json:"types"`
	Title   evidence.Optional[string]          `json:"title"`
	Diagram evidence.Optional[report.Edge]     `json:"diagram"`
	Files   evidence.Optional[report.FileNote] `json:"files"`
	Labels  evidence.Optional[string]          `json:"labels"`
}

func (a *answer) check() error {
	if len(points(a.Summary)) == 0 {
		return errors.New(`the answer has no "summary"`)
	}
	return nil
}

// account is what an answer says of the change as a whole. All but its labels is masked.
type account struct {
	report.Description
	labels []string
}

func (a *answer) account(s *reading.Session) account {
	d := report.Description{Title: s.Clean(strings.Join(a.Title, " "), lineBytes), Types: knownTypes(a.Types)}
	// Masked before it is split, since a credential may span lines.
	summary := points([]string{s.Clean(strings.Join(a.Summary, "\n"), mostPoints*pointBytes)})
	for _, point := range first(summary, mostPoints) {
		d.Summary = append(d.Summary, safetext.Clip(point, pointBytes))
	}
	for _, edge := range first(a.Diagram, safetext.MaxArrows) {
		edge = report.Edge{From: s.Clean(edge.From, lineBytes), To: s.Clean(edge.To, lineBytes), Label: s.Clean(edge.Label, lineBytes)}
		if edge.From != "" && edge.To != "" && !slices.Contains(d.Diagram, edge) {
			d.Diagram = append(d.Diagram, edge)
		}
	}
	return account{d, a.Labels}
}

// notes keeps the first note on each file that the call read.
func (a *answer) notes(s *reading.Session, read []*diff.File) []report.FileNote {
	written := map[string]report.FileNote{}
	for _, note := range slices.Backward(a.Files) {
		written[note.Path] = note
	}
	var notes []report.FileNote
	for _, file := range read {
		for _, spelling := range []string{file.Path, safetext.TerminalLine(file.Path), "./" + file.Path} {
			if note, found := written[spelling]; found {
				notes = append(notes, report.FileNote{Path: file.Path, Kind: knownKind(note.Kind), Summary: s.Clean(note.Summary, lineBytes)})
				break
			}
		}
	}
	return notes
}

// points also accepts a list that was written as lines of text.
func points(texts []string) []string {
	var all []string
	for line := range strings.Lines(strings.Join(texts, "\n")) {
		line = strings.TrimSpace(line)
		for _, bullet := range []string{"- ", "* "} {
			line = strings.TrimPrefix(line, bullet)
		}
		if line != "" {
			all = append(all, line)
		}
	}
	return all
}

func knownTypes(named []string) []string {
	known, _ := labels.Among(types, named)
	if len(known) > 1 {
		return slices.DeleteFunc(known, func(name string) bool { return name == other })
	}
	return known
}

func knownKind(named string) string {
	known, _ := labels.Among(kinds, []string{named, other})
	return known[0]
}

func first[T any](items []T, most int) []T { return items[:min(len(items), most)] }
