package github

import (
	"fmt"
	"strings"

	gh "github.com/google/go-github/v93/github"
)

const (
	pageSize = 100
	maxPages = 50
	// maxRecentPages is for lists that span the repository, which any stranger can lengthen.
	maxRecentPages = 10
)

// collect reads a list to its end, and returns the items that pass keep. Of a Link
// header it takes only that there is more, never where.
func collect[T any](pages int, keep func(T) bool, fetch func(gh.ListOptions) ([]T, *gh.Response, error)) ([]T, error) {
	var kept []T
	for page := 1; page <= pages; page++ {
		items, resp, err := fetch(gh.ListOptions{Page: page, PerPage: pageSize})
		if err != nil {
			return nil, err
		}
		for _, item := range items {
			if keep(item) {
				kept = append(kept, item)
			}
		}
		if !strings.Contains(strings.Join(resp.Header.Values("Link"), ","), `rel="next"`) {
			return kept, nil
		}
	}
	return nil, fmt.Errorf("the list is longer than the %d entries that Assay reads", pages*pageSize)
}
