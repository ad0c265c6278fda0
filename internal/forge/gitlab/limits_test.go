package gitlab

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strconv"
	"strings"
	"testing"
	"time"

	"assay/internal/forge/rest"
)

// listing serves a list of that many entries at each path with the ending, and an empty one elsewhere.
func listing(t *testing.T, ending string, entries int) *Client {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		page, _ := strconv.Atoi(r.FormValue("page"))
		left := entries - (page-1)*pageSize
		switch {
		case strings.HasSuffix(r.URL.Path, "/user"):
			fmt.Fprint(w, `{"id": 1, "username": "bot"}`)
		case strings.HasSuffix(r.URL.Path, ending):
			if left > pageSize {
				w.Header().Set("X-Next-Page", fmt.Sprint(page+1))
			}
			fmt.Fprintf(w, `[%s{"iid": 1}]`, strings.Repeat(`{"iid": 1},`, min(left, pageSize)-1))
		default:
			fmt.Fprint(w, "[]")
		}
	}))
	t.Cleanup(server.Close)
	return must(New(rest.Options{URL: must(url.Parse(server.URL)), Repo: "g/p", Token: "token", Wait: noWait}))
}

func TestAListPastItsLimitIsAnError(t *testing.T) {
	ctx := t.Context()
	for ending, list := range map[string]struct {
		most int
		read func(*Client) error
	}{
		"/notes":          {maxPages * pageSize, func(c *Client) error { return errOf(c.OwnComments(ctx, 1, "marker")) }},
		"/discussions":    {maxPages * pageSize, func(c *Client) error { return errOf(c.OwnThreads(ctx, 1, "marker")) }},
		"/statuses":       {maxRecentPages * pageSize, func(c *Client) error { return errOf(c.CheckRuns(ctx, strings.Repeat("a", 40))) }},
		"/merge_requests": {maxRecentMergeRequests, func(c *Client) error { return errOf(c.OwnCommentsSince(ctx, time.Now(), "marker")) }},
	} {
		is(t, ending, list.read(listing(t, ending, list.most)), nil)
		if err := list.read(listing(t, ending, list.most+1)); !strings.Contains(fmt.Sprint(err), fmt.Sprintf("longer than the %d entries", list.most)) {
			t.Errorf("%s: got %v", ending, err)
		}
	}
}
