package rule

import (
	"regexp"
	"strings"
	"sync"

	"assay/internal/lookup"
	"assay/internal/syntax"
)

// position is what a "/" or "<" would start in JavaScript.
type position int

const (
	// literalNext means a regular expression or JSX.
	literalNext position = iota
	operatorNext
	eitherNext
)

// beforeLiteral holds the keywords that an expression can follow.
const beforeLiteral = "return typeof instanceof in of new delete void throw case default do else yield await"

func lazyRegexp(source string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(source) })
}

var (
	scriptComment = lazyRegexp(`^(?:(?://|#!).*|(?s:/\*.*?\*/))`)
	scriptString  = lazyRegexp(`^(?:"(?:\\(?s:.)|[^"\\\n])*"|'(?:\\(?s:.)|[^'\\\n])*')`)
	scriptRegexp  = lazyRegexp(`^/(?:\\.|\[(?:\\.|[^\]\\\n])*\]|[^/\\\[\n])+/`)
	// templatePart runs from the start of a template, or the end of a value in it, to the next value or its end.
	templatePart = lazyRegexp("^(?s:.(?:\\\\.|[^\\\\`])*?(?:`|\\$\\{))")
)

// scriptReader counts the brackets in JavaScript or TypeScript, which no one expression can.
type scriptReader struct {
	*syntax.Outline
	balance
	next position
	// elements maps where each piece of sound JSX starts to its length.
	elements map[int]int
	// templates holds the depth of braces at each open "${".
	templates []int
}

// scriptDepths gives up, rather than guess what is code.
func scriptDepths(o *syntax.Outline) (depths [4]int, known bool) {
	r := scriptReader{Outline: o, elements: map[int]int{}}
	for _, span := range soundSpans(o, "jsx_element", "jsx_self_closing_element") {
		r.elements[span.Start] = span.End - span.Start
	}
	for at := 0; at < len(o.Text); {
		size := r.token(at)
		if size == 0 {
			return depths, false
		}
		at += size
	}
	r.depths[2] += len(r.templates)
	return r.depths, true
}

// token reads what starts at an offset, and returns its length, or 0 if that is in doubt.
func (r *scriptReader) token(at int) int {
	rest, was := r.Text[at:], r.next
	c, open := rest[0], len(r.templates)-1
	starts := func(prefix string) bool { return strings.HasPrefix(rest, prefix) }
	switch {
	case c <= ' ':
		return 1
	case starts("//") || starts("/*") || starts("#!"):
		return len(scriptComment().FindString(rest))
	}
	mayBeLiteral := was == literalNext || was == eitherNext && !strings.HasPrefix(rest[1:], " ")
	r.next = operatorNext
	switch {
	case c == '\\':
		return 0
	case c == '"' || c == '\'':
		return len(scriptString().FindString(rest))
	case c == '`':
		return r.template(rest)
	case c == '}' && open >= 0 && r.templates[open] == r.depths[2]:
		r.templates = r.templates[:open]
		return r.template(rest)
	case c == '/' && mayBeLiteral:
		if was == eitherNext {
			return 0
		}
		return len(scriptRegexp().FindString(rest))
	case starts("<<") || starts("<=") || starts("=>"):
		r.next = literalNext
		return 2
	case c == '<' && mayBeLiteral && r.Language != syntax.TypeScript:
		return r.elements[at]
	case lookup.IsNameByte(c) || c == '$':
		size := lookup.NameEnd(rest, 1)
		if hasWord(beforeLiteral, rest[:size]) {
			r.next = eitherNext // It may be a property's name.
			if at == 0 || r.Text[at-1] <= ' ' {
				r.next = literalNext
			}
		}
		return size
	}
	return r.punctuation(at)
}

func (r *scriptReader) template(rest string) int {
	part := templatePart().FindString(rest)
	if strings.HasSuffix(part, "{") {
		r.templates, r.next = append(r.templates, r.depths[2]), literalNext
	}
	return len(part)
}

func (r *scriptReader) punctuation(at int) int {
	c := r.Text[at]
	r.add(r.Language, r.Text[at:at+1])
	// TypeScript's "x!" and "x++" end a value, where "!x" and "+x" do not.
	isSuffix := at > 0 && (c == '!' && r.Text[at-1] > ' ' && r.Text[at-1] != '(' || (c == '+' || c == '-') && r.Text[at-1] == c)
	switch {
	case c == ']':
	case isSuffix || strings.IndexByte(")}>.", c) >= 0:
		r.next = eitherNext
	default:
		r.next = literalNext
	}
	return 1
}
