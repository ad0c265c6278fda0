package safetext

import (
	"strings"

	"assay/internal/lazy"
)

// Forges find mentions, references, emoji and maths in rendered text, after
// escapes and entities are gone, but never inside code. So a word stays prose
// only when it is known to be plain, and every other word becomes a code span.
var (
	// Scripts written without spaces end a word, or one name would turn a whole
	// sentence into code.
	word = lazy.Regexp(`[^\pZ\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\x{3000}-\x{303F}\x{FF01}-\x{FF1F}]+`)

	plainWord = lazy.Regexp(`^(?:[-A-Za-z0-9'",;?()=+*>./[:^ascii:]]*|[0-9.]+%)$`)

	// Plain characters can still spell a slash command, a host name, a tracker's
	// key or a commit id.
	activeWord = lazy.Regexp(`^/.|\.\pL\pL|(?i:gh-[0-9])|[A-Z][A-Z0-9]+-[0-9]|[0-9a-fA-F]{7}`)
)

// quoteWords splits prose so that each word that is not plain is code, leaving
// the sentence's punctuation around it.
func quoteWords(s span) []span {
	if s.code {
		return []span{s}
	}
	var spans []span
	add := func(text string, code bool) {
		if text != "" {
			spans = append(spans, span{text: text, code: code, strong: s.strong})
		}
	}
	done := 0
	for _, at := range word().FindAllStringIndex(s.text, -1) {
		unopened := strings.TrimLeft(s.text[at[0]:at[1]], `("'`)
		core := trimClosing(unopened)
		if plainWord().MatchString(core) && !activeWord().MatchString(core) && !strings.Contains(strings.ToLower(unopened), "www.") {
			continue
		}
		start := at[1] - len(unopened)
		add(s.text[done:start], false)
		add(core, true)
		done = start + len(core)
	}
	add(s.text[done:], false)
	return spans
}

// trimClosing drops the punctuation after a word, but not a call's own brackets.
func trimClosing(text string) string {
	end := len(strings.TrimRight(text, `.,;:!?)"'`))
	open := strings.Count(text[:end], "(") - strings.Count(text[:end], ")")
	for ; open > 0 && end < len(text) && text[end] == ')'; open-- {
		end++
	}
	return text[:end]
}
