package safetext

import (
	"regexp"
	"strings"
)

// maxTitle, with half as much again for breaks, leaves room for a suffix in the 255
// characters that forges allow.
const maxTitle = 120

// Title is a pull request's title, or a commit's subject, that is safe to set. The zero value is empty.
type Title struct{ text string }

const draftMark = `[\[(] *(?:draft|wip) *[\])]|draft *(?::|- |$)|wip\b:?`

var (
	draftPrefix = regexp.MustCompile(`(?i)^(?:` + draftMark + `)`)
	// titlePrefix matches what marks a draft, asks git to squash, or starts a command.
	titlePrefix = regexp.MustCompile(`(?i)^(?:[\s/\\:#-]|` + draftMark + `|(?:fixup|squash|amend)!)+`)
)

// NewTitle is untrusted text as one bounded line. It holds no hidden character, mention,
// link, reference to an issue or order to skip CI, and does not mark a draft.
func NewTitle(untrusted string) Title {
	return Title{clipLine(titlePrefix.ReplaceAllString(plainLine(untrusted, maxTitle), ""), maxTitle*3/2)}
}

// With adds Assay's own words. An empty title stays empty.
func (t Title) With(suffix constant) Title {
	if t.text == "" {
		return t
	}
	return Title{t.text + TerminalLine(string(suffix))}
}

// Replacing keeps the mark of a draft that the current title has, since on some forges a
// title without it would declare the work ready.
func (t Title) Replacing(current string) Title {
	mark := draftPrefix.FindString(current)
	if t.text == "" || mark == "" {
		return t
	}
	return Title{strings.Join(strings.Fields(mark), " ") + " " + t.text}
}

// String returns the title.
func (t Title) String() string { return t.text }
