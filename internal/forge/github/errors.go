package github

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	gh "github.com/google/go-github/v93/github"

	"assay/internal/forge"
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
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot %s: %w", t.doing, t.reason(err, token))
}

func (t task) reason(err error, token string) error {
	status, said := refusalOf(err)
	if token != "" {
		said = strings.ReplaceAll(said, token, "***")
	}
	switch {
	case status == 0:
		if failure, ok := errors.AsType[*url.Error](err); ok {
			return failure.Err
		}
		return err
	case token == "" && (status == http.StatusUnauthorized || status == http.StatusForbidden):
		return fmt.Errorf("%w, as none is set; set GITHUB_TOKEN", forge.ErrForbidden)
	case status == http.StatusUnauthorized:
		return errors.New("GitHub does not accept the credential; it may be mistyped, expired or revoked")
	case status == http.StatusForbidden:
		return fmt.Errorf("%w; grant `%s` (GitHub said %.200q)", forge.ErrForbidden, t.needs, said)
	case status == http.StatusNotFound:
		return errors.New("GitHub did not find it; check the address, and that the token can see the repository")
	case status == http.StatusUnprocessableEntity:
		return fmt.Errorf("%w (GitHub said %.200q)", forge.ErrRejected, said)
	case status >= http.StatusInternalServerError:
		return &forge.OutageError{Err: fmt.Errorf("GitHub failed with status %d; try again later", status)}
	default:
		return fmt.Errorf("GitHub answered with status %d (%.200q)", status, said)
	}
}
