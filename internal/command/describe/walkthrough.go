package describe

import (
	"cmp"
	"fmt"
	"slices"

	"assay/internal/diff"
	"assay/internal/report"
	"assay/internal/safetext"
)

// The groups of files on which there is no note.
const (
	undescribed = "Also changed"
	skipped     = "Skipped"
	unread      = "Not read"
)

type row struct {
	path, oldPath, summary string
	lines                  lines
}

type lines struct{ added, removed int }

// String is empty when there is nothing to count, as for a binary file.
func (l lines) String() string {
	if l == (lines{}) {
		return ""
	}
	return fmt.Sprintf("+%d\u00a0−%d", l.added, l.removed)
}

type group struct {
	name  string
	rows  []row
	lines lines
}

// String is the group's heading.
func (g group) String() string {
	heading := g.name + ": " + fileCount(len(g.rows), "")
	if counts := g.lines.String(); counts != "" {
		heading += ", " + counts
	}
	return heading
}

func fileCount(n int, adjective string) string {
	if n == 1 {
		return "1 " + adjective + "file"
	}
	return fmt.Sprintf("%d %sfiles", n, adjective)
}

// groups puts every changed file in one group. The report only annotates the change's files,
// and names them itself only when there is no change to go by.
func groups(r *report.Report, change *diff.Change) []group {
	notes, coverage := map[string]report.FileNote{}, map[string]report.Coverage{}
	for _, note := range slices.Backward(r.Description.Files) {
		notes[note.Path] = note
	}
	var files []*diff.File
	for _, entry := range r.Coverage {
		coverage[entry.Path] = entry
		files = append(files, &diff.File{Path: entry.Path})
	}
	if change != nil {
		files = change.Files
	}

	byName := map[string]group{}
	for _, file := range files {
		name, summary := undescribed, ""
		switch note, entry := notes[file.Path], coverage[file.Path]; {
		case entry.Status == report.Skipped:
			name, summary = skipped, entry.Reason
		case entry.Status != report.Reviewed:
			name, summary = unread, entry.Reason
		case note.Path != "":
			name, summary = knownKind(note.Kind), note.Summary
		}
		added, removed := (&diff.Change{Files: []*diff.File{file}}).Count()
		next := row{path: file.Path, summary: cmp.Or(summary, string(file.Kind)), lines: lines{added, removed}}
		if file.Kind == diff.Renamed {
			next.oldPath = file.OldPath
		}
		g := byName[name]
		byName[name] = group{name, append(g.rows, next), lines{g.lines.added + added, g.lines.removed + removed}}
	}
	var ordered []group
	for _, name := range slices.Concat(kinds, []string{undescribed, skipped, unread}) {
		if g, found := byName[name]; found {
			ordered = append(ordered, g)
		}
	}
	return ordered
}

// walkthrough is one table, or above foldAbove files a folded table for each group. It lists
// at most listed files of a group, and counts the others.
func walkthrough(groups []group, foldAbove, listed int) safetext.Markdown {
	header := []safetext.Inline{safetext.Text("File"), safetext.Text("Change"), safetext.Text("Lines")}
	total := 0
	for _, g := range groups {
		total += len(g.rows)
	}
	var folds []safetext.Markdown
	var rows [][]safetext.Inline
	for _, g := range groups {
		if total > foldAbove {
			folds = append(folds, safetext.Fold(g.String(), safetext.Table(header, g.cells(listed)...)))
			continue
		}
		kind := safetext.Strong(safetext.Text(g.name))
		for _, cells := range g.cells(listed) {
			rows, kind = append(rows, append([]safetext.Inline{kind}, cells...)), safetext.Inline{}
		}
	}
	if len(rows) == 0 {
		return safetext.Join(folds...)
	}
	return safetext.Table(append([]safetext.Inline{safetext.Text("Kind")}, header...), rows...)
}

func (g group) cells(listed int) [][]safetext.Inline {
	var cells [][]safetext.Inline
	rest := g.lines
	for _, r := range first(g.rows, listed) {
		cells = append(cells, []safetext.Inline{safetext.Code(r.name()), safetext.Text(r.summary), safetext.Text(r.lines.String())})
		rest = lines{rest.added - r.lines.added, rest.removed - r.lines.removed}
	}
	if more := len(g.rows) - len(cells); more > 0 {
		cells = append(cells, []safetext.Inline{safetext.Text(fileCount(more, "more ")), safetext.Text("not listed, for lack of room"), safetext.Text(rest.String())})
	}
	return cells
}

func (r row) name() string {
	if r.oldPath == "" {
		return r.path
	}
	return r.oldPath + " → " + r.path
}
