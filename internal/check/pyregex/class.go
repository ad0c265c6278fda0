package pyregex

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// class parses what follows an opening bracket.
func (p *parser) class() piece {
	var text strings.Builder
	if p.take('^') {
		text.WriteByte('^')
	}
	for first := true; p.err == nil && (first || !p.take(']')); first = false {
		low, category := p.member()
		high := low
		if p.at+1 < len(p.pattern) && p.pattern[p.at+1] != ']' && p.take('-') {
			var other string
			if high, other = p.member(); category != "" || other != "" || high < low {
				return p.fail("a range in a class must run from a character to a later one")
			}
		}
		if category != "" {
			text.WriteString(category)
		} else {
			text.WriteString(span(low, high) + p.otherCases(low, high))
		}
	}
	return oneChar("[" + text.String() + "]")
}

// member parses one character of a class, or else a category such as \d.
func (p *parser) member() (c rune, category string) {
	switch c = p.next(); {
	case c == endOfPattern:
		p.fail("a class is not closed")
	case c == '\\' && strings.ContainsRune(categories, p.peek()):
		return 0, p.category(p.next())
	case c == '\\':
		c = p.escapedChar(p.next())
	}
	return c, ""
}

func (p *parser) literal(c rune) piece {
	if others := p.otherCases(c, c); others != "" {
		return oneChar("[" + span(c, c) + others + "]")
	}
	return oneChar(span(c, c))
}

// span spells a range of characters so that none of them can be read as syntax.
func span(low, high rune) string {
	if low == high {
		return fmt.Sprintf(`\x{%x}`, low)
	}
	return fmt.Sprintf(`\x{%x}-\x{%x}`, low, high)
}

// category spells \d, \s, \w or one of their opposites for the inside of a class.
func (p *parser) category(letter rune) string {
	i := strings.IndexRune(categories, letter)
	switch {
	case p.flags&asciiOnly != 0:
		return [...]string{
			`0-9`, `\x00-\x2f\x3a-\x{10ffff}`,
			`\x09-\x0d\x20`, `\x00-\x08\x0e-\x1f\x21-\x{10ffff}`,
			`0-9A-Z_a-z`, `\x00-\x2f\x3a-\x40\x5b-\x5e\x60\x7b-\x{10ffff}`,
		}[i]
	case letter == 'W':
		return nonWord()
	default:
		return [...]string{
			`\p{Nd}`, `\P{Nd}`,
			`\x09-\x0d\x1c-\x20\x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000`,
			`\x00-\x08\x0e-\x1b\x21-\x84\x86-\x9f\xa1-\u167f\u1681-\u1fff\u200b-\u2027\u202a-\u202e\u2030-\u205e\u2060-\u2fff\u3001-\x{10ffff}`,
			`\p{L}\p{N}_`,
		}[i]
	}
}

// nonWord lists every category but letters and numbers, less the underscore.
var nonWord = sync.OnceValue(func() string {
	parts := []string{`\p{M}\p{S}\p{Z}\p{C}\p{Pd}\p{Ps}\p{Pe}\p{Pi}\p{Pf}\p{Po}`}
	for _, r := range unicode.Pc.R16 {
		for c := rune(r.Lo); c <= rune(r.Hi); c += rune(r.Stride) {
			if c != '_' {
				parts = append(parts, span(c, c))
			}
		}
	}
	return strings.Join(parts, "")
})

// otherCases spells the characters outside a range that match it when case is ignored.
func (p *parser) otherCases(low, high rune) string {
	if p.flags&ignoreCase == 0 {
		return ""
	}
	outside := func(c rune) bool { return c < low || c > high }
	inside := func(c rune) bool { return !outside(c) }
	var text strings.Builder
	for _, same := range caseClasses() {
		if p.flags&asciiOnly != 0 {
			if same[0] > unicode.MaxASCII {
				continue
			}
			same = same[:2]
		}
		if !slices.ContainsFunc(same, inside) {
			continue
		}
		for _, c := range same {
			if outside(c) {
				text.WriteString(span(c, c))
			}
		}
	}
	return text.String()
}

// caseClasses lists the sets of characters that differ only in case, each in order.
var caseClasses = sync.OnceValue(func() [][]rune {
	// Python adds these to Unicode's simple folding.
	classes := [][]rune{{'I', 'i', 0x130, 0x131}, {0x390, 0x1fd3}, {0x3b0, 0x1fe3}, {0xfb05, 0xfb06}}
	for c := range rune(unicode.CaseRanges[len(unicode.CaseRanges)-1].Hi) {
		same := []rune{c}
		for other := unicode.SimpleFold(c); other != c; other = unicode.SimpleFold(other) {
			same = append(same, other)
		}
		if len(same) > 1 && slices.IsSorted(same) && c != 'I' {
			classes = append(classes, slices.Clone(same))
		}
	}
	return classes
})
