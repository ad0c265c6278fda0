package safetext

import (
	"fmt"
	"strings"
)

// Suggestion is a block that a forge offers to commit in place of a comment's lines, and of as
// many above them. It reports false for code that would have to be altered to be safe. Empty code deletes them.
func Suggestion(code string, above int) (Markdown, bool) {
	defused, longest := defuseCode(Terminal(code))
	if defused != code {
		return Markdown{}, false
	}
	if code != "" {
		code += "\n"
	}
	label := "suggestion"
	if above > 0 {
		label += fmt.Sprintf(":-%d+0", above)
	}
	// As in CodeBlock, a parser strips the fence's indent from the content.
	fence := strings.Repeat("`", max(3, longest+1))
	return Markdown{indent(fence+label+"\n"+code+fence, " ")}, true
}
