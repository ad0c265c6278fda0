package safetext

import "strings"

// Suggestion is a block that a forge offers to commit in place of a comment's lines. It
// reports false for code that would have to be altered to be safe. Empty code deletes them.
func Suggestion(code string) (Markdown, bool) {
	defused, longest := defuseCode(Terminal(code))
	if defused != code {
		return Markdown{}, false
	}
	if code != "" {
		code += "\n"
	}
	// As in CodeBlock, a parser strips the fence's indent from the content.
	fence := strings.Repeat("`", max(3, longest+1))
	return Markdown{indent(fence+"suggestion\n"+code+fence, " ")}, true
}
