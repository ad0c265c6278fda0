package syntax

import (
	"bytes"
	"maps"
	"slices"
	"strings"
)

// preprocessC finds the comments and returns the text with spaces in their place, and in
// that of the blocks that no C compiler reads. The grammar misreads a comment in a macro
// and the halves of 'extern "C" {', and what is found here holds whatever it misreads.
func (o *outliner) preprocessC() string {
	code := []byte(o.Text)
	blank := func(start, end int) {
		for i := start; i < end; i++ {
			code[i] = ' '
		}
	}
	o.findCComments()
	for _, comment := range o.Comments {
		blank(comment.Start, comment.End)
	}

	// dead is the condition of the block being skipped, which began at start.
	var dead string
	var at, start, depth int
	for line := range strings.Lines(string(code)) {
		directive, condition := cDirective(line)
		switch opens := strings.HasPrefix(directive, "if"); {
		case dead == "" && opens && isNeverInC(directive, condition):
			dead, start = condition, at+len(line)
		case dead == "":
			o.noteMacro(directive, line, at)
		case opens:
			depth++
		case depth > 0 && directive == "endif":
			depth--
		case depth == 0 && (directive == "endif" || directive == "else" || strings.HasPrefix(directive, "elif")):
			if blank(start, at-1); dead == "0" && start < at {
				o.Comments = append(o.Comments, o.tree.span(start, at))
			}
			dead = ""
		}
		at += len(line)
	}
	if dead != "" {
		o.unclosed(start)
	}
	// The grammar runs a directive that ends in spaces on into the next line, so the
	// spaces go after the newline. Lines are counted in the text as it was.
	for line := range bytes.Lines(code) {
		if end := len(bytes.TrimRight(line, " \t\n")); end < len(line) {
			line[len(line)-1], line[end] = ' ', '\n'
		}
	}
	return string(code)
}

// noteMacro finds #define and #undef by their lines, wherever the grammar loses its way.
func (o *outliner) noteMacro(directive, line string, at int) {
	if directive != "define" && directive != "undef" {
		return
	}
	_, rest, _ := strings.Cut(line, directive)
	rest = strings.TrimLeft(rest, " \t")
	start, end := at+len(line)-len(rest), at+len(line)-len(strings.TrimLeftFunc(rest, isWord))
	if name := (write{target: o.Text[start:end], at: o.tree.span(start, end)}); directive == "undef" {
		o.writes = append(o.writes, name)
	} else {
		o.macros[start] = name
	}
}

// doubtUnseenMacros accounts for each #define that gave no definition.
func (o *outliner) doubtUnseenMacros() {
	for _, start := range slices.Sorted(maps.Keys(o.macros)) {
		name := o.macros[start]
		name.deferred = true
		o.writes, o.opaque = append(o.writes, name), append(o.opaque, name.at)
	}
}

func cDirective(line string) (directive, condition string) {
	rest, found := strings.CutPrefix(strings.TrimSpace(line), "#")
	if !found {
		return "", ""
	}
	rest = strings.TrimSpace(rest)
	condition = strings.TrimLeftFunc(rest, isWord)
	return rest[:len(rest)-len(condition)], strings.Join(strings.Fields(condition), "")
}

func isNeverInC(directive, condition string) bool {
	return directive == "ifdef" && condition == "__cplusplus" ||
		directive == "if" && (condition == "0" || condition == "defined(__cplusplus)" || condition == "defined__cplusplus")
}

func (o *outliner) findCComments() {
	text := o.Text
	for at := 0; at < len(text); {
		start := at
		switch {
		case text[at] == '"' || text[at] == '\'' && !inNumber(text, at):
			at = endOfQuote(text, at)
			continue
		case strings.HasPrefix(text[at:], "//"):
			for at < len(text) && (text[at] != '\n' || text[at-1] == '\\') {
				at++
			}
		case strings.HasPrefix(text[at:], "/*"):
			length := strings.Index(text[at+2:], "*/")
			if length < 0 {
				o.unclosed(at)
				return
			}
			at += length + len("/**/")
		default:
			at++
			continue
		}
		o.Comments = append(o.Comments, o.tree.span(start, at))
	}
}

// inNumber knows the quote in 1'000 from the one in u8'a'.
func inNumber(text string, at int) bool {
	start := at
	for isWordByte(text, start-1) {
		start--
	}
	return start < at && (text[start] >= '0' && text[start] <= '9' || start > 0 && text[start-1] == '\'')
}

// endOfQuote finds where a C string or character ends, which is at the latest with its line.
func endOfQuote(text string, start int) int {
	for at := start + 1; at < len(text); at++ {
		switch text[at] {
		case '\\':
			at++
		case text[start], '\n':
			return at + 1
		}
	}
	return len(text)
}

func (o *outliner) unclosed(start int) {
	rest := o.tree.span(start, len(o.Text))
	o.Errors, o.opaque = append(o.Errors, rest), append(o.opaque, rest)
	o.CommentsSureUntil = min(o.CommentsSureUntil, start)
}
