package source

import (
	"math/big"
	"slices"
	"strconv"
	"strings"

	"assay/internal/syntax"
)

// A literal's token starts with one of these marks. No source text does, as it holds no NUL.
const (
	numberMark = "\x00n"
	stringMark = "\x00s"
)

var (
	numberKinds = []string{
		"int_literal", "float_literal", "number", "number_literal", "integer", "float", "integer_literal", "decimal_integer_literal",
		"hex_integer_literal", "octal_integer_literal", "binary_integer_literal", "decimal_floating_point_literal", "hex_floating_point_literal",
	}
	stringKinds = []string{"interpreted_string_literal", "raw_string_literal", "string_literal", "string", "template_string"}
	// Spacing inside these matters.
	verbatimKinds = []string{
		"rune_literal", "char_literal", "character_literal", "character", "regex", "simple_symbol", "delimited_symbol", "subshell",
		"bare_string", "bare_symbol", "jsx_element", "template_literal_type",
	}
)

// tokens spells nodes so that spacing, comments, trailing commas, and the way that a
// number or a plain string is written make no difference.
func (f file) tokens(nodes ...syntax.Node) []string {
	s := speller{language: f.language}
	for _, n := range nodes {
		s.spell(n)
	}
	return s.tokens
}

// valueTokens also drops what leaves a whole value as it is.
func (f file) valueTokens(n syntax.Node) []string {
	if n = n.Unwrapped(); f.language == syntax.Ruby && n.Is("call") && n.Field("method").Text() == "freeze" {
		n = n.Field("receiver").Unwrapped()
	}
	tokens := f.tokens(n)
	// Within an expression a number's type can change the result, as in 1/2.0. Alone it cannot.
	if last := len(tokens) - 1; (last == 0 || last == 1 && tokens[0] == "-") && strings.HasPrefix(tokens[last], numberMark) {
		tokens[last], _, _ = strings.Cut(tokens[last], " ")
	}
	return tokens
}

// isLiteral says whether tokens are only numbers, strings and the like, in any brackets.
func isLiteral(tokens []string) bool {
	for i, token := range tokens {
		isSign := token == "-" && (i == 0 || slices.Contains([]string{"[", "{", "(", ",", ":", "=>"}, tokens[i-1]))
		isPlain := slices.Contains([]string{"[", "]", "{", "}", ",", ":", "=>", "true", "false", "nil", "null", "undefined"}, token)
		followsString := i > 0 && strings.HasPrefix(tokens[i-1], stringMark)
		if !isSign && !isPlain && (!strings.HasPrefix(token, "\x00") || followsString) {
			return false
		}
	}
	return true
}

type speller struct {
	language syntax.Language
	tokens   []string
}

func (s *speller) add(token string) {
	if token = strings.TrimSpace(token); token != "" {
		s.tokens = append(s.tokens, token)
	}
}

func (s *speller) spell(n syntax.Node) {
	text := n.Text()
	switch {
	case n.IsComment() || text == "":
	case n.Is(numberKinds...) && text != n.Kind():
		digits := strings.TrimLeft(text, "+-")
		s.add(text[:len(text)-len(digits)])
		s.add(numberMark + spellNumber(s.language, digits))
	case n.Is(stringKinds...) && text != n.Kind():
		s.tokens = append(s.tokens, spellString(s.language, n))
	case n.Is("concatenated_string", "chained_string"):
		s.spellJoined(n)
	case n.Is(verbatimKinds...):
		s.tokens = append(s.tokens, "\x00v"+text)
	default:
		s.spellChildren(n)
	}
}

// spellJoined makes one string of "a" "b".
func (s *speller) spellJoined(n syntax.Node) {
	pieces := speller{language: s.language}
	pieces.spellChildren(n)
	var joined strings.Builder
	for _, piece := range pieces.tokens {
		value, isString := strings.CutPrefix(piece, stringMark)
		if !isString {
			s.tokens = append(s.tokens, pieces.tokens...)
			return
		}
		joined.WriteString(value)
	}
	s.tokens = append(s.tokens, stringMark+joined.String())
}

func (s *speller) spellChildren(n syntax.Node) {
	text, base, done := n.Text(), n.Span().Start, 0
	// The comma in Rust's "(a,)" is what makes it a tuple.
	needsComma := n.Is("tuple_expression", "tuple_type", "tuple_pattern") && len(n.Parts()) == 1
	for child := range n.Children() {
		// A grammar may leave some of a node's text out of its children.
		span := child.Span()
		s.add(text[done : span.Start-base])
		if child.Is(")", "]", "}", ">") && !needsComma {
			s.dropTrailingComma()
		}
		s.spell(child)
		done = span.End - base
	}
	if s.add(text[done:]); n.Is("where_clause") {
		s.dropTrailingComma()
	}
}

// dropTrailingComma keeps one that marks a hole, as in JavaScript's "[1,,]".
func (s *speller) dropTrailingComma() {
	if last := len(s.tokens) - 1; last > 0 && s.tokens[last] == "," && s.tokens[last-1] != "," && s.tokens[last-1] != "[" {
		s.tokens = s.tokens[:last]
	}
}

// spellString gives a string's value where that is plain, and otherwise its source.
func spellString(language syntax.Language, n syntax.Node) string {
	text := n.Text()
	quote := text[:1]
	switch body := text[1:max(1, len(text)-1)]; {
	case n.Child("interpolation", "template_substitution").Exists():
		return text
	case language == syntax.Go:
		if value, err := strconv.Unquote(text); err == nil {
			return stringMark + value
		}
	case language == syntax.Rust && quote == "r":
		return stringMark + n.First().Text()
	case strings.ContainsAny(quote, "\"'`") && !strings.HasPrefix(text, `"""`):
		if value, isPlain := unescapeCommon(body, language == syntax.Ruby && quote == "'"); isPlain {
			return stringMark + value
		}
	}
	return "\x00v" + text
}

// unescapeCommon reads the few escapes that mean the same in every language.
func unescapeCommon(body string, isRaw bool) (value string, isPlain bool) {
	escapes, meanings := `\'"nrt`, "\\'\"\n\r\t"
	if isRaw {
		escapes = escapes[:2]
	}
	var out strings.Builder
	for i := 0; i < len(body); i++ {
		c := body[i]
		if c == '\\' && i+1 < len(body) {
			i++
			at := strings.IndexByte(escapes, body[i])
			if at < 0 {
				return "", false
			}
			c = meanings[at]
		}
		out.WriteByte(c)
	}
	return out.String(), true
}

// A number of up to maxDigits fits numberBits exactly, or so nearly that no other rounds the same.
const (
	maxDigits  = 400
	numberBits = 2048
)

// spellNumber gives a number's value, then a space and what its spelling says of its type.
func spellNumber(language syntax.Language, source string) string {
	text := strings.ToLower(strings.NewReplacer("_", "", "'", "").Replace(source))
	isHex := strings.HasPrefix(text, "0x")
	suffixes := "ulfdnizw"
	if isHex && !strings.Contains(text, "p") {
		suffixes = "ulnizw"
	}
	digits, suffix := text, ""
	if language == syntax.Ruby && strings.HasPrefix(text, "0d") {
		digits = strings.TrimLeft(text[2:], "0")
	} else if at := strings.IndexAny(text, suffixes); at >= 0 {
		digits, suffix = text[:at], text[at:]
	}
	isFloat := strings.ContainsAny(digits, ".p") || !isHex && (strings.Contains(digits, "e") || strings.ContainsAny(suffix, "fd"))
	if !isFloat && language != syntax.Rust && len(digits) > 1 && digits[0] == '0' && strings.Trim(digits, "01234567") == "" {
		digits = "0o" + digits
	}
	if len(digits) > maxDigits {
		return source
	}
	value, _, err := big.ParseFloat(digits, 0, numberBits, big.ToNearestEven)
	if err != nil || value.IsInf() {
		return source
	}
	if isScript := language == syntax.JavaScript || language == syntax.TypeScript || language == syntax.TSX; isScript {
		// Every number is a float there, and a BigInt is no number.
		return value.Text('p', 0) + suffix
	}
	return value.Text('p', 0) + " " + suffix + strconv.FormatBool(isFloat)
}
