// Package safetext keeps the promise that text stays text: what a model or a
// change wrote can be shown in a terminal, a CI log or a comment without acting there.
package safetext

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"assay/internal/lazy"
)

// logCommand matches what CI runners obey anywhere in a line, such as GitHub's
// "##[" and Azure's "##vso[".
var logCommand = lazy.Regexp(`(##[A-Za-z]*)\[`)

var lineBreaks = strings.NewReplacer("\n", `\n`, "\t", `\t`)

// Terminal makes text safe for a terminal or a CI log, keeping its lines and
// tabs. A hidden character becomes <U+202E>, a stray byte becomes <0xFF>, and a
// backslash breaks up a workflow command. Applying it twice changes nothing more.
func Terminal(text string) string {
	var out strings.Builder
	for line := range strings.Lines(breakLogCommands(Reveal(text))) {
		if rest := strings.TrimLeftFunc(line, unicode.IsSpace); strings.HasPrefix(rest, "::") {
			line = line[:len(line)-len(rest)] + `\` + rest
		}
		out.WriteString(line)
	}
	return out.String()
}

// TerminalLine is Terminal for text that must stay on one line, such as a path.
func TerminalLine(text string) string {
	return Terminal(lineBreaks.Replace(text))
}

// JSON makes encoded JSON safe for a terminal or a CI log. It adds only \u
// escapes inside strings, so no value changes.
func JSON(encoded string) string {
	var out strings.Builder
	for _, r := range encoded {
		if !hidden(r) {
			out.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	return strings.ReplaceAll(logCommand().ReplaceAllString(out.String(), `$1\u005b`), "<!--", `\u003c!--`)
}

func breakLogCommands(text string) string {
	if !strings.Contains(text, "##") {
		return text
	}
	return logCommand().ReplaceAllString(text, `$1\[`)
}

// Reveal spells out every hidden character and stray byte, and turns CRLF into LF.
func Reveal(text string) string {
	const emojiStyle = 0xFE0F

	if !strings.ContainsFunc(text, func(r rune) bool { return r == utf8.RuneError || hidden(r) }) {
		return text
	}
	text = strings.ReplaceAll(text, "\r\n", "\n")
	var out strings.Builder
	out.Grow(len(text))
	var previous rune
	for i, r := range text {
		switch {
		case r == utf8.RuneError && !strings.HasPrefix(text[i:], string(utf8.RuneError)):
			fmt.Fprintf(&out, "<0x%02X>", text[i])
			r = 0
		case r == emojiStyle && unicode.Is(unicode.So, previous), !hidden(r):
			out.WriteRune(r)
		default:
			fmt.Fprintf(&out, "<U+%04X>", r)
		}
		previous = r
	}
	return out.String()
}

// hidden reports whether r is anything but a newline, a tab or a character that
// takes its own place on the screen.
func hidden(r rune) bool {
	if r < utf8.RuneSelf {
		return r != '\n' && r != '\t' && (r < ' ' || r > '~')
	}
	return !unicode.IsGraphic(r) || unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

// Clip cuts text to at most limit bytes, and says that it did.
func Clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	end := limit
	for end > limit-utf8.UTFMax && !utf8.RuneStart(text[end]) {
		end--
	}
	return fmt.Sprintf("%s … (%d bytes cut)", text[:end], len(text)-end)
}
