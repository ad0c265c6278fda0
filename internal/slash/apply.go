package slash

import (
	"strings"

	"assay/internal/lazy"
)

var (
	applyLine = commandLine("apply")
	patchID   = lazy.Regexp("(?i)\\A`?([0-9a-f]{40})`?\\.?\\s*\\z")
)

// ParseApply reports whether a comment is `/apply ID`, well formed or not. The id is in
// lower case, and is empty unless it is whole and alone: more words might be a condition.
func ParseApply(body string) (id string, ok bool) {
	line := applyLine().FindStringSubmatch(body)
	if line == nil {
		return "", false
	}
	if named := patchID().FindStringSubmatch(line[1]); named != nil {
		id = strings.ToLower(named[1])
	}
	return id, true
}
