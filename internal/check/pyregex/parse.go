package pyregex

import (
	"fmt"
	"strconv"
	"strings"
)

const (
	endOfPattern = -1
	// unbounded stands for any count or width beyond the length of a text.
	unbounded = 1 << 30
	// maxRepeat is the first count that Python refuses.
	maxRepeat = 1<<32 - 1
	anyChar   = `(?s:.)`
)

// A piece is some of a pattern, translated.
type piece struct {
	text string
	// shortest and longest bound the characters that it matches.
	shortest, longest int64
	kind              kind
	captures          nesting
}

type kind int

const (
	atom kind = iota
	anchor
	repeated
	// nothing is a comment, or flags for the whole pattern.
	nothing
)

// nesting says what encloses a piece's captures, from the inside out. An atomic group drops
// the stack that bounds a loop's captures but keeps them, so a further loop has no bound.
type nesting int

const (
	noCapture nesting = iota
	captured
	inLoop
	inLoopInAtomic
)

func oneChar(text string) piece { return piece{text: text, shortest: 1, longest: 1} }

type parser struct {
	pattern []rune
	at      int
	flags   flags
	// err is the first fault. From then on the pattern reads as ended.
	err error

	// groups holds each numbered group from 1, as nil while it is open.
	groups   []*piece
	names    map[string]int
	referred map[int]bool
	// behindFrom is the number of the first group of the enclosing lookbehind, if any.
	behindFrom int
	// begun is set by anything but comments and flags.
	begun bool
}

func translate(pattern string, multiline bool, referred map[int]bool) (string, error) {
	p := parser{pattern: []rune(pattern), groups: []*piece{nil}, names: map[string]int{}, referred: referred}
	if multiline {
		p.flags = multiLine
	}
	whole := p.alternatives()
	if p.peek() != endOfPattern {
		p.fail("a ) closes no group")
	}
	for number := range referred {
		if number >= len(p.groups) {
			p.fail("a condition names a group that does not exist")
		}
	}
	return whole.text, p.err
}

func (p *parser) fail(format string, args ...any) piece {
	if p.err == nil {
		p.err = fmt.Errorf("%s (at character %d of the pattern)", fmt.Sprintf(format, args...), p.at)
	}
	return piece{}
}

func (p *parser) peek() rune {
	if p.err != nil || p.at == len(p.pattern) {
		return endOfPattern
	}
	return p.pattern[p.at]
}

func (p *parser) next() rune {
	c := p.peek()
	if c != endOfPattern {
		p.at++
	}
	return c
}

func (p *parser) take(c rune) bool { return p.peek() == c && p.next() == c }

// takeRun takes up to limit characters from a set.
func (p *parser) takeRun(set string, limit int) string {
	from := p.at
	for p.at-from < limit && strings.ContainsRune(set, p.peek()) {
		p.at++
	}
	return string(p.pattern[from:p.at])
}

// until takes the text before an unescaped closer, and the closer.
func (p *parser) until(closer rune) (text string, closed bool) {
	for from := p.at; ; {
		switch p.next() {
		case closer:
			return string(p.pattern[from : p.at-1]), true
		case endOfPattern:
			return "", false
		case '\\':
			if p.next() == endOfPattern {
				p.fail("the pattern ends in a backslash")
			}
		}
	}
}

func (p *parser) alternatives() piece {
	all := p.sequence()
	for p.take('|') {
		p.begun = true
		all = either(all, p.sequence())
	}
	return all
}

func either(a, b piece) piece {
	return piece{
		text:     a.text + "|" + b.text,
		shortest: min(a.shortest, b.shortest), longest: max(a.longest, b.longest),
		captures: max(a.captures, b.captures),
	}
}

func (p *parser) sequence() piece {
	var items []piece
	for c := p.peek(); c != endOfPattern && c != '|' && c != ')'; c = p.peek() {
		least, most, isRepeat := p.quantifier()
		switch last := len(items) - 1; {
		case !isRepeat:
			if item := p.item(); item.kind != nothing {
				items, p.begun = append(items, item), true
			}
		case last < 0 || items[last].kind == anchor:
			p.fail("there is nothing to repeat")
		default:
			items[last] = p.repeat(items[last], least, most)
		}
	}
	var whole piece
	var text strings.Builder
	for _, item := range items {
		text.WriteString(item.text)
		whole.shortest = min(whole.shortest+item.shortest, unbounded)
		whole.longest = min(whole.longest+item.longest, unbounded)
		whole.captures = max(whole.captures, item.captures)
	}
	whole.text = text.String()
	return whole
}

func (p *parser) item() piece {
	switch c := p.next(); {
	case p.flags&verbose != 0 && strings.ContainsRune(" \t\n\r\v\f", c):
		return piece{kind: nothing}
	case p.flags&verbose != 0 && c == '#':
		p.until('\n')
		return piece{kind: nothing}
	case c == '\\':
		return p.escape()
	case c == '[':
		return p.class()
	case c == '(':
		return p.group()
	case c == '.' && p.flags&dotAll != 0:
		return oneChar(anyChar)
	case c == '.':
		return oneChar(".")
	case (c == '^' || c == '$') && p.flags&multiLine != 0:
		return piece{text: "(?m:" + string(c) + ")", kind: anchor}
	case c == '^' || c == '$':
		return piece{text: string(c), kind: anchor}
	default:
		return p.literal(c)
	}
}

// quantifier takes *, +, ? or {m,n}. Any other { is an ordinary character.
func (p *parser) quantifier() (least, most int64, ok bool) {
	from := p.at
	switch p.next() {
	case '*':
		return 0, unbounded, true
	case '+':
		return 1, unbounded, true
	case '?':
		return 0, 1, true
	case '{':
		low := p.takeRun(decimalDigits, MaxLength)
		high := low
		if p.take(',') {
			high = p.takeRun(decimalDigits, MaxLength)
		}
		if p.at > from+1 && p.take('}') {
			if least, most = p.count(low, 0), p.count(high, maxRepeat); least > most {
				p.fail("a repeat's minimum is above its maximum")
			}
			return min(least, unbounded), min(most, unbounded), true
		}
	}
	p.at = from
	return 0, 0, false
}

func (p *parser) count(digits string, unstated int64) int64 {
	if digits == "" {
		return unstated
	}
	n, err := strconv.ParseInt(digits, 10, 64)
	if err != nil || n >= maxRepeat {
		p.fail("a repeat count is too large")
	}
	return n
}

func (p *parser) repeat(item piece, least, most int64) piece {
	if item.kind == repeated {
		return p.fail("a repeat is repeated")
	}
	lazy := p.take('?')
	possessive := !lazy && p.take('+')
	if possessive && strings.HasPrefix(item.text, "(") {
		// Python does not go back into an earlier round of a possessive repeat.
		item = atomic(item)
	}
	switch {
	case most > 1 && item.captures == inLoopInAtomic:
		return p.fail("a group that is referred to cannot repeat inside an atomic group or lookaround that repeats")
	case most > 1 && item.captures == captured:
		item.captures = inLoop
	}
	if most == unbounded {
		item.text += fmt.Sprintf("{%d,}", least)
	} else {
		item.text += fmt.Sprintf("{%d,%d}", least, most)
	}
	if lazy {
		item.text += "?"
	} else if possessive {
		item = atomic(item)
	}
	item.shortest, item.longest = min(item.shortest*least, unbounded), min(item.longest*most, unbounded)
	item.kind = repeated
	return item
}
