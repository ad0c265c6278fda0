package safetext

import (
	"strings"

	"assay/internal/lazy"
)

// maxTitle, with half as much again for breaks, leaves room for a suffix in the 255
// characters that forges allow.
const maxTitle = 120

// Title is a pull request's title, or a commit's subject, that is safe to set. The zero value is empty.
type Title struct{ text string }

const draftMark = `[\[(] *(?:draft|wip) *[\])]|draft *(?::|- |$)|wip\b:?`

var (
	draftPrefix = lazy.Regexp(`(?i)^(?:` + draftMark + `)`)
	// titlePrefix matches what marks a draft, asks git to squash, or starts a command.
	titlePrefix = lazy.Regexp(`(?i)^(?:[\s/\\:#-]|` + draftMark + `|(?:fixup|squash|amend)!)+`)

	// Gitea draws an emoji's name in a title, perhaps as an image, and links a commit's id.
	emojiNames = lazy.Regexp(`(?::[\w+-]+)+:`)
	commitID   = lazy.Regexp(`(^|[\s(\[])([0-9a-f]{7,})\b`)
)

// NewTitle is untrusted text as one bounded line. It holds no hidden character, mention,
// link, image, reference to an issue or order to skip CI, and does not mark a draft.
func NewTitle(untrusted string) Title {
	line := titlePrefix().ReplaceAllString(plainLine(untrusted, maxTitle), "")
	line = emojiNames().ReplaceAllStringFunc(line, func(names string) string {
		return strings.Replace(names, ":", ": ", strings.Count(names, ":")-1)
	})
	return Title{clipLine(commitID().ReplaceAllString(line, "$1`$2`"), maxTitle*3/2)}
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
	mark := draftPrefix().FindString(current)
	if t.text == "" || mark == "" {
		return t
	}
	return Title{strings.Join(strings.Fields(mark), " ") + " " + t.text}
}

// String returns the title.
func (t Title) String() string { return t.text }
