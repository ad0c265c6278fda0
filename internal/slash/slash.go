// Package slash reads the command in a comment.
package slash

import (
	"regexp"

	"assay/internal/lazy"
)

// commandLine matches a command and its arguments.
// Only a comment's first line can be a command, so nothing quoted, fenced or hidden
// in markup is one. Four spaces or a tab before it would make it a code block.
func commandLine(name string) func() *regexp.Regexp {
	return lazy.Regexp(`(?i)\A(?:[ \t]*\r?\n)* {0,3}/(?:assay[ \t]+)?` + name + `(?:[ \t]+([^\r\n]*))?(?:[\r\n]|\z)`)
}
