package safetext

import (
	"regexp"
	"strings"

	"assay/internal/lazy"
)

// A title and a description are copied into the message of a squashed commit, where
// backticks protect nothing. Hosts choose their own closing keywords, so a reference is
// broken whatever stands before it. Only a tracker's key is judged by its keyword,
// since UTF-8 has the same shape.
var (
	address      = lazy.Regexp(`\S*(?:://|\.\pL+[:/])\S+`)
	issueAddress = lazy.Regexp(`(?i)/(?:issues|pulls?|work_items|merge_requests)/\b`)

	messageBreaks = []struct {
		acts *regexp.Regexp
		with string
	}{
		{regexp.MustCompile(`([#!])([0-9])`), "$1 $2"},
		{regexp.MustCompile(`(?i)\b(g[hl])-([0-9])`), "$1 $2"},
		{regexp.MustCompile(`(?i)(\[(?:issue|work_item):)([0-9])`), "$1 $2"},
		{regexp.MustCompile(`\b((?i:clos|fix|resolv|implement|reopen)[A-Za-z]*\W+(?i:issues?\W+)?[A-Z][A-Z0-9_]+)-([0-9])`), "$1 $2"},
		{regexp.MustCompile(`(?i)\[( *(?:skip[-_ ][\w -]+|no[-_ ]+ci|[\w -]+[-_ ]skip) *)\]`), "($1)"},
		{regexp.MustCompile(`(?i)(no)_(ci\*)`), "$1 $2"},
		{regexp.MustCompile(`(?i)(skip|authored|off|reviewed)-((?:checks|by) *:)`), "$1 $2"},
	}
)

// forMessage breaks up what acts in a commit's message: a reference to an issue, an order
// to skip CI, and a trailer. Applied to Markdown, it changes no markup.
func forMessage(text string) string {
	text = address().ReplaceAllStringFunc(text, func(word string) string { return issueAddress().ReplaceAllString(word, "$0 ") })
	// One break can complete another pattern.
	for before := ""; before != text; {
		before = text
		for _, rule := range messageBreaks {
			text = rule.acts.ReplaceAllString(text, rule.with)
		}
	}
	return text
}

// unlinked are breaks for places that have no code spans.
var (
	unlinked = strings.NewReplacer("@", "＠", "://", ": //", "<!--", "<! --")
	webHost  = lazy.Regexp(`(?i)(www)\.`)
)

// plainLine is untrusted text as one line of at most limit characters, before breaks, that
// acts nowhere even though nothing quotes it.
func plainLine(untrusted string, limit int) string {
	visible := strings.Map(func(r rune) rune {
		if hidden(r) {
			return ' '
		}
		return r
	}, Clip(untrusted, maxInline))
	line := clipLine(strings.Join(strings.Fields(visible), " "), limit)
	return Terminal(webHost().ReplaceAllString(unlinked.Replace(forMessage(line)), "$1 ."))
}

func clipLine(line string, limit int) string {
	if runes := []rune(line); len(runes) > limit {
		return strings.TrimSpace(string(runes[:limit-1])) + "…"
	}
	return line
}
