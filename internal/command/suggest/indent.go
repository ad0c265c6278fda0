package suggest

import (
	"slices"
	"strings"
)

const blanks = " \t"

// reindent gives a replacement the file's indentation, which models often leave out. It
// reports false unless the quote is the whole of the present lines, less at most a margin.
func reindent(present, quote, replacement string) (edited string, whole bool) {
	have, quoted, with := strings.Split(present, "\n"), linesOf(quote), linesOf(replacement)
	quoted, with = trimSharedBlanks(quoted, with)
	if len(quoted) != len(have) {
		return "", false
	}
	margin, fits := strings.CutSuffix(indentOf(have[0]), indentOf(quoted[0]))
	// Either every line lost the margin, or only the first did.
	allLost := sameLines(have, shifted(quoted, margin))
	firstLost := sameLines(have, slices.Concat(shifted(quoted[:1], margin), quoted[1:]))
	switch {
	case !fits || !allLost && !firstLost:
		return "", false
	case isBlank(strings.Join(with, "")):
		return "", true
	case margin == "" && indentOf(with[0]) == "" && !isBlank(with[0]) && !sameLines(with[:1], []string{strings.TrimLeft(have[0], blanks)}):
		// Only the replacement lost it. The same line at the margin is a deliberate move.
		margin = indentOf(have[0])
	case strings.HasPrefix(with[0], indentOf(have[0])):
		margin = ""
	}
	if !firstLost && margin != "" || startsAtMargin(with, margin) {
		return strings.Join(shifted(with, margin), "\n"), true
	}
	return strings.Join(slices.Concat(shifted(with[:1], margin), with[1:]), "\n"), true
}

// startsAtMargin reports whether later lines are indented from the first, and not from the file's edge.
func startsAtMargin(lines []string, margin string) bool {
	later := slices.DeleteFunc(slices.Clone(lines[1:]), isBlank)
	if len(later) > 0 && strings.HasSuffix(lines[0], ":") && len(indentOf(later[0])) <= len(margin) {
		return true
	}
	return slices.ContainsFunc(later, func(line string) bool { return indentOf(line) == "" })
}

// trimSharedBlanks drops the blank lines round a quote, which are no part of the place
// found for it, and as many from the replacement.
func trimSharedBlanks(quoted, with []string) (_, _ []string) {
	for len(quoted) > 1 && isBlank(quoted[0]) {
		if quoted = quoted[1:]; len(with) > 1 && isBlank(with[0]) {
			with = with[1:]
		}
	}
	for len(quoted) > 1 && isBlank(quoted[len(quoted)-1]) {
		if quoted = quoted[:len(quoted)-1]; len(with) > 1 && isBlank(with[len(with)-1]) {
			with = with[:len(with)-1]
		}
	}
	return quoted, with
}

func linesOf(text string) []string {
	return strings.Split(strings.TrimSuffix(strings.ReplaceAll(text, "\r\n", "\n"), "\n"), "\n")
}

func isBlank(line string) bool { return strings.TrimLeft(line, blanks) == "" }

func indentOf(line string) string { return line[:len(line)-len(strings.TrimLeft(line, blanks))] }

func sameLines(a, b []string) bool {
	return slices.EqualFunc(a, b, func(x, y string) bool { return strings.TrimRight(x, blanks) == strings.TrimRight(y, blanks) })
}

func shifted(lines []string, margin string) []string {
	out := slices.Clone(lines)
	for i, line := range out {
		if !isBlank(line) {
			out[i] = margin + line
		}
	}
	return out
}
