package slash

import (
	"strings"

	"assay/internal/lazy"
)

// Dismiss asks that findings no longer count.
type Dismiss struct {
	// IDs are in lower case. There are none in a bare reply to a finding.
	IDs    []string
	Reason string
}

var (
	dismissLine = commandLine("dismiss")
	leadingID   = lazy.Regexp("(?i)\\A[`#]?([0-9a-f]{8})`?(?:[ \t,:.]+|\\z)")
)

// ParseDismiss reports whether a comment is `/dismiss ID... [reason]`, well formed or not.
func ParseDismiss(body string) (Dismiss, bool) {
	line := dismissLine().FindStringSubmatch(body)
	if line == nil {
		return Dismiss{}, false
	}
	command := Dismiss{Reason: strings.TrimSpace(line[1])}
	for id := leadingID().FindStringSubmatch(command.Reason); id != nil; id = leadingID().FindStringSubmatch(command.Reason) {
		command.IDs, command.Reason = append(command.IDs, strings.ToLower(id[1])), command.Reason[len(id[0]):]
	}
	return command, true
}
