package safetext

import (
	"regexp"
	"strings"
)

// maxTitle leaves room for breaks and a suffix within the 255 characters that forges allow.
const maxTitle = 120

// Title is a pull request's title, or a commit's subject, that is safe to set. The zero value is empty.
type Title struct{ text string }

// titlePrefix matches what marks a draft, asks git to squash, or starts a command.
var titlePrefix = regexp.MustCompile(`(?i)^(?:[\s/\\:#-]|[\[(] *(?:draft|wip) *[\])]|draft *(?::|- |$)|wip\b|(?:fixup|squash|amend)!)+`)

// NewTitle is untrusted text as one bounded line. It holds no hidden character, mention,
// link, reference to an issue or order to skip CI, and does not mark a draft.
func NewTitle(untrusted string) Title {
	return Title{strings.TrimSpace(titlePrefix.ReplaceAllString(plainLine(untrusted, maxTitle), ""))}
}

// With adds Assay's own words. An empty title stays empty.
func (t Title) With(suffix constant) Title {
	if t.text == "" {
		return t
	}
	return Title{t.text + TerminalLine(string(suffix))}
}

// String returns the title.
func (t Title) String() string { return t.text }
