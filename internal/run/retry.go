package run

import (
	"context"
	"errors"

	"assay/internal/forge"
	"assay/internal/publish"
)

// ErrOvertaken is the cause with which to cancel a run whose head has moved. Its check
// is then concluded as overtaken. Any other cancellation leaves a job to be resumed.
var ErrOvertaken = publish.ErrOvertaken

// Retryable reports whether another attempt could do better: after an outage of the forge,
// git or the model, or a stop. It takes what PullRequest gave, or a zero result and GitHub's error.
// Whenever it is true there is an error, in which errors.As finds a
// RetryAfter() time.Duration if a rate limit asks for a wait.
func Retryable(result Result, err error) bool {
	if result.settingsErr != nil || errors.Is(err, ErrStale) {
		return false
	}
	_, outage := errors.AsType[*forge.OutageError](err)
	return outage || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded)
}

// GiveUp ends a job that keeps failing. It takes the request of the job's attempts, with its Journal.
func (r Runner) GiveUp(ctx context.Context, f forge.Forge, request Request, cause error) error {
	return errors.ErrUnsupported
}
