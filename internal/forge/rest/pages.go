package rest

import (
	"fmt"
	"net/http"
	"strings"
)

// Collect reads a list to its end, from page 1, and returns the items that pass keep.
// A list of more pages than that is an error.
func Collect[T any](pages int, keep func(T) bool, fetch func(page int) (items []T, more bool, err error)) ([]T, error) {
	var kept []T
	read := 0
	for page := 1; page <= pages; page++ {
		items, more, err := fetch(page)
		if err != nil {
			return nil, err
		}
		read += len(items)
		for _, item := range items {
			if keep(item) {
				kept = append(kept, item)
			}
		}
		if !more {
			return kept, nil
		}
	}
	return nil, fmt.Errorf("the list is longer than the %d entries that Assay reads", read)
}

// Everything keeps each item of a list.
func Everything[T any](T) bool { return true }

// HasNext takes from an answer only that there is another page, never where.
func HasNext(header http.Header) bool {
	return header.Get("X-Next-Page") != "" || strings.Contains(strings.Join(header.Values("Link"), ","), `rel="next"`)
}
