package source

import (
	"encoding/binary"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"assay/internal/syntax"
)

// evaluateStrings joins adjacent strings. An f-string is no literal.
func evaluateStrings(pieces []syntax.Node) (literal, bool) {
	var class string
	var key []byte
	for _, piece := range pieces {
		prefix := strings.ToLower(piece.First().Text())
		own := "str"
		if strings.Contains(prefix, "b") {
			own = "bytes"
		}
		points, isValid := unescapePython(stringBody(piece), own == "bytes", strings.Contains(prefix, "r"))
		if !isValid || strings.ContainsAny(prefix, "ft") || class != "" && class != own {
			return literal{}, false
		}
		// Not UTF-8, which has no lone surrogates.
		for _, point := range points {
			key = binary.AppendUvarint(key, uint64(point))
		}
		class = own
	}
	return literal{class: class, key: class + string(key)}, true
}

// stringBody is what lies between a string's quotes.
func stringBody(n syntax.Node) string {
	opening := n.First().Text()
	quotes := strings.TrimLeftFunc(opening, unicode.IsLetter)
	return strings.TrimSuffix(strings.TrimPrefix(n.Text(), opening), quotes)
}

func unescapePython(body string, isBytes, isRaw bool) (points []rune, isValid bool) {
	for body != "" {
		point, size := utf8.DecodeRuneInString(body)
		if body = body[size:]; isBytes && point > unicode.MaxASCII {
			return nil, false
		}
		if point == '\\' && !isRaw && body != "" {
			if body[0] == '\n' {
				body = body[1:]
				continue
			}
			if point, body, isValid = pythonEscape(body, isBytes); !isValid {
				return nil, false
			}
		}
		points = append(points, point)
	}
	return points, true
}

// pythonEscape reads what follows a backslash. An unknown escape keeps its backslash.
func pythonEscape(body string, isBytes bool) (point rune, rest string, isValid bool) {
	const escapes, meanings = `\'"abfnrtv`, "\\'\"\a\b\f\n\r\t\v"
	hex := func(digits int) (rune, string, bool) {
		end := min(1+digits, len(body))
		value, err := strconv.ParseUint(body[1:end], 16, 32)
		return rune(value), body[end:], err == nil && end == 1+digits && value <= unicode.MaxRune
	}
	switch first := body[0]; {
	case strings.IndexByte(escapes, first) >= 0:
		return rune(meanings[strings.IndexByte(escapes, first)]), body[1:], true
	case first >= '0' && first <= '7':
		for digits := 0; digits < 3 && body != "" && body[0] >= '0' && body[0] <= '7'; digits++ {
			point, body = point*8+rune(body[0]-'0'), body[1:]
		}
		if isBytes {
			point &= 0xFF
		}
		return point, body, true
	case first == 'x':
		return hex(2)
	case first == 'u' && !isBytes:
		return hex(4)
	case first == 'U' && !isBytes:
		return hex(8)
	default:
		// \N{NAME} would need Unicode's table of names.
		return '\\', body, first != 'N' || isBytes
	}
}
