package secret

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"assay/internal/diff"
)

// Leak is the first place in a file or message where a change introduces a
// credential, or where masking hides part of the change. It never holds the value.
type Leak struct {
	// Kind is a gitleaks rule's id, such as "github-pat", or "host-credential"
	// for a value that only the Masker knew.
	Kind       string
	Confidence Confidence
	// Old is set when the file had the value before: nothing is given away, but
	// changed text is hidden.
	Old bool
	// Path is masked. It is empty for a leak in a message, which Where then names.
	Path  string
	Where string
	// The position is that of the placeholders in the masked text, counted as a
	// finding's is. Only a private key spans lines. It is all 0 for a value in the
	// path or on a removed line.
	Line, EndLine     int
	Column, EndColumn int
}

// ledger masks the new lines of one file or message, and lists its leaks.
type ledger struct {
	*search
	place Leak
	// old holds the values that the file had before, and listed those that are leaks.
	old, listed map[string]bool
	// removed counts the uses of each value that the change takes out.
	removed map[string]int
	// lastKey is the private key that the last leak is part of, or 0.
	lastKey int
	// certificate is set for a file of certificates alone. One repeats its key's
	// public half, which is no secret.
	certificate bool
	leaks       []Leak
}

// maskNames returns the paths that masking changes, with what each becomes. A
// number keeps apart those that would be the same.
func (s *search) maskNames(files []*diff.File) map[string]string {
	names, taken, clashes := map[string]string{}, map[string]bool{}, 1
	for _, file := range files {
		taken[file.Path], taken[file.OldPath] = true, true
	}
	for _, file := range files {
		for _, name := range []string{file.Path, file.OldPath} {
			masked := s.mask(name)
			if masked == name || names[name] != "" {
				continue
			}
			for names[name] = masked; taken[names[name]]; {
				clashes++
				names[name] = strings.Replace(masked, Placeholder, fmt.Sprint(Placeholder, "_", clashes), 1)
			}
			taken[names[name]] = true
		}
	}
	return names
}

func (s *search) newLedger(place Leak) *ledger {
	return &ledger{search: s, place: place, old: map[string]bool{}, listed: map[string]bool{}, removed: map[string]int{}}
}

// maskFile gives file new hunks, and leaves those that it had as they were.
func (s *search) maskFile(file *diff.File, names map[string]string) []Leak {
	if s.masker.size() == 0 && len(s.pinned) == 0 {
		return nil
	}
	inOld, inNew := s.find(file.Old), s.find(file.New)
	inOldPath, inPath := s.find(file.OldPath), s.find(file.Path)
	file.OldPath, file.Path = cmp.Or(names[file.OldPath], file.OldPath), cmp.Or(names[file.Path], file.Path)

	l := s.newLedger(Leak{Path: file.Path})
	l.certificate = strings.Contains(file.New, "BEGIN CERTIFICATE") && !strings.Contains(file.New, "PRIVATE KEY")
	for _, found := range slices.Concat(inOld, inOldPath) {
		l.old[found.value] = true
	}
	gone := l.maskBaseLines(file)
	for _, found := range slices.Concat(gone, inOldPath) {
		l.removed[found.value]++
	}
	for _, found := range inPath {
		l.add(found.value, 0, 0)
	}
	for _, hunk := range file.Hunks {
		for i, line := range hunk.Lines {
			if line.Op == diff.Add {
				hunk.Lines[i].Text = l.maskNew(line.Text, line.New)
			}
		}
	}
	for _, found := range slices.Concat(gone, inOldPath) {
		if s.isAuthors(found.value) {
			l.list(found.value, 0, 0)
		}
	}
	file.Old, file.New = replace(file.Old, inOld), replace(file.New, inNew)
	return l.leaks
}

// maskBaseLines copies a file's hunks, masks all but the added lines, and returns
// what it found on the removed ones.
func (s *search) maskBaseLines(file *diff.File) (gone []span) {
	file.Hunks = slices.Clone(file.Hunks)
	for i, whole := range wholeHeadings(file) {
		hunk := &file.Hunks[i]
		hunk.Heading, hunk.Lines = replace(hunk.Heading, clip(s.find(whole), len(hunk.Heading))), slices.Clone(hunk.Lines)
		for j, line := range hunk.Lines {
			if line.Op == diff.Add {
				continue
			}
			spans := s.find(line.Text)
			if hunk.Lines[j].Text = replace(line.Text, spans); line.Op == diff.Remove {
				gone = append(gone, spans...)
			}
		}
	}
	return gone
}

// isAuthors reports whether only the author's own text makes value a credential,
// as a decoy would.
func (s *search) isAuthors(value string) bool {
	_, found := s.found[value]
	return found && !s.ofBase[value]
}

func (s *search) maskMessage(message Message) []Leak {
	l := s.newLedger(Leak{Where: message.Where})
	lines := strings.Split(*message.Text, "\n")
	for i, line := range lines {
		lines[i] = l.maskNew(line, i+1)
	}
	*message.Text = strings.Join(lines, "\n")
	return l.leaks
}

// maskNew masks a new line. Every value hidden counts, wherever it was first found,
// or a decoy in a waived file could hide a name in this one from the model.
func (l *ledger) maskNew(text string, number int) string {
	spans := l.find(text)
	column, done := 1-len(Placeholder), 0
	for i, found := range spans {
		if i == 0 || found.start > done {
			column += len(Placeholder) + utf8.RuneCountInString(text[done:found.start])
		}
		done = max(done, found.end)
		l.add(found.value, number, column)
	}
	return replace(text, spans)
}

// add lists a use of a value, unless it is one of the base's credentials that an
// edit leaves standing.
func (l *ledger) add(value string, line, column int) {
	if l.removed[value]--; l.removed[value] < 0 || l.isAuthors(value) {
		l.list(value, line, column)
	}
}

func (l *ledger) list(value string, line, column int) {
	if l.listed[value] {
		return
	}
	l.listed[value] = true
	c, ok := l.found[value]
	if !ok {
		c.kind = hostKind
	}
	if c.key != 0 && l.certificate {
		c.confidence = Possible
	}
	leak := l.place
	leak.Kind, leak.Confidence, leak.Old = c.kind, c.confidence, l.old[value]
	if line > 0 {
		leak.Line, leak.Column = line, column
		leak.EndLine, leak.EndColumn = line, column+len(Placeholder)
	}

	if len(l.leaks) > 0 {
		last := &l.leaks[len(l.leaks)-1]
		if c.key != 0 && c.key == l.lastKey && (line > 0) == (last.Line > 0) {
			last.EndLine, last.EndColumn, last.Old = leak.EndLine, leak.EndColumn, last.Old && leak.Old
			return
		}
		// Two rules may each match part of one token. The surer one is kept.
		if last.Line == line && last.Column == column {
			if !leak.Old && (last.Old || leak.Confidence > last.Confidence) {
				*last, l.lastKey = leak, c.key
			}
			return
		}
	}
	l.leaks, l.lastKey = append(l.leaks, leak), c.key
}

// clip cuts spans down to the first size bytes of their text.
func clip(spans []span, size int) []span {
	var clipped []span
	for _, s := range spans {
		if s.start < size {
			clipped = append(clipped, span{s.start, min(s.end, size), s.value})
		}
	}
	return clipped
}
