package lookup

import "strings"

// Word returns the text on each side of the first place where a line holds a whole name.
func Word(line, name string) (before, after string, found bool) {
	for from := 0; name != ""; {
		at := strings.Index(line[from:], name)
		if at < 0 {
			break
		}
		start, end := from+at, from+at+len(name)
		if (start == 0 || !IsNameByte(line[start-1])) && (end == len(line) || !IsNameByte(line[end])) {
			return line[:start], line[end:], true
		}
		from = end
	}
	return "", "", false
}

// MayDefine guesses from one line, in any language, whether it defines a name. It
// chooses which files are worth parsing, and stands in where there is no grammar.
func MayDefine(line, name string) bool {
	before, after, found := Word(line, name)
	if !found {
		return false
	}
	indented := strings.HasPrefix(before, " ") || strings.HasPrefix(before, "\t")
	before, after = strings.TrimSpace(before), strings.TrimSpace(after)
	if IsComment(before) {
		return false
	}
	switch lastWord(strings.TrimSuffix(before, " self.")) {
	case "func", "def", "fn", "fun", "function", "sub", "proc", "class", "interface", "trait", "enum", "type", "module", "object",
		"record", "define", "macro_rules!", "const", "static", "defp", "defmodule", "typealias", "protocol":
		return true
	case "struct", "union":
		return after == "" || strings.ContainsAny(after[:1], "{<(:;")
	case "var", "let", "val":
		return !indented
	case "return", "new", "await", "throw", "raise", "yield", "else", "if", "in", "not", "and", "or", "case", "go", "defer", "import", "assert":
		return false
	}
	switch {
	case strings.HasPrefix(before, "func ("): // A method in Go.
		return strings.HasSuffix(before, ")") && strings.HasPrefix(after, "(")
	case before == "}": // The end of a typedef.
		return after == ";"
	case strings.ContainsAny(before, `=(."'`):
		return false
	case strings.HasPrefix(after, "("):
		return before != "" && !strings.HasSuffix(after, ";") && !strings.ContainsAny(before[len(before)-1:], ",:!|+-") ||
			before == "" && (!indented || strings.HasSuffix(after, "{"))
	}
	return strings.HasPrefix(after, "=") && !strings.HasPrefix(after, "==") && (!indented || name == strings.ToUpper(name))
}

// IsComment guesses whether a line, without its indentation, is a comment.
func IsComment(line string) bool {
	for _, mark := range []string{"//", "/*", "* ", "# ", "-- "} {
		if strings.HasPrefix(line, mark) || line == strings.TrimSpace(mark) {
			return true
		}
	}
	return line == "*/"
}

func lastWord(text string) string {
	return strings.TrimLeft(text[strings.LastIndexAny(text, " \t")+1:], "#")
}
