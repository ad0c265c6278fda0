package rest

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"assay/internal/forge"
)

// A Task is a request in a maintainer's words: "cannot Doing: ...; grant Needs".
type Task struct{ Doing, Needs string }

// Failed words err, which may be nil, for someone who has to fix it. An error that is no refusal is wrapped.
func (s Service) Failed(task Task, err error, token string) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot %s: %w", task.Doing, s.reason(task, err, strings.TrimSpace(token)))
}

func (s Service) reason(task Task, err error, token string) error {
	status, said := s.Refusal(err)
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
		return fmt.Errorf("%w, as none is set; set %s", forge.ErrForbidden, s.TokenName)
	case status == http.StatusUnauthorized:
		return fmt.Errorf("%s does not accept the credential; it may be mistyped, expired or revoked", s.Name)
	case status == http.StatusForbidden:
		return &forge.RightError{Right: task.Needs, Said: fmt.Sprintf("%s said %.200q", s.Name, said)}
	case status == http.StatusNotFound:
		return fmt.Errorf("%s did not find it; check the address, and that the token can see the repository", s.Name)
	case slices.Contains(s.Rejects, status):
		return fmt.Errorf("%w (%s said %.200q)", forge.ErrRejected, s.Name, said)
	case status >= http.StatusInternalServerError:
		return &forge.OutageError{Err: fmt.Errorf("%s failed with status %d; try again later", s.Name, status)}
	default:
		return fmt.Errorf("%s answered with status %d (%.200q)", s.Name, status, said)
	}
}
