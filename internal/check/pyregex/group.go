package pyregex

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

type flags int

// Each flag's bit is its letter's index in flagLetters.
const (
	ignoreCase flags = 1 << iota
	multiLine
	dotAll
	verbose
	asciiOnly
	unicodeAware

	alphabets   = asciiOnly | unicodeAware
	flagLetters = "imsxau"
)

// group parses what follows an opening parenthesis.
func (p *parser) group() piece {
	if !p.take('?') {
		return p.capture("")
	}
	if strings.ContainsRune(flagLetters+"-", p.peek()) {
		return p.flagged()
	}
	switch c := p.next(); {
	case c == ':':
		return enclose("(?:", p.body())
	case c == '>':
		return atomic(p.body())
	case c == '=' || c == '!':
		ahead := committed("(?"+string(c), p.body())
		ahead.shortest, ahead.longest = 0, 0
		return ahead
	case c == '<' && (p.peek() == '=' || p.peek() == '!'):
		return p.lookbehind(p.next())
	case c == 'P' && p.take('<'):
		return p.capture(p.name('>'))
	case c == 'P' && p.take('='):
		return p.backreference(p.numberOf(p.name(')')))
	case c == '(':
		return p.conditional()
	case c == '#':
		if _, closed := p.until(')'); !closed {
			return p.fail("a comment is not closed")
		}
		return piece{kind: nothing}
	case c == '<':
		return p.fail("a named group is written (?P<name>...)")
	default:
		return p.fail("Python has no such (? group")
	}
}

// body parses the rest of a group.
func (p *parser) body() piece {
	p.begun = true
	return p.closed(p.alternatives())
}

func (p *parser) closed(inner piece) piece {
	if !p.take(')') {
		return p.fail("a group is not closed")
	}
	return inner
}

func enclose(opener string, inner piece) piece {
	inner.text, inner.kind = opener+inner.text+")", atom
	return inner
}

func atomic(inner piece) piece {
	// This always holds. It stops the engine from wrongly merging (?>a{1,2}){2} into one loop.
	const barrier = `(?!\z.)`
	inner = committed("(?>", inner)
	inner.text += barrier
	return enclose("(?:", inner)
}

// committed encloses a piece in a group that is never backtracked into.
func committed(opener string, inner piece) piece {
	if inner.captures == inLoop {
		inner.captures = inLoopInAtomic
	}
	return enclose(opener, inner)
}

func (p *parser) capture(name string) piece {
	number := len(p.groups)
	if _, taken := p.names[name]; taken {
		return p.fail("two groups are named %q", name)
	} else if name != "" {
		p.names[name] = number
	}
	p.groups = append(p.groups, nil)
	inner := p.body()
	p.groups[number] = &inner
	if !p.referred[number] {
		return enclose("(?:", inner)
	}
	inner.captures = max(inner.captures, captured)
	return enclose(fmt.Sprintf("(?<g%d>", number), inner)
}

func (p *parser) name(closer rune) string {
	name, _ := p.until(closer)
	valid := name != ""
	for i, c := range name {
		starts := c == '_' || unicode.In(c, unicode.L, unicode.Nl)
		valid = valid && (starts || i > 0 && unicode.In(c, unicode.Nd, unicode.Mn, unicode.Mc, unicode.Pc))
	}
	if !valid {
		p.fail("a group's name must be an identifier, followed by %c", closer)
	}
	return name
}

func (p *parser) numberOf(name string) int {
	number, known := p.names[name]
	if !known {
		p.fail("no earlier group is named %q", name)
	}
	return number
}

// finished returns the group that a reference names, which must have ended by now.
func (p *parser) finished(number int) piece {
	switch {
	case number >= len(p.groups) || p.groups[number] == nil:
		return p.fail("group %d has not ended where it is referred to", number)
	case p.behindFrom > 0 && number >= p.behindFrom:
		return p.fail("a lookbehind refers to a group of its own")
	default:
		return *p.groups[number]
	}
}

func (p *parser) backreference(number int) piece {
	group := p.finished(number)
	p.referred[number] = true
	text := fmt.Sprintf(`\k<g%d>`, number)
	if p.flags&ignoreCase != 0 {
		text = "(?i:" + text + ")"
	}
	return piece{text: text, shortest: group.shortest, longest: group.longest}
}

func (p *parser) conditional() piece {
	var number int
	if digits := p.takeRun(decimalDigits, MaxLength); digits == "" {
		number = p.numberOf(p.name(')'))
	} else if number, _ = strconv.Atoi(digits); number == 0 || !p.take(')') {
		return p.fail("a condition must be a group's name or number")
	}
	if p.behindFrom > 0 {
		p.finished(number)
	}
	p.referred[number], p.begun = true, true
	yes, no := p.sequence(), piece{}
	if p.take('|') {
		no = p.sequence()
	}
	if p.peek() == '|' {
		return p.fail("a condition has more than two branches")
	}
	return p.closed(enclose(fmt.Sprintf("(?(g%d)", number), either(enclose("(?:", yes), enclose("(?:", no))))
}

func (p *parser) lookbehind(sense rune) piece {
	outer := p.behindFrom
	if outer == 0 {
		p.behindFrom = len(p.groups)
	}
	inner := committed("(?=", p.body())
	p.behindFrom = outer
	if inner.shortest != inner.longest || inner.longest == unbounded {
		return p.fail("a lookbehind must have a fixed width")
	}
	// Python steps back and matches forwards, where .NET would match backwards.
	return piece{text: fmt.Sprintf("(?<%c%s%s{%d})", sense, inner.text, anyChar, inner.longest), captures: inner.captures}
}

// flagged parses (?flags) or (?flags-flags:...).
func (p *parser) flagged() piece {
	on, off := p.flagList(), flags(0)
	if p.take(')') {
		if p.flags |= on; p.begun {
			return p.fail("flags for the whole pattern must come first")
		} else if p.flags&alphabets == alphabets {
			return p.fail("the flags a and u exclude each other")
		}
		return piece{kind: nothing}
	}
	if p.take('-') {
		if off = p.flagList(); off == 0 || off&(on|alphabets) != 0 {
			return p.fail("only i, m, s and x can be turned off, and not while they are turned on")
		}
	}
	if !p.take(':') || on&alphabets == alphabets {
		return p.fail("flags are i, m, s, x and one of a and u, followed by a colon")
	}
	if on&alphabets != 0 {
		off |= alphabets
	}
	outer := p.flags
	p.flags = outer&^off | on
	inner := p.body()
	p.flags = outer
	return enclose("(?:", inner)
}

func (p *parser) flagList() (set flags) {
	for _, letter := range p.takeRun(flagLetters, MaxLength) {
		set |= 1 << strings.IndexRune(flagLetters, letter)
	}
	return set
}
