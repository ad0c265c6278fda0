package rule

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"assay/internal/diff"
	"assay/internal/lazy"
	"assay/internal/report"
)

const (
	bidiControls = "\u202A\u202B\u202C\u202D\u202E\u2066\u2067\u2068\u2069"
	bidiClosers  = "\u202C\u2069"
	// rightToLeftOverride reverses even Latin letters.
	rightToLeftOverride = "\u202E"
	rightToLeftOpeners  = "\u202B\u2067" + rightToLeftOverride
	// delimiters are what a reordering must cross to disguise code as a string or comment.
	delimiters = "\"'`/#*;"
)

var (
	// invisibleRun matches, in order: a flag, tag characters, variation selectors
	// that have nothing to vary, and more zero-width characters than any script needs.
	invisibleRun = lazy.Regexp(`(\x{1F3F4}[\x{E0030}-\x{E0039}\x{E0061}-\x{E007A}]{3,6}\x{E007F})|` +
		`([\x{E0000}-\x{E007F}]+|[\x{FE00}-\x{FE0F}\x{E0100}-\x{E01EF}]{8,})|[\x{200B}-\x{200D}\x{2060}-\x{2064}\x{FEFF}]{8,}`)
	// realFlags are the only tag sequences that Unicode recommends for use.
	realFlags = map[string]bool{flag("gbeng"): true, flag("gbsct"): true, flag("gbwls"): true}
)

func flag(region string) string {
	return "\U0001F3F4" + strings.Map(func(r rune) rune { return r + 0xE0000 }, region) + "\U000E007F"
}

// medium says what kind of text a line is in.
type medium int

const (
	inCode medium = iota
	inProse
	inTranslation
	inPath
)

func (s *subject) medium() medium {
	switch {
	case translationPath().MatchString(s.path()):
		return inTranslation
	case s.file == nil || prosePath().MatchString(s.path()):
		return inProse
	default:
		return inCode
	}
}

func hiddenText(s *subject, emit func(report.Finding)) {
	for _, f := range hiddenIn(s.newPath(), inPath) {
		f.Title += " in the file's name"
		f.Column, f.EndColumn = 0, 0
		emit(f)
	}
	in, known := inCode, false
	for line := range s.lines(diff.Add) {
		if !mayHide(line.Text) || s.moved(line) {
			continue
		}
		if !known {
			in, known = s.medium(), true
		}
		for _, f := range hiddenIn(line.Text, in) {
			f.Line = line.New
			emit(f)
		}
	}
}

func mayHide(text string) bool {
	return strings.ContainsFunc(text, func(r rune) bool {
		return r >= 0x200B && (r <= 0x2069 || r >= 0xFE00 && r <= 0xFEFF || r >= 0xE0000)
	})
}

// hiddenIn returns at most one finding of each kind for a line.
func hiddenIn(text string, in medium) []report.Finding {
	var found []report.Finding
	if first := strings.IndexAny(text, bidiControls); first >= 0 {
		if severity := bidiSeverity(text, in); severity != "" {
			f := report.Finding{
				Severity: severity,
				Title:    "Bidirectional control characters",
				Body:     "These invisible characters change the order in which text is shown, so a person can read one thing while a compiler or shell reads another.",
				Fix:      "Delete them. Where a string needs one, write it as an escape.",
			}
			f.Column, f.EndColumn = columns(text, first, strings.LastIndexAny(text, bidiControls)+len(rightToLeftOverride))
			found = append(found, f)
		}
	}
	if severity, start, end := worstInvisibleRun(text); severity != "" {
		f := report.Finding{
			Severity: severity,
			Title:    "Invisible characters",
			Body:     "These characters show as nothing, yet can spell out instructions for a model or a payload for a program.",
			Fix:      "Delete them. Where a string needs them, write them as escapes.",
		}
		f.Column, f.EndColumn = columns(text, start, end)
		found = append(found, f)
	}
	return found
}

func worstInvisibleRun(text string) (severity report.Severity, start, end int) {
	for at := 0; ; {
		match := invisibleRun().FindStringSubmatchIndex(text[at:])
		switch {
		case match == nil:
			return severity, start, end
		case match[4] >= 0:
			return report.Blocker, at + match[0], at + match[1]
		case severity == "" && !realFlags[text[at+match[0]:at+match[1]]]:
			severity, start, end = report.Concern, at+match[0], at+match[1]
		}
		at += match[1]
	}
}

// bidiSeverity is empty for the controls that right-to-left writing needs.
func bidiSeverity(text string, in medium) report.Severity {
	rightToLeft := strings.ContainsFunc(text, func(r rune) bool {
		return unicode.In(r, unicode.Arabic, unicode.Hebrew, unicode.Syriac, unicode.Thaana, unicode.Nko, unicode.Adlam)
	})
	overrides := strings.Contains(text, rightToLeftOverride)
	reversesLatin := !rightToLeft && strings.ContainsAny(text, rightToLeftOpeners)
	switch {
	case in == inPath:
		return report.Blocker
	case in == inCode && (overrides || reversesLatin || !isContained(text)):
		return report.Blocker
	case in == inProse && overrides && !rightToLeft:
		return report.Blocker
	case in != inCode && !overrides && (rightToLeft || in == inTranslation && isContained(text)):
		return ""
	default:
		return report.Concern
	}
}

// isContained reports whether each control is closed before any delimiter.
func isContained(text string) bool {
	// An embedding's closer does not close an isolate, so the two are counted apart.
	var embeddings, isolates int
	for _, r := range text {
		depth := &embeddings
		if r >= '\u2066' {
			depth = &isolates
		}
		switch {
		case strings.ContainsRune(bidiClosers, r):
			*depth = max(*depth-1, 0)
		case strings.ContainsRune(bidiControls, r):
			*depth++
		case embeddings+isolates > 0 && strings.ContainsRune(delimiters, r):
			return false
		}
	}
	return embeddings+isolates == 0
}

// columns turns a range of bytes in a line into a finding's columns.
func columns(line string, start, end int) (column, endColumn int) {
	column = 1 + utf8.RuneCountInString(line[:start])
	return column, column + utf8.RuneCountInString(line[start:end])
}
