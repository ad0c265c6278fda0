package github

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"assay/internal/forge/github/githubtest"
)

func TestRateLimitsAreWaitedOut(t *testing.T) {
	w := newWorld(t)
	const minute = time.Minute
	for _, c := range []struct {
		limit   githubtest.RateLimit
		waits   []time.Duration
		givesUp bool
	}{
		{githubtest.RateLimit{Requests: 1, Wait: 7 * time.Second}, []time.Duration{7 * time.Second}, false},
		{githubtest.RateLimit{Requests: 1, Wait: 5 * minute, Status: 429}, []time.Duration{5 * minute}, false},
		{githubtest.RateLimit{Requests: 1, Wait: 2 * minute, Primary: true}, []time.Duration{2*minute + time.Second}, false},
		{githubtest.RateLimit{Requests: 3}, []time.Duration{minute, 2 * minute, 4 * minute}, false},
		{githubtest.RateLimit{Requests: 4, Wait: time.Second}, []time.Duration{time.Second, time.Second, time.Second}, true},
		{githubtest.RateLimit{Requests: 1, Wait: 5*minute + time.Second}, nil, true},
		{githubtest.RateLimit{Requests: 1, Wait: time.Hour, Primary: true}, nil, true},
	} {
		w.waits = nil
		w.Limit(c.limit)
		err := errOf(w.workflow().Writer().CreateComment(t.Context(), 1, someText))
		if c.givesUp {
			fails(t, err, nil, "rate limit is used up; try again in")
		} else {
			succeeds(t, err)
		}
		equal(t, w.waits, c.waits)
		w.spent(len(c.waits) + 1)
	}
	equal(t, len(w.pr.Comments()), 4)
}

func TestFaultsAreRetriedTwiceWhereThatIsHarmless(t *testing.T) {
	w := newWorld(t)
	ctx, client := t.Context(), w.workflow()
	id := must(client.Writer().CreateComment(ctx, 1, someText))
	w.spent(1)
	for _, request := range []func() error{
		func() error { return errOf(client.PullRequest(ctx, 1)) },
		func() error { return client.Writer().EditComment(ctx, 1, id, text("edited")) },
		func() error { return client.Writer().RemoveLabel(ctx, 1, "x") },
	} {
		w.waits = nil
		w.Before(nil)
		w.Fail(githubtest.Fault{Nth: 1, Status: 503})
		fails(t, request(), nil, "status 503; try again")
		equal(t, w.waits, []time.Duration{time.Second / 2, time.Second})

		w.Before(func(githubtest.Request) {
			if len(w.Requests()) == w.counted+5 {
				w.Heal()
			}
		})
		succeeds(t, request())
		w.spent(6)
	}
	equal(t, w.pr.Comments()[0].Body, "edited")
}

// elsewhere is another origin, which nothing should reach.
func elsewhere(t *testing.T) string {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s reached another origin", r.URL) }))
	t.Cleanup(server.Close)
	return server.URL
}

func TestALinkHeaderSaysOnlyThatThereIsMore(t *testing.T) {
	other := elsewhere(t)
	for past := range 2 {
		pages := 0
		client := stub(t, func(w http.ResponseWriter, r *http.Request) {
			pages++
			equal(t, r.FormValue("page"), fmt.Sprint(pages))
			equal(t, r.FormValue("per_page"), fmt.Sprint(pageSize))
			if pages < maxPages+past {
				w.Header().Set("Link", "<"+other+`/x?after=abc>; rel="next"`)
			}
			fmt.Fprint(w, `[null]`)
		})
		if err := errOf(client.OwnComments(t.Context(), 1, marker)); past == 0 {
			succeeds(t, err)
		} else {
			fails(t, err, nil, "50 entries")
		}
		equal(t, pages, maxPages)
	}
}

func TestABrokenAnswerIsNeverAnEmptyList(t *testing.T) {
	for answer, words := range map[string]string{
		"": "/api/v3", "null": "/api/v3", "<html>Sign in</html>": "/api/v3", `[{"id":`: "JSON", `{}`: "json",
	} {
		client := stub(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, answer) })
		fails(t, errOf(client.OwnComments(t.Context(), 1, marker)), nil, words)
	}
}
