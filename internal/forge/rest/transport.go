package rest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"time"

	"assay/internal/forge"
	"assay/internal/origin"
)

const (
	requestTimeout = 30 * time.Second
	// maxResponseBytes fits a page of the longest comments with every character escaped.
	maxResponseBytes = 48 << 20
	maxRedirects     = 3

	maxFaultRetries = 2
	firstFaultWait  = 500 * time.Millisecond
)

// repeatable holds the methods that may be sent again when their effect is unknown.
var repeatable = []string{http.MethodGet, http.MethodHead, http.MethodPut, http.MethodPatch, http.MethodDelete}

// An Exception changes how the requests of one context are treated.
type Exception int

const (
	// Harmless is for a POST whose repeat changes nothing more.
	Harmless Exception = iota
	// NowOrNever is for a write that rests on what was just read. After any pause, it
	// could undo what someone did meanwhile. It outranks Harmless.
	NowOrNever
	// NotJSON is for an answer that is plain text, or empty.
	NotJSON
)

// In adds the exception to a context.
func (e Exception) In(ctx context.Context) context.Context { return context.WithValue(ctx, e, true) }

func (e Exception) holds(req *http.Request) bool { return req.Context().Value(e) != nil }

// transport adds the credential, bounds each exchange, and retries what is safe to retry.
type transport struct {
	Service
	next     http.RoundTripper
	token    string
	wait     func(context.Context, time.Duration) error
	patience time.Duration
}

func (t transport) RoundTrip(req *http.Request) (*http.Response, error) {
	content, err := contentOf(req)
	if err != nil {
		return nil, err
	}
	ctx := req.Context()
	mayRepeat := !NowOrNever.holds(req) && (Harmless.holds(req) || slices.Contains(repeatable, req.Method))
	for faults, limits := 0, 0; ; {
		resp, body, err := t.send(req, content)
		var pause time.Duration
		switch {
		case err == nil && t.isRateLimit(resp, body):
			// A limit is applied before anything is done, so even a POST may be repeated.
			pause = limitWait(resp.Header, limits)
			if limits++; limits > maxLimitRetries || pause > t.patience || NowOrNever.holds(req) {
				return nil, t.limitError(pause)
			}
		case isFault(resp, err) && ctx.Err() == nil && mayRepeat && faults < maxFaultRetries:
			pause = firstFaultWait << faults
			faults++
		case err != nil && isFault(resp, err) && ctx.Err() == nil:
			return nil, &forge.OutageError{Err: err}
		case err == nil && t.lacksJSON(req, resp, body):
			return nil, fmt.Errorf("the answer is not %s's JSON; check %s", t.Name, t.Address)
		default:
			return resp, err
		}
		if err := t.wait(ctx, pause); err != nil {
			return nil, err
		}
	}
}

// contentOf keeps a request's body, as not every forge's client can give it twice.
func contentOf(req *http.Request) ([]byte, error) {
	if req.Body == nil {
		return nil, nil
	}
	defer req.Body.Close()
	return io.ReadAll(req.Body)
}

// Deadline bounds one exchange.
func (s Service) Deadline(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, requestTimeout, fmt.Errorf("%s did not answer within %v; try again later", s.Name, requestTimeout))
}

// send makes one attempt, and reads the whole answer.
func (t transport) send(original *http.Request, content []byte) (resp *http.Response, body []byte, err error) {
	ctx, cancel := t.Deadline(original.Context())
	defer cancel()
	req := original.Clone(ctx)
	if req.Header.Del(t.Header); t.token != "" {
		req.Header.Set(t.Header, t.Prefix+t.token)
	}
	req.GetBody = func() (io.ReadCloser, error) { return reading(content), nil }
	req.Body, req.ContentLength = reading(content), int64(len(content))
	if resp, err = t.next.RoundTrip(req); err != nil {
		return nil, nil, err
	}
	defer resp.Body.Close()
	if body, err = origin.ReadAll(resp.Body, maxResponseBytes); err != nil {
		return nil, nil, err
	}
	resp.Body = reading(body)
	return resp, body, nil
}

func reading(data []byte) io.ReadCloser {
	if len(data) == 0 {
		return http.NoBody
	}
	return io.NopCloser(bytes.NewReader(data))
}

func isFault(resp *http.Response, err error) bool {
	if err != nil {
		return !errors.Is(err, origin.ErrElsewhere) && !errors.Is(err, origin.ErrTooLarge)
	}
	return resp.StatusCode >= http.StatusInternalServerError
}

// lacksJSON spots a success that would otherwise decode as an empty list.
func (s Service) lacksJSON(req *http.Request, resp *http.Response, body []byte) bool {
	if NotJSON.holds(req) || s.NoContent && resp.StatusCode == http.StatusNoContent && req.Method != http.MethodGet {
		return false
	}
	body = bytes.TrimSpace(body)
	return resp.StatusCode < http.StatusMultipleChoices && (len(body) == 0 || body[0] != '{' && body[0] != '[')
}

// Sleep is what [Options.Wait] is unless set.
func Sleep(ctx context.Context, pause time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(pause):
		return nil
	}
}
