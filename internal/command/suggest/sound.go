package suggest

import (
	"errors"
	"strings"
	"unicode/utf8"

	"assay/internal/diff"
	"assay/internal/report"
	"assay/internal/safetext"
	"assay/internal/secret"
)

// codeBytes bounds each side of an edit, which is always shown whole.
const codeBytes = 6000

var (
	errSecret    = errors.New("its lines hold a credential")
	errSame      = errors.New("the replacement changes nothing")
	errTooLong   = errors.New("the edit is too long to show")
	errInvisible = errors.New("its lines hold an invisible character, such as a byte-order mark, or are not UTF-8")
)

// sound refuses an edit that would not do to the file what it is shown to do.
func sound(s report.Suggestion, file *diff.File) error {
	both := s.Present + "\n" + s.Replacement
	switch {
	case !Editable(file) || s.Present == "" || between(diff.SplitLines(file.New), s.Line, s.EndLine) != s.Present:
		return errNotOnHead
	case s.Replacement == s.Present:
		return errSame
	case max(len(s.Present), len(s.Replacement)) > codeBytes:
		return errTooLong
	case strings.Contains(both, secret.Placeholder):
		return errSecret
	case file.HadNUL || safetext.Reveal(both) != both || strings.ContainsRune(both, utf8.RuneError):
		return errInvisible
	default:
		return nil
	}
}

// inOneHunk reports whether a forge shows all of a suggestion's lines together, under its path.
func inOneHunk(s report.Suggestion, file *diff.File) bool {
	return !strings.Contains(file.Path, secret.Placeholder) && file.InOneHunk(s.Line, s.EndLine)
}

// Edit is a suggestion line by line: what it leaves alone at each end, and what it changes between.
type Edit struct{ Before, Removed, Added, After []string }

// EditOf compares a suggestion's two sides.
func EditOf(s report.Suggestion) Edit {
	old := strings.Split(s.Present, "\n")
	var now []string
	if s.Replacement != "" {
		now = strings.Split(s.Replacement, "\n")
	}
	// The end is matched first, so that text put above a line is not taken to be inside it.
	shared := min(len(old), len(now))
	start, end := 0, 0
	for end < shared && old[len(old)-1-end] == now[len(now)-1-end] {
		end++
	}
	for start+end < shared && old[start] == now[start] {
		start++
	}
	return Edit{Before: old[:start], Removed: old[start : len(old)-end], Added: now[start : len(now)-end], After: old[len(old)-end:]}
}
