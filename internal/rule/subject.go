package rule

import (
	"iter"
	"strings"

	"assay/internal/diff"
	"assay/internal/report"
	"assay/internal/secret"
)

// Limits on an excerpt.
const (
	excerptContext   = 2
	excerptLines     = 12
	excerptLineBytes = 2000
)

// subject is one thing that rules read: a changed file, or a message.
type subject struct {
	// file is nil for a message, which where then names.
	file  *diff.File
	where string
	// hunks holds a message as one hunk of added lines.
	hunks []diff.Hunk
	// maskedPath and maskedHunks are what a finding may show.
	maskedPath  string
	maskedHunks []diff.Hunk
	leaks       []secret.Leak
	// steers is set when the file holds settings or guidance for reviews.
	steers bool
	// links holds the targets of all the change's symlinks, by path.
	links map[string]string
	// before and after are nil where that side is not a workflow.
	before, after *workflow
	removed       map[string]bool
}

func subjects(in Input) []*subject {
	type place struct{ path, where string }
	leaks := map[place][]secret.Leak{}
	for _, leak := range in.Leaks {
		at := place{leak.Path, leak.Where}
		leaks[at] = append(leaks[at], leak)
	}
	steers := func(path string) bool { return path != "" && in.Steers != nil && in.Steers(path) }

	var all []*subject
	links := map[string]string{}
	for i, file := range in.Written.Files {
		masked := in.Masked.Files[i]
		if file.Mode == diff.Symlink && file.Content == diff.Text {
			links[file.Path] = file.New
		}
		all = append(all, &subject{
			file: file, hunks: file.Hunks, links: links,
			maskedPath: masked.Path, maskedHunks: masked.Hunks,
			leaks:  leaks[place{path: masked.Path}],
			steers: steers(file.Path) || steers(file.OldPath),
		})
	}
	masked := secret.Messages(in.Masked)
	for i, message := range secret.Messages(in.Written) {
		all = append(all, &subject{
			where: message.Where, hunks: asAdded(*message.Text), maskedHunks: asAdded(*masked[i].Text),
			leaks: leaks[place{where: message.Where}],
		})
	}
	return all
}

func asAdded(text string) []diff.Hunk {
	var hunk diff.Hunk
	for line := range strings.Lines(text) {
		hunk.Lines = append(hunk.Lines, diff.Line{Op: diff.Add, New: len(hunk.Lines) + 1, Text: strings.TrimRight(line, "\r\n")})
	}
	return []diff.Hunk{hunk}
}

// path is empty for a message.
func (s *subject) path() string {
	if s.file == nil {
		return ""
	}
	return s.file.Path
}

// newPath is the file's path if the change introduces that name, and else empty.
func (s *subject) newPath() string {
	if s.file == nil || s.file.Kind != diff.Added && s.file.Kind != diff.Renamed {
		return ""
	}
	return s.file.Path
}

func (s *subject) lines(op diff.Op) iter.Seq[diff.Line] {
	return func(yield func(diff.Line) bool) {
		for _, hunk := range s.hunks {
			for _, line := range hunk.Lines {
				if line.Op == op && !yield(line) {
					return
				}
			}
		}
	}
}

// moved reports whether an added line was only moved or indented anew.
func (s *subject) moved(line diff.Line) bool {
	if s.removed == nil {
		s.removed = map[string]bool{}
		for gone := range s.lines(diff.Remove) {
			s.removed[strings.TrimSpace(gone.Text)] = true
		}
	}
	return s.removed[strings.TrimSpace(line.Text)]
}

// isMasked reports whether masking changed any of some lines of the head.
func (s *subject) isMasked(first, last int) bool {
	for i, hunk := range s.hunks {
		for j, line := range hunk.Lines {
			if first <= line.New && line.New <= last && line.Text != s.maskedHunks[i].Lines[j].Text {
				return true
			}
		}
	}
	return false
}

// excerpt quotes hunks alone, since only they have been scanned for credentials.
func (s *subject) excerpt(side report.Side, first, last int) []report.ExcerptLine {
	var lines []report.ExcerptLine
	shown := false
	for _, hunk := range s.maskedHunks {
		for _, line := range hunk.Lines {
			number := line.New
			if side == report.Base {
				number = line.Old
			}
			if number == 0 || number < first-excerptContext || number > last+excerptContext || len(lines) == excerptLines {
				continue
			}
			text := line.Text
			if len(text) > excerptLineBytes {
				text = strings.ToValidUTF8(text[:excerptLineBytes], "") + "…"
			}
			lines = append(lines, report.ExcerptLine{Number: number, Text: text})
			shown = shown || number == first
		}
	}
	if !shown {
		return nil
	}
	return lines
}
