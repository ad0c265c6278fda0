package github

import (
	"errors"
	"strings"

	gh "github.com/google/go-github/v93/github"

	"assay/internal/forge/rest"
)

// A task is a request in a maintainer's words, with the workflow permission that it needs.
type task struct{ doing, needs string }

const (
	readContents  = "contents: read"
	writeContents = "contents: write"
	readPulls     = "pull-requests: read"
	writePulls    = "pull-requests: write"
	readChecks    = "checks: read"
	writeChecks   = "checks: write"
	readStatuses  = "statuses: read"
	writeStatuses = "statuses: write"
)

// refusalOf returns the status and message with which GitHub refused a request, if it did.
func refusalOf(err error) (status int, message string) {
	refusal, ok := errors.AsType[*gh.ErrorResponse](err)
	if !ok {
		return 0, ""
	}
	message = refusal.Message
	if len(refusal.Errors) > 0 {
		first := refusal.Errors[0]
		message += ": " + strings.TrimSpace(first.Field+" "+first.Message)
	}
	return refusal.Response.StatusCode, message
}

// isRefusal reports whether GitHub refused with that status, and used words, given in lower case.
func isRefusal(err error, status int, words string) bool {
	got, said := refusalOf(err)
	return got == status && strings.Contains(strings.ToLower(said), words)
}

func statusOf(err error) int {
	status, _ := refusalOf(err)
	return status
}

// failed words err, which may be nil, for someone who has to fix it.
func (t task) failed(err error, token string) error {
	return service.Failed(rest.Task{Doing: t.doing, Needs: "`" + t.needs + "`"}, err, token)
}
