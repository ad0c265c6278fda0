package github

import (
	gh "github.com/google/go-github/v93/github"

	"assay/internal/forge/rest"
)

const (
	pageSize = 100
	maxPages = 50
	// maxRecentPages is for lists that span the repository, which any stranger can lengthen.
	maxRecentPages = 10
)

// collect is [rest.Collect] for go-github's lists.
func collect[T any](pages int, keep func(T) bool, fetch func(gh.ListOptions) ([]T, *gh.Response, error)) ([]T, error) {
	return rest.Collect(pages, keep, func(page int) ([]T, bool, error) {
		items, resp, err := fetch(gh.ListOptions{Page: page, PerPage: pageSize})
		return items, err == nil && rest.HasNext(resp.Header), err
	})
}
