package git

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"assay/internal/diff"
	"assay/internal/filekind"
)

// listAndFetch is list for a store that lacks blobs. It fetches those that load will open.
func (s *Store) listAndFetch(ctx context.Context, base, head ID, ignored func(string) bool) ([]changed, error) {
	ctx, cancel := s.upstream.timed(ctx)
	defer cancel()
	// Only exact renames can be found without content.
	list, err := listChanges(ctx, s.git.printing(maxListingBytes), base, head, "--find-renames=100%")
	if err != nil {
		return nil, err
	}
	if err := s.Tree(head).checkHolds(list); err != nil {
		return nil, err
	}

	var wanted []changed
	for i := range list {
		if file := &list[i]; !file.isIgnored(ignored) {
			file.oldSkipped = isFile(file.OldMode) && filekind.HasBinaryName(file.OldPath)
			wanted = append(wanted, *file)
		}
	}
	if err := s.fetchBlobs(ctx, wanted); err != nil {
		return nil, err
	}
	if err := s.fetchOldText(ctx, list); err != nil {
		return nil, err
	}
	return s.pairRenames(ctx, list, ignored)
}

func (s *Store) fetchBlobs(ctx context.Context, files []changed) error {
	return s.upstream.fetchBlobs(ctx, splitIDs(strings.Join(blobsOf(files), " ")))
}

// fetchOldText gets the old side of each file that has a binary's name and proves
// to hold text. The new side is always read, because a name can lie.
func (s *Store) fetchOldText(ctx context.Context, list []changed) error {
	var text []changed
	for i := range list {
		file := &list[i]
		if !file.oldSkipped || !isFile(file.Mode) {
			continue
		}
		// When this fails, so will load, which knows what to say.
		if after, err := s.side(file.Mode, file.newID); err == nil && !filekind.IsBinary(file.Path, after) {
			file.oldSkipped = false
			text = append(text, *file)
		}
	}
	return s.fetchBlobs(ctx, text)
}

// pairRenames finds the files that were moved and edited. Git is shown only those
// that were fetched, since it would open every added and deleted file.
func (s *Store) pairRenames(ctx context.Context, list []changed, ignored func(string) bool) ([]changed, error) {
	var deleted, added strings.Builder
	for _, file := range list {
		switch {
		case file.isIgnored(ignored) || file.oldSkipped:
		case file.Kind == diff.Deleted:
			fmt.Fprintf(&deleted, "%s %s\t%s\x00", file.OldMode, file.oldID, file.Path)
		case file.Kind == diff.Added:
			fmt.Fprintf(&added, "%s %s\t%s\x00", file.Mode, file.newID, file.Path)
		}
	}
	if deleted.Len() == 0 || added.Len() == 0 {
		return list, nil
	}
	before, err := s.makeTree(ctx, deleted.String())
	if err != nil {
		return nil, err
	}
	after, err := s.makeTree(ctx, added.String())
	if err != nil {
		return nil, err
	}
	pairs, err := s.list(ctx, before, after)
	if err != nil {
		return nil, err
	}

	movedTo, movedFrom := map[string]changed{}, map[string]bool{}
	for _, pair := range pairs {
		if pair.Kind == diff.Renamed {
			movedTo[pair.Path], movedFrom[pair.OldPath] = pair, true
		}
	}
	for i, file := range list {
		if pair, ok := movedTo[file.Path]; ok {
			list[i] = pair
		}
	}
	return slices.DeleteFunc(list, func(file changed) bool { return file.Kind == diff.Deleted && movedFrom[file.Path] }), nil
}

func (s *Store) makeTree(ctx context.Context, entries string) (ID, error) {
	dir, err := os.MkdirTemp(s.dir, "index-")
	if err != nil {
		return "", err
	}
	git := s.git.with("GIT_INDEX_FILE=" + filepath.Join(dir, "index"))
	if _, err := git.feed(ctx, entries, "update-index", "-z", "--index-info"); err != nil {
		return "", err
	}
	tree, err := git.run(ctx, "write-tree", "--missing-ok")
	return ID(strings.TrimSpace(tree)), err
}

// checkHolds refuses a change unless each path in it names one file, the one that
// was listed. A path such as "vendor/../main.go" could otherwise pass as ignored.
func (t *Tree) checkHolds(list []changed) error {
	seen := map[string]bool{}
	for _, file := range list {
		sound := !seen[file.Path]
		seen[file.Path] = true
		if sound && file.Kind != diff.Deleted {
			found, err := t.lookup(file.Path)
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
			sound = found.id == file.newID && !slices.ContainsFunc(strings.Split(file.Path, "/"), isReservedName)
		}
		if !sound {
			return fmt.Errorf("the head's tree is malformed at %.200q; make the commit again with ordinary git commands", file.Path)
		}
	}
	return nil
}

func isReservedName(name string) bool {
	return name == "" || name == "." || name == ".." || strings.EqualFold(name, ".git")
}
