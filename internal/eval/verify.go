package eval

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"assay/internal/diff"
	"assay/internal/git"
	"assay/internal/syntax"
)

// verify checks a case's labels against the clone, since a wrong one would pass for a
// miss. It returns the change's files.
func (c Case) verify(ctx context.Context, dir string) ([]*diff.File, error) {
	repo, err := git.Open(ctx, dir)
	if err != nil {
		return nil, err
	}
	defer repo.Close()
	parent, err := repo.Resolve(ctx, c.Parent)
	if err != nil {
		return nil, err
	}
	head, err := repo.Resolve(ctx, c.Introducing)
	if err != nil {
		return nil, err
	}
	if base, err := repo.MergeBase(ctx, parent, head); err != nil {
		return nil, err
	} else if base != parent || base == head {
		return nil, errors.New(`"parent" does not come before "introducing"`)
	}
	files, err := repo.Files(ctx, parent, head, func(string) bool { return false })
	if err != nil {
		return nil, err
	}

	for _, place := range c.anchors() {
		if !slices.ContainsFunc(files, func(file *diff.File) bool { return file.Path == place.Path }) {
			return nil, fmt.Errorf("the change does not touch %s", place.Path)
		}
	}
	tree := repo.Tree(head)
	for _, place := range slices.Concat(c.anchors(), c.Needs) {
		text, err := tree.ReadRegular(place.Path, syntax.MaxBytes)
		if err != nil {
			return nil, fmt.Errorf("read %s at the introducing commit: %w", place.Path, err)
		}
		if lines := len(diff.SplitLines(diff.Clean(text))); place.Lines[1] > lines {
			return nil, fmt.Errorf("%s is past the end of the file, which has %d lines", place, lines)
		}
	}
	for _, place := range c.anchors() {
		if !slices.ContainsFunc(files, func(file *diff.File) bool { return overlap(headRanges(file.Path, file.Hunks), place) > -toleranceLines }) {
			return nil, fmt.Errorf("%s is over %d lines from any hunk; label the changed lines, as numbered at the introducing commit", place, toleranceLines)
		}
	}
	return files, nil
}

func (c Case) anchors() []Place { return append([]Place{{c.File, c.Lines}}, c.AlsoAt...) }
