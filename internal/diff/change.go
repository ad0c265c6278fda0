// Package diff describes a change as plain data: its files, their hunks and the
// words that came with it. Everything in it was written by the change's author
// and is untrusted.
package diff

import (
	"slices"
	"strings"
)

// Change is everything that one review reads.
type Change struct {
	Files   []*File
	Commits []Commit
	// Title and Description are empty until there is a pull request.
	Title       string
	Description string
}

// Clone returns a copy that can be masked while the change stays as it is.
func (c *Change) Clone() *Change {
	clone := *c
	clone.Commits, clone.Files = slices.Clone(c.Commits), make([]*File, len(c.Files))
	for i, file := range c.Files {
		clone.Files[i] = new(*file)
	}
	return &clone
}

// Commit is one commit between the base and the head.
type Commit struct {
	ID      string
	Message string
}

// Kind says what happened to a path.
type Kind string

// The things that can happen to a path.
const (
	Added    Kind = "added"
	Modified Kind = "modified"
	Deleted  Kind = "deleted"
	Renamed  Kind = "renamed"
)

// Mode is a tree entry's git mode.
type Mode string

// The modes that git stores. Absent is the missing side of an addition or deletion.
const (
	Absent     Mode = "000000"
	Regular    Mode = "100644"
	Executable Mode = "100755"
	Symlink    Mode = "120000"
	Submodule  Mode = "160000"
)

// Content says how much of a file could be read.
type Content int

const (
	// Unreadable files have no text or hunks; File.Problem says why.
	Unreadable Content = iota
	// Text files have Old, New and Hunks. A symlink's text is its target, and a
	// submodule's is the commit that it points to.
	Text
	// Binary files have no text or hunks.
	Binary
	// Ignored files were left unopened, because the base's settings say so.
	Ignored
)

// File is one changed path.
type File struct {
	// Path is the name at the head, or at the base for a deletion. OldPath is the
	// name at the base, and empty for an addition. Both may hold any byte but NUL.
	Path    string
	OldPath string
	Kind    Kind
	OldMode Mode
	Mode    Mode

	Content Content
	// Problem says why the file is Unreadable, and what to do about it.
	Problem string
	// Old and New are the whole file on each side, passed through [Clean].
	Old   string
	New   string
	Hunks []Hunk
	// HadNUL records that Clean removed NUL bytes from the new side.
	HadNUL bool
	// Private says why an uncommitted file must stay on this machine, and is empty
	// for any other file.
	Private string
}

// InOneHunk reports whether one hunk shows both of two lines of the head.
func (f *File) InOneHunk(line, endLine int) bool {
	return slices.ContainsFunc(f.Hunks, func(hunk Hunk) bool {
		shows := func(number int) bool {
			return slices.ContainsFunc(hunk.Lines, func(l Line) bool { return l.New == number })
		}
		return shows(line) && shows(endLine)
	})
}

// Hunk is a run of changed lines with three lines of context, as a forge shows it.
type Hunk struct {
	// Heading is git's guess at the enclosing function.
	Heading string
	Lines   []Line
}

// Op says which sides of the change hold a line. Its value is the diff's sign.
type Op byte

// The kinds of line in a hunk.
const (
	Keep   Op = ' '
	Add    Op = '+'
	Remove Op = '-'
)

// Line is one line of a hunk, passed through [Clean] and without its line ending.
type Line struct {
	Op Op
	// Old and New count from 1, and are 0 on the side that lacks the line.
	Old  int
	New  int
	Text string
}

// Clean turns a file's bytes into valid UTF-8 with the same line numbers. NUL
// bytes go, because shells skip them and so they could split a word from the
// rules that look for it; that also makes UTF-16 source readable.
func Clean(raw string) string {
	text := strings.ReplaceAll(scrub(raw), "\r\n", "\n")
	// Git counts a last line of nothing but NUL bytes, so it stays as an empty one.
	if strings.HasSuffix(raw, "\x00") && (text == "" || strings.HasSuffix(text, "\n")) {
		text += "\n"
	}
	return text
}

func scrub(raw string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(raw, "\x00", ""), "\uFFFD")
}
