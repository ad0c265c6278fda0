package secret

import (
	"strings"
	"unicode/utf8"

	"assay/internal/diff"
)

// Leak is the first place in a file or message where a change introduces a
// credential. It never holds the value.
type Leak struct {
	// Kind is a gitleaks rule's id, such as "github-pat", or "host-credential"
	// for a value that only the Masker knew.
	Kind       string
	Confidence Confidence
	// Path is empty for a leak in a message, which Where then names.
	Path  string
	Where string
	// The position is that of the placeholders in the masked text, counted as a
	// finding's is. Only a private key spans lines.
	Line, EndLine     int
	Column, EndColumn int
}

// ledger masks the new lines of one file or message, and lists its leaks.
type ledger struct {
	*search
	place Leak
	// settled holds the values that are in the base or have been listed.
	settled map[string]bool
	// lastKey is the private key that the last leak is part of, or 0.
	lastKey int
	// certificate is set for a file of certificates alone. One repeats its key's
	// public half, which is no secret.
	certificate bool
	leaks       []Leak
}

func (s *search) maskFile(file *diff.File) []Leak {
	if s.masker.size() == 0 {
		return nil
	}
	l := ledger{search: s, place: Leak{Path: file.Path}, settled: map[string]bool{}}
	l.certificate = strings.Contains(file.New, "BEGIN CERTIFICATE") && !strings.Contains(file.New, "PRIVATE KEY")
	inBase := s.masker.find(file.Old)
	for _, found := range inBase {
		l.settled[found.value] = true
	}
	for i, whole := range wholeHeadings(file) {
		hunk := &file.Hunks[i]
		hunk.Heading = replace(hunk.Heading, clip(s.masker.find(whole), len(hunk.Heading)))
		for j := range hunk.Lines {
			if line := &hunk.Lines[j]; line.Op == diff.Add {
				line.Text = l.mask(line.Text, line.New)
			} else {
				line.Text = s.masker.Mask(line.Text)
			}
		}
	}
	file.Old, file.New = replace(file.Old, inBase), s.masker.Mask(file.New)
	return l.leaks
}

func (s *search) maskMessage(message Message) []Leak {
	l := ledger{search: s, place: Leak{Where: message.Where}, settled: map[string]bool{}}
	lines := strings.Split(*message.Text, "\n")
	for i, line := range lines {
		lines[i] = l.mask(line, i+1)
	}
	*message.Text = strings.Join(lines, "\n")
	return l.leaks
}

// mask masks a new line. Every value hidden counts, wherever it was first found,
// or a decoy in a waived file could hide a name in this one from the model.
func (l *ledger) mask(text string, number int) string {
	spans := l.masker.find(text)
	column, done := 1-len(Placeholder), 0
	for i, found := range spans {
		if i == 0 || found.start > done {
			column += len(Placeholder) + utf8.RuneCountInString(text[done:found.start])
		}
		done = max(done, found.end)
		if !l.settled[found.value] {
			l.settled[found.value] = true
			l.list(found.value, number, column)
		}
	}
	return replace(text, spans)
}

func (l *ledger) list(value string, line, column int) {
	c, ok := l.found[value]
	if !ok {
		c.kind = hostKind
	}
	if c.key != 0 && l.certificate {
		c.confidence = Possible
	}
	leak := l.place
	leak.Kind, leak.Confidence = c.kind, c.confidence
	leak.Line, leak.Column = line, column
	leak.EndLine, leak.EndColumn = line, column+len(Placeholder)

	if len(l.leaks) > 0 {
		last := &l.leaks[len(l.leaks)-1]
		if c.key != 0 && c.key == l.lastKey {
			last.EndLine, last.EndColumn = leak.EndLine, leak.EndColumn
			return
		}
		// Two rules may each match part of one token. The surer one is kept.
		if last.Line == line && last.Column == column {
			if leak.Confidence > last.Confidence {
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
