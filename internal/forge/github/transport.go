package github

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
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
	maxLimitRetries = 3
	firstLimitWait  = time.Minute
	maxLimitWait    = 5 * time.Minute
)

// repeatable holds the methods that may be sent again when their effect is unknown.
var repeatable = []string{http.MethodGet, http.MethodPatch, http.MethodDelete}

// resending is a request's exception to what its method allows.
type resending int

const (
	// harmless is for a POST whose repeat changes nothing more.
	harmless resending = iota + 1
	// nowOrNever is for a write that rests on what was just read. After any pause, it
	// could undo what someone did meanwhile.
	nowOrNever
)

type resendingKey struct{}

func (r resending) in(ctx context.Context) context.Context {
	return context.WithValue(ctx, resendingKey{}, r)
}

// transport adds the credential, bounds each exchange, and retries what is safe to retry.
type transport struct {
	next http.RoundTripper
	credential
	wait     func(context.Context, time.Duration) error
	patience time.Duration
}

type credential struct {
	token string
	// refused is set for a token that is kept between runs, and so may have been revoked.
	refused func()
}

func newHTTPClient(options Options, auth credential) *http.Client {
	client := origin.Client(options.API)
	client.Transport = transport{next: client.Transport, credential: auth, wait: options.Wait, patience: cmp.Or(options.Patience, maxLimitWait)}
	client.CheckRedirect = func(next *http.Request, via []*http.Request) error {
		// A write that a redirect turned into a GET would seem to have worked.
		if next.Method != via[0].Method || len(via) > maxRedirects {
			return errors.New("GitHub redirected the request; check the API's address and the repository's name")
		}
		return nil
	}
	return client
}

func (t transport) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Body != nil {
		defer req.Body.Close()
	}
	ctx := req.Context()
	exception, _ := ctx.Value(resendingKey{}).(resending)
	mayRepeat := exception == harmless || exception != nowOrNever && slices.Contains(repeatable, req.Method)
	for faults, limits := 0, 0; ; {
		resp, body, err := t.send(req)
		var pause time.Duration
		switch {
		case err == nil && isRateLimit(resp, body):
			// A limit is applied before anything is done, so even a POST may be repeated.
			pause = limitWait(resp.Header, limits)
			if limits++; limits > maxLimitRetries || pause > t.patience || exception == nowOrNever {
				return nil, t.limitError(pause)
			}
		case isFault(resp, err) && ctx.Err() == nil && mayRepeat && faults < maxFaultRetries:
			pause = firstFaultWait << faults
			faults++
		case err != nil && isFault(resp, err) && ctx.Err() == nil:
			return nil, &forge.OutageError{Err: err}
		case err == nil && resp.StatusCode == http.StatusUnauthorized && t.refused != nil:
			t.refused()
			return nil, &forge.OutageError{Err: errors.New("GitHub no longer accepts the App's token; the next attempt asks for a new one")}
		case err == nil && lacksJSON(resp, body):
			return nil, errors.New("the answer is not GitHub's JSON; check the API's address, which on Enterprise Server ends in /api/v3")
		default:
			return resp, err
		}
		if err := t.wait(ctx, pause); err != nil {
			return nil, err
		}
	}
}

// send makes one attempt, and reads the whole answer.
func (t transport) send(original *http.Request) (resp *http.Response, body []byte, err error) {
	ctx, cancel := context.WithTimeoutCause(original.Context(), requestTimeout, errSlow)
	defer cancel()
	req := original.Clone(ctx)
	if t.token != "" {
		req.Header.Set("Authorization", "Bearer "+t.token)
	}
	if req.GetBody != nil {
		if req.Body, err = req.GetBody(); err != nil {
			return nil, nil, err
		}
	}
	if resp, err = t.next.RoundTrip(req); err != nil {
		return nil, nil, err
	}
	defer resp.Body.Close()
	if body, err = origin.ReadAll(resp.Body, maxResponseBytes); err != nil {
		return nil, nil, err
	}
	resp.Body = io.NopCloser(bytes.NewReader(body))
	return resp, body, nil
}

var errSlow = fmt.Errorf("GitHub did not answer within %v; try again later", requestTimeout)

func isFault(resp *http.Response, err error) bool {
	if err != nil {
		return !errors.Is(err, origin.ErrElsewhere) && !errors.Is(err, origin.ErrTooLarge)
	}
	return resp.StatusCode >= http.StatusInternalServerError
}

// lacksJSON spots a success that would otherwise decode as an empty list.
func lacksJSON(resp *http.Response, body []byte) bool {
	body = bytes.TrimSpace(body)
	return resp.StatusCode < http.StatusMultipleChoices && (len(body) == 0 || body[0] != '{' && body[0] != '[')
}

func isRateLimit(resp *http.Response, body []byte) bool {
	return resp.StatusCode == http.StatusTooManyRequests || resp.StatusCode == http.StatusForbidden &&
		(resp.Header.Get("Retry-After") != "" || isSpent(resp.Header) || bytes.Contains(body, []byte("rate limit")))
}

func isSpent(header http.Header) bool { return header.Get("X-RateLimit-Remaining") == "0" }

func limitWait(header http.Header, earlier int) time.Duration {
	if seconds, err := strconv.ParseUint(header.Get("Retry-After"), 10, 32); err == nil {
		return time.Duration(max(seconds, 1)) * time.Second
	}
	if reset, err := strconv.ParseUint(header.Get("X-RateLimit-Reset"), 10, 33); err == nil && isSpent(header) {
		// The reset is by GitHub's clock, in whole seconds.
		now, err := http.ParseTime(header.Get("Date"))
		if err != nil {
			now = time.Now()
		}
		return max(time.Unix(int64(reset)+1, 0).Sub(now), time.Second)
	}
	return firstLimitWait << earlier
}

func (t transport) limitError(pause time.Duration) error {
	remedy := fmt.Sprintf("try again in %v", pause.Round(time.Second))
	if t.token == "" {
		remedy += ", or set GITHUB_TOKEN for a higher limit"
	}
	return &forge.OutageError{Err: errors.New("GitHub's rate limit is used up; " + remedy), Wait: pause}
}

func sleep(ctx context.Context, pause time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(pause):
		return nil
	}
}
