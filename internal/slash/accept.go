package slash

import (
	"strings"

	"assay/internal/lazy"
)

// Accept asks that claims be accepted for one commit.
type Accept struct {
	Claims []string
	// Commit is the last word, in lower case, if that looks like an id.
	Commit string
}

var (
	acceptLine = commandLine("accept-claim")
	wholeID    = lazy.Regexp(`(?i)\A[0-9a-f]{7,64}\z`)
)

// ParseAccept reports whether a comment is `/accept-claim ID... SHA`, well formed or not.
func ParseAccept(body string) (Accept, bool) {
	line := acceptLine().FindStringSubmatch(body)
	if line == nil {
		return Accept{}, false
	}
	words := strings.FieldsFunc(line[1], func(r rune) bool { return strings.ContainsRune(" \t,`", r) })
	if last := len(words) - 1; last >= 0 && wholeID().MatchString(words[last]) {
		return Accept{Claims: words[:last], Commit: strings.ToLower(words[last])}, true
	}
	return Accept{Claims: words}, true
}
