package pyregex

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

const (
	octalDigits   = "01234567"
	decimalDigits = octalDigits + "89"
	hexDigits     = decimalDigits + "abcdefABCDEF"
	categories    = "dDsSwW"
)

// escape parses what follows a backslash, outside a class.
func (p *parser) escape() piece {
	word := "[" + p.category('w') + "]"
	switch c := p.next(); {
	case c == 'A':
		return piece{text: `\A`, kind: anchor}
	case c == 'Z':
		return piece{text: `\z`, kind: anchor}
	case c == 'b':
		return piece{text: fmt.Sprintf(`(?>(?<=%[1]s)(?!%[1]s)|(?<!%[1]s)(?=%[1]s))`, word), kind: anchor}
	case c == 'B':
		return piece{text: fmt.Sprintf(`(?>(?<=%[1]s)(?=%[1]s)|(?<!%[1]s)(?!%[1]s|\A\z))`, word), kind: anchor}
	case c == 'D' || c == 'S' || c == 'W':
		return oneChar("[^" + p.category(unicode.ToLower(c)) + "]")
	case strings.ContainsRune(categories, c):
		return oneChar("[" + p.category(c) + "]")
	case '1' <= c && c <= '9':
		// Three octal digits are a character. Otherwise one or two digits number a group.
		from := p.at
		if c < '8' && len(p.takeRun(octalDigits, 2)) == 2 {
			p.at = from
			return p.literal(p.escapedChar(c))
		}
		p.at = from
		number, _ := strconv.Atoi(string(c) + p.takeRun(decimalDigits, 1))
		return p.backreference(number)
	default:
		return p.literal(p.escapedChar(c))
	}
}

// escapedChar returns the character of an escape that goes on with c.
func (p *parser) escapedChar(c rune) rune {
	if i := strings.IndexRune("abfnrtv", c); i >= 0 {
		return rune("\a\b\f\n\r\t\v"[i])
	}
	switch {
	case c == endOfPattern:
		p.fail("the pattern ends in a backslash")
	case c == 'x':
		return p.hex(2)
	case c == 'u':
		return p.hex(4)
	case c == 'U':
		return p.hex(8)
	case c == 'N':
		p.fail(`\N{name} is not supported; write the character, or \uXXXX`)
	case strings.ContainsRune(octalDigits, c):
		code, err := strconv.ParseUint(string(c)+p.takeRun(octalDigits, 2), 8, 8)
		if err != nil {
			p.fail(`an octal escape is above \377`)
		}
		return rune(code)
	case c <= unicode.MaxASCII && (unicode.IsLetter(c) || unicode.IsDigit(c)):
		p.fail(`Python has no escape \%c here`, c)
	}
	return c
}

func (p *parser) hex(width int) rune {
	digits := p.takeRun(hexDigits, width)
	code, _ := strconv.ParseUint(digits, 16, 32)
	if len(digits) < width || code > unicode.MaxRune {
		p.fail("an escape needs %d hexadecimal digits that name a character", width)
		return 0
	}
	return rune(code)
}
