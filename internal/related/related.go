// Package related chooses the code outside a diff that a reviewer would look up.
//
// The changed lines give leads: names, each with a weight. One search finds the files
// that hold them, and the likeliest are parsed. A lead's weight is then shared among the
// passages that define or use it, so a rare name counts for much and a common one for little.
package related

import (
	"context"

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

// finder is the state of one Find.
type finder struct {
	repo *lookup.Repo
	// sources are the files that were read, the changed ones first.
	sources []*source
	// origins are the changed files, deleted ones included.
	origins []string
	near    lookup.Place
	// mentioned holds every word of the changed files, and so the names of what they import.
	mentioned map[string]bool
	leads     leads
	// spread is how many files of the repository hold each name.
	spread   map[string]int
	passages []*passage
	// parseBytes is what may still be parsed.
	parseBytes int
	// lines counts what was admitted.
	lines int
}

func newFinder(repo *lookup.Repo) *finder {
	return &finder{repo: repo, mentioned: map[string]bool{}, leads: leads{}, spread: map[string]int{}, parseBytes: maxChangedBytes}
}

// Enclosing is like [Find], for just the code around each hunk. It searches nothing.
func Enclosing(ctx context.Context, repo *lookup.Repo, files []*diff.File, budgetBytes int) ([]Snippet, error) {
	f := newFinder(repo)
	if err := f.readChange(ctx, files); err != nil {
		return nil, err
	}
	return fit(f.passages, budgetBytes), context.Cause(ctx)
}

// Find returns snippets, best first, whose text fits the budget. None repeats a line of
// the hunks or of another. [lookup.Repo.Partial] tells whether its search covered everything.
func Find(ctx context.Context, repo *lookup.Repo, files []*diff.File, budgetBytes int) ([]Snippet, error) {
	if budgetBytes <= 0 {
		return nil, nil
	}
	f := newFinder(repo)
	if err := f.readChange(ctx, files); err != nil {
		return nil, err
	}
	if err := f.readCandidates(ctx, files, budgetBytes); err != nil {
		return nil, err
	}
	f.follow(f.leads)
	for range furtherSteps {
		f.follow(f.furtherLeads())
	}
	f.addNeighbours()
	return fit(f.passages, budgetBytes), context.Cause(ctx)
}
