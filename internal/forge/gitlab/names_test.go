package gitlab

import (
	"fmt"
	"math/rand/v2"
	"path"
	"strings"
	"testing"
)

func TestParsePath(t *testing.T) {
	for given, want := range map[string]string{
		"/g/p/-/merge_requests/7":                  "g/p 7",
		"/g/sub/p.js/-/merge_requests/7/diffs":     "g/sub/p.js 7",
		"g/p/-/merge_requests/7.patch":             "g/p 7",
		"/g/sub/p/merge_requests/7/":               "g/sub/p 7",
		"/g/p/merge_requests/1/-/merge_requests/7": "g/p/merge_requests/1 7",
		"/p/-/merge_requests/7":                    "", "/g/p/-/merge_requests/0": "", "/g/p/-/merge_requests/new": "", "/g/p/-/issues/7": "",
		"/g/../p/-/merge_requests/7": "", "/g%2Fx/p/-/merge_requests/7": "", "/g/p/-/blob/main/merge_requests/7": "", "/g/p/-/merge_requests/99999999999": "",
	} {
		got := ""
		if repo, number, ok := ParsePath(given); ok {
			got = fmt.Sprint(repo, " ", number)
		}
		equal(t, given, got, want)
	}
}

func TestAParsedPathNamesOnlyItself(t *testing.T) {
	random, parsed := rand.New(rand.NewPCG(8, 3)), 0
	for range 20_000 {
		given := jumble(random, "/g", "/p", "/g", "/p", "/", "/-", "/..", ".", "%2e", "?", "\n", "/merge_requests/7", "/-/merge_requests/7")
		repo, number, ok := ParsePath(given)
		if !ok {
			continue
		}
		parsed++
		again, _, _ := ParsePath(fmt.Sprintf("/%s/-/merge_requests/%d", repo, number))
		if again != repo || number != 7 || path.Clean(repo) != repo || strings.ContainsAny(repo, "%?\n") || !strings.HasPrefix(strings.TrimPrefix(given, "/"), repo+"/") {
			t.Fatalf("%q gave %q and %d", given, repo, number)
		}
	}
	equal(t, "some were parsed", parsed > 100, true)
}
