package patch

import (
	"slices"
	"strings"

	"assay/internal/diff"
	"assay/internal/report"
	"assay/internal/safetext"
)

// Split turns up to most of a fix's edits into findings whose Replacement is for whole
// lines of one hunk. The rest can only be committed.
func (c Checked) Split(change *diff.Change, most int) (suggestions []report.Finding, rest []report.Edit) {
	for i, edit := range c.Edits {
		f, exact := c.spans[i].wholeLines()
		if f.Path = edit.Path; c.Kind == Fix && exact && len(suggestions) < most && inOneHunk(change, f) {
			suggestions = append(suggestions, f)
		} else {
			rest = append(rest, edit)
		}
	}
	return suggestions, rest
}

// widened is the span of the lines that an edit touches, with their last ending.
func (s span) widened() span {
	start, end := strings.LastIndexByte(s.text[:s.start], '\n')+1, s.end
	with := s.text[start:s.start] + s.with
	// An edit that ends inside a line, or takes an ending away, also touches what follows.
	if end == 0 || s.text[end-1] != '\n' || with != "" && !strings.HasSuffix(with, "\n") {
		for line := range strings.Lines(s.text[end:]) {
			end, with = end+len(line), with+line
			break
		}
	}
	return span{s.source, start, end, with}
}

// wholeLines reports whether a forge, given the finding as a suggestion, would make just this edit.
func (s span) wholeLines() (f report.Finding, exact bool) {
	lines := s.widened()
	old, replacement := s.text[lines.start:lines.end], strings.TrimSuffix(lines.with, "\n")
	first := 1 + strings.Count(s.text[:lines.start], "\n")
	f = report.Finding{Source: report.FromModel, Side: report.Head, Line: first, EndLine: first + strings.Count(old, "\n") - 1, Replacement: &replacement}

	shared := slices.ContainsFunc(s.spans, func(other span) bool {
		wide := other.widened()
		return other != s && wide.start < lines.end && lines.start < wide.end
	})
	// What a forge does to CRLF, a byte-order mark or a last line with no ending is its own affair.
	return f, !shared && s.raw == s.text && strings.HasSuffix(old, "\n") && lines.with != "\n" &&
		(lines.with == "" || strings.HasSuffix(lines.with, "\n")) && safetext.Verbatim(replacement)
}

func inOneHunk(change *diff.Change, f report.Finding) bool {
	if change == nil {
		return false
	}
	at := slices.IndexFunc(change.Files, func(file *diff.File) bool { return file.Path == f.Path })
	return at >= 0 && change.Files[at].InOneHunk(f.Line, f.EndLine)
}
