package reading

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"assay/internal/diff"
	"assay/internal/evidence"
	"assay/internal/safetext"
)

// piece is a file's diff, or part of it, as a prompt shows it.
type piece struct {
	file  *diff.File
	hunks []diff.Hunk
	text  string
}

func wholeFile(file *diff.File) piece { return newPiece(file, file.Hunks, "") }

func newPiece(file *diff.File, hunks []diff.Hunk, remark string) piece {
	var text strings.Builder
	fmt.Fprintf(&text, "File %s (%s%s)\n", evidence.QuotePath(file.Path), describe(file), remark)
	for _, hunk := range hunks {
		text.WriteString(hunkHeader(hunk))
		for _, line := range hunk.Lines {
			text.WriteByte(byte(line.Op))
			text.WriteString(safetext.Reveal(line.Text))
			text.WriteByte('\n')
		}
	}
	return piece{file, hunks, text.String()}
}

var modeNames = map[diff.Mode]string{
	diff.Regular: "plain file", diff.Executable: "executable", diff.Symlink: "symbolic link", diff.Submodule: "submodule",
}

func describe(file *diff.File) string {
	text := string(file.Kind)
	if file.Kind == diff.Renamed {
		text += " from " + evidence.QuotePath(file.OldPath)
	}
	switch {
	case file.OldMode != diff.Absent && file.Mode != diff.Absent && file.OldMode != file.Mode:
		text += ", " + modeNames[file.OldMode] + " becomes " + modeNames[file.Mode]
	case file.Mode != diff.Absent && file.Mode != diff.Regular:
		text += ", " + modeNames[file.Mode]
	}
	return text
}

func hunkHeader(hunk diff.Hunk) string {
	var oldStart, newStart, oldCount, newCount int
	for _, line := range hunk.Lines {
		if line.Old > 0 {
			if oldCount++; oldStart == 0 {
				oldStart = line.Old
			}
		}
		if line.New > 0 {
			if newCount++; newStart == 0 {
				newStart = line.New
			}
		}
	}
	return fmt.Sprintf("@@ -%d,%d +%d,%d @@ %s\n", oldStart, oldCount, newStart, newCount, safetext.Reveal(hunk.Heading))
}

const partRemark = "; only part of its diff is here"

// split cuts a piece into pieces of about limit bytes at most, and loses nothing. It
// cuts between hunks where it can, then between lines, then within a line.
func (p piece) split(limit int) []piece {
	if len(p.text) <= limit {
		return []piece{p}
	}
	// A path can be longer than the limit; the floor keeps such a file moving.
	room := max(limit-len(newPiece(p.file, nil, partRemark).text), limit/2)

	var pieces []piece
	var hunks []diff.Hunk
	used := 0
	for _, hunk := range p.hunks {
		for _, part := range splitHunk(hunk, room) {
			if used+part.size > room && len(hunks) > 0 {
				pieces, hunks, used = append(pieces, newPiece(p.file, hunks, partRemark)), nil, 0
			}
			hunks, used = append(hunks, part.Hunk), used+part.size
		}
	}
	return append(pieces, newPiece(p.file, hunks, partRemark))
}

type sizedHunk struct {
	diff.Hunk
	size int
}

func splitHunk(hunk diff.Hunk, room int) []sizedHunk {
	// A part's header can have longer line numbers than the whole hunk's.
	const headerSlack = 16
	empty := sizedHunk{diff.Hunk{Heading: hunk.Heading}, len(hunkHeader(hunk)) + headerSlack}
	parts := []sizedHunk{empty}
	for _, line := range hunk.Lines {
		for _, line.Text = range chop(safetext.Reveal(line.Text), max(room-empty.size-len("+\n"), room/2, utf8.UTFMax)) {
			size := len(line.Text) + len("+\n")
			if last := parts[len(parts)-1]; last.size+size > room && len(last.Lines) > 0 {
				parts = append(parts, empty)
			}
			last := &parts[len(parts)-1]
			last.Lines, last.size = append(last.Lines, line), last.size+size
		}
	}
	return parts
}

// chop cuts text between characters into runs of at most limit bytes.
func chop(text string, limit int) []string {
	var runs []string
	for len(text) > limit {
		end := limit
		for !utf8.RuneStart(text[end]) {
			end--
		}
		runs, text = append(runs, text[:end]), text[end:]
	}
	return append(runs, text)
}
