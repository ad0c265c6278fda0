package forge

import "time"

// OutageError is a failure that may pass: no answer, a fault of the forge's own, or a rate limit.
type OutageError struct {
	Err error
	// Wait is how long a rate limit lasts, and 0 for anything else.
	Wait time.Duration
}

func (e *OutageError) Error() string { return e.Err.Error() }

func (e *OutageError) Unwrap() error { return e.Err }

// RetryAfter is the least that the next attempt should wait.
func (e *OutageError) RetryAfter() time.Duration { return e.Wait }
