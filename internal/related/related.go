// Package related chooses the code outside a diff that a reviewer would look up.
package related

import (
	"context"
	"strings"

	"assay/internal/diff"
	"assay/internal/lookup"
)

// Snippet is a range of lines at the head. Nothing in it is masked.
type Snippet struct {
	Path          string
	Line, EndLine int
	// Text has a line break after each line. Why holds names from the repository.
	Text, Why string
}

// Find returns snippets, best first, that fit the budget.
func Find(_ context.Context, _ *lookup.Repo, files []*diff.File, budgetBytes int) (found []Snippet, err error) {
	for _, file := range files {
		if file.Content != diff.Text || file.Private != "" || len(file.Hunks) == 0 {
			continue
		}
		if first := file.Hunks[0].Lines[0].New; first > 1 {
			from := max(1, first-20)
			text := strings.Join(diff.SplitLines(file.New)[from-1:first-1], "\n") + "\n"
			if budgetBytes -= len(text); budgetBytes >= 0 {
				found = append(found, Snippet{file.Path, from, first - 1, text, "lines near the change"})
			}
		}
	}
	return found, nil
}
