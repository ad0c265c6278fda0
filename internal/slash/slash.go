// Package slash reads the command in a comment.
package slash

import (
	"regexp"
	"strings"
)

// ReviewRequest asks for a review.
type ReviewRequest struct {
	// Commit is the id that was named, in lower case, or empty.
	Commit string
	// Full asks that nothing be taken as read.
	Full bool
}

// commandLine matches a command and its arguments.
// Only a comment's first line can be a command, so nothing quoted, fenced or hidden
// in markup is one. Four spaces or a tab before it would make it a code block.
func commandLine(name string) *regexp.Regexp {
	return regexp.MustCompile(`(?i)\A(?:[ \t]*\r?\n)* {0,3}/(?:assay[ \t]+)?` + name + `(?:[ \t]+([^\r\n]*))?(?:[\r\n]|\z)`)
}

var (
	reviewLine = commandLine("review")
	fullWord   = regexp.MustCompile(`(?i)(?:\A|[ \t])(?:--)?full(?:[ \t.,]|\z)`)
)

// commitWord takes a pasted address too. A word that only resembles an id then fails
// to match the head, which is safer than reading it as no id.
var commitWord = regexp.MustCompile(`(?i)(?:\A|[^\w])([0-9a-f]{7,})\b`)

// ParseReview reports whether a comment asks for a review.
func ParseReview(body string) (ReviewRequest, bool) {
	line := reviewLine.FindStringSubmatch(body)
	if line == nil {
		return ReviewRequest{}, false
	}
	command := ReviewRequest{Full: fullWord.MatchString(line[1])}
	if words := commitWord.FindAllStringSubmatch(line[1], -1); len(words) > 0 {
		command.Commit = strings.ToLower(words[len(words)-1][1])
	}
	return command, true
}
