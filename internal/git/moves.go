package git

import (
	"context"
	"path"
	"slices"

	"assay/internal/diff"
)

// MovedSince maps the paths of an earlier commit to those that the same files have in t.
// Of the files that were edited as well as moved it seeks only the named ones, and only
// under the same extension, since their content may have to be fetched.
func (t *Tree) MovedSince(ctx context.Context, earlier *Tree, names []string) (map[string]string, error) {
	if err := t.store.checkExtent(ctx, earlier.root, t.root); err != nil {
		return nil, err
	}
	list, err := listChanges(ctx, t.git.printing(maxListingBytes), earlier.root, t.root, "--find-renames=100%")
	if err != nil {
		return nil, err
	}
	moved := map[string]string{}
	collect := func(list []changed) {
		for _, file := range list {
			if file.Kind == diff.Renamed {
				moved[file.OldPath] = file.Path
			}
		}
	}
	collect(list)

	names = slices.Sorted(slices.Values(names))
	var unpaired []changed
	extensions := map[string]bool{}
	for _, file := range list {
		if _, named := slices.BinarySearch(names, file.Path); named && file.Kind == diff.Deleted {
			unpaired, extensions[path.Ext(file.Path)] = append(unpaired, file), true
		}
	}
	for _, file := range list {
		if file.Kind == diff.Added && extensions[path.Ext(file.Path)] {
			unpaired = append(unpaired, file)
		}
	}
	if len(unpaired) == 0 || len(unpaired) > maxMoveCandidates {
		return moved, nil
	}
	if t.upstream != nil {
		if err := t.store.fetchBlobs(ctx, unpaired); err != nil {
			return moved, err
		}
	}
	list, err = t.store.pairRenames(ctx, unpaired, func(string) bool { return false })
	collect(list)
	return moved, err
}
