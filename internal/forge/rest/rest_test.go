package rest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"reflect"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"assay/internal/forge"
	"assay/internal/origin"
)

type refusal int

func (r refusal) Error() string { return "refused" }

var service = Service{
	Name: "Forge", TokenName: "FORGE_TOKEN", Address: "FORGE_URL", Header: "Private-Token", GitUser: "user",
	Rejects: []int{http.StatusConflict}, NoContent: true,
	Refusal: func(err error) (int, string) {
		status, _ := errors.AsType[refusal](err)
		return int(status), "sesame\n::error::" + strings.Repeat("x", 5000)
	},
}

// exchange is one call through a client, and what that caused.
type exchange struct {
	requests int
	waits    []time.Duration
	err      error
}

// call sends a body that can be read only once.
func call(ctx context.Context, t *testing.T, method string, handler http.HandlerFunc) (e exchange) {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		e.requests++
		body, _ := io.ReadAll(r.Body)
		equal(t, r.Header.Get("Private-Token")+" "+string(body), "sesame content")
		handler(w, r)
	}))
	defer server.Close()
	base, _ := url.Parse(server.URL)
	client, err := service.Client(Options{URL: base, Token: " sesame\r\n", Wait: func(_ context.Context, pause time.Duration) error {
		e.waits = append(e.waits, pause)
		return nil
	}})
	if err != nil {
		t.Fatal(err)
	}
	req, _ := http.NewRequestWithContext(ctx, method, server.URL, strings.NewReader("content"))
	var resp *http.Response
	if resp, e.err = client.Do(req); e.err == nil {
		resp.Body.Close()
	}
	return e
}

func answering(status int, body string, headers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for _, header := range headers {
			name, value, _ := strings.Cut(header, ": ")
			w.Header().Set(name, value)
		}
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func says(t *testing.T, err error, words string) {
	t.Helper()
	if !strings.Contains(fmt.Sprint(err), words) {
		t.Errorf("got the error %v, want one with %q", err, words)
	}
}

func TestOnlyWhatIsSafeIsSentAgainAfterAFault(t *testing.T) {
	ctx := t.Context()
	sent := func(ctx context.Context, method string) int {
		return call(ctx, t, method, answering(http.StatusBadGateway, "")).requests
	}
	equal(t, []int{sent(ctx, "GET"), sent(ctx, "PUT"), sent(Harmless.In(ctx), "POST"), sent(NotJSON.In(Harmless.In(ctx)), "POST")}, []int{3, 3, 3, 3})
	equal(t, []int{sent(ctx, "POST"), sent(NowOrNever.In(ctx), "PUT"), sent(Harmless.In(NowOrNever.In(ctx)), "POST")}, []int{1, 1, 1})
}

func TestARateLimitSaysHowLongToWait(t *testing.T) {
	const date = "Date: Mon, 01 Jan 2024 00:00:00 GMT"
	for header, want := range map[string]time.Duration{
		"Retry-After: 7": 7 * time.Second, "RateLimit-Reset: 1704067220": 21 * time.Second, "RateLimit-Reset: 1704067100": time.Second,
		"RateLimit-Reset: 9": 10 * time.Second, "RateLimit-Reset: soon": time.Minute, "X-RateLimit-Reset: 1704067220": time.Minute,
	} {
		e := call(t.Context(), t, "POST", answering(http.StatusTooManyRequests, "Retry later", date, header))
		says(t, e.err, "Forge's rate limit is used up")
		equal(t, []time.Duration{e.waits[0], time.Duration(e.requests)}, []time.Duration{want, 4})
	}
	outage, _ := errors.AsType[*forge.OutageError](call(t.Context(), t, "GET", answering(http.StatusTooManyRequests, "", "Retry-After: 3600")).err)
	equal(t, outage.Wait, time.Hour)
	equal(t, call(t.Context(), t, "GET", answering(http.StatusForbidden, "rate limit", "Retry-After: 1")), exchange{requests: 1})
}

func TestASuccessIsJSONUnlessItMayBeOtherwise(t *testing.T) {
	ctx := t.Context()
	for _, body := range []string{"", "null", "<html>Sign in</html>"} {
		says(t, call(ctx, t, "DELETE", answering(http.StatusOK, body)).err, "not Forge's JSON; check FORGE_URL")
		equal(t, call(NotJSON.In(ctx), t, "GET", answering(http.StatusOK, body)).err, nil)
	}
	equal(t, call(ctx, t, "DELETE", answering(http.StatusNoContent, "")).err, nil)
	says(t, call(ctx, t, "GET", answering(http.StatusNoContent, "")).err, "JSON")

	tooLarge := strings.Repeat(" ", maxResponseBytes-1) + "[]"
	equal(t, call(NotJSON.In(ctx), t, "GET", answering(http.StatusOK, tooLarge[1:])).err, nil)
	huge := call(ctx, t, "GET", answering(http.StatusOK, tooLarge))
	says(t, huge.err, "too large")
	equal(t, huge.requests, 1)
}

func TestRedirectsStayOnTheOriginAndKeepTheMethod(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("another origin was reached") }))
	defer elsewhere.Close()
	post := func(target string, status int) error {
		return call(t.Context(), t, "POST", func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/moved" {
				fmt.Fprint(w, "{}")
			} else {
				http.Redirect(w, r, target, status)
			}
		}).err
	}
	equal(t, post("/moved", http.StatusTemporaryRedirect), nil)
	says(t, post("/moved", http.StatusMovedPermanently), "redirected")
	says(t, post("/loop", http.StatusTemporaryRedirect), "redirected")
	says(t, post(elsewhere.URL, http.StatusTemporaryRedirect), origin.ErrElsewhere.Error())
}

// silent is a network that never answers.
type silent struct{}

func (silent) RoundTrip(req *http.Request) (*http.Response, error) {
	<-req.Context().Done()
	return nil, context.Cause(req.Context())
}

func TestEachAttemptHasATimeLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for method, want := range map[string]time.Duration{http.MethodPost: 30 * time.Second, http.MethodGet: 91500 * time.Millisecond} {
			start := time.Now()
			req, _ := http.NewRequestWithContext(t.Context(), method, "http://127.0.0.1", nil)
			_, err := transport{Service: service, next: silent{}, wait: Sleep}.RoundTrip(req) //nolint:bodyclose // There is no response.
			says(t, err, "Forge did not answer")
			equal(t, time.Since(start), want)
		}
	})
}

func TestCancellingEndsAWait(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	equal(t, Sleep(ctx, time.Hour), context.Canceled)
}

func TestAFailureIsOneShortLineOfItsKindWithNoToken(t *testing.T) {
	task := Task{Doing: "post", Needs: "write access"}
	for status, words := range map[refusal]string{
		401: "expired or revoked", 403: "grant write access", 404: "did not find", 409: "rejected", 422: "status 422", 500: "try again",
	} {
		err := service.Failed(task, status, "sesame\n")
		says(t, err, words)
		if text := err.Error(); strings.Contains(text, "sesame") || strings.Contains(text, "\n") || len(text) > 400 {
			t.Errorf("status %d: %s", status, text)
		}
		_, lacksRight := errors.AsType[*forge.RightError](err)
		_, isOutage := errors.AsType[*forge.OutageError](err)
		equal(t, []bool{lacksRight, errors.Is(err, forge.ErrRejected), isOutage}, []bool{status == 403, status == 409, status == 500})
	}
	says(t, service.Failed(task, refusal(401), ""), "set FORGE_TOKEN")
	equal(t, service.Failed(task, nil, ""), nil)
}

func TestAListIsWholeOrAnError(t *testing.T) {
	list := func(last int) ([]int, error) {
		return Collect(3, func(n int) bool { return n > 0 }, func(page int) ([]int, bool, error) { return []int{page, 0}, page < last, nil })
	}
	whole, _ := list(3)
	equal(t, whole, []int{1, 2, 3})
	cut, err := list(4)
	equal(t, cut, nil)
	says(t, err, "longer than the 6 entries")
	equal(t, []bool{HasNext(http.Header{"X-Next-Page": {"2"}}), HasNext(http.Header{"X-Next-Page": {""}, "Link": {`<x>; rel="prev"`}})}, []bool{true, false})
}
