package git

import (
	"context"
	"errors"
	"fmt"
	"strconv"
)

const maxChangedFolders = 200_000

var (
	errTooManyFiles   = fmt.Errorf("the change has over %d files; review it in parts with --base and --head", maxChangedFiles)
	errTooManyFolders = fmt.Errorf("the change has over %d folders; review it in parts with --base and --head", maxChangedFolders)
	errTooManyPaths   = fmt.Errorf("the change's paths pass %s; review it in parts with --base and --head", byteSize(maxListingBytes))
)

func longPath(name string) error {
	return fmt.Errorf("the path %.80q is over %d bytes long; shorten it", name, maxPathBytes)
}

// extent counts what differs between two commits.
type extent struct {
	trees                     *Tree
	files, folders, pathBytes int
}

// checkExtent comes before git compares two commits. A dozen folders that each hold the next
// ten times are a billion paths, and git keeps every one in memory before it prints the first.
func (s *Store) checkExtent(ctx context.Context, base, head ID) error {
	err := (&extent{trees: s.Tree(head)}).walk(ctx, "", base, head)
	if errors.Is(err, errMissingObject) {
		return fmt.Errorf("cannot compare the commits: %w", errMissingObject)
	}
	return err
}

// walk takes the two sides of a folder. An absent one has no id.
func (e *extent) walk(ctx context.Context, prefix string, oldID, newID ID) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	var sides [2]map[string]entry
	for side, id := range [2]ID{oldID, newID} {
		if id == "" {
			continue
		}
		var err error
		if sides[side], err = e.trees.folder(id); err != nil {
			return err
		}
	}

	inner := map[string][2]ID{}
	for side, entries := range sides {
		for name, found := range entries {
			other, inBoth := sides[1-side][name]
			if found == other {
				continue
			}
			if len(prefix)+len(name) > maxPathBytes {
				return longPath(prefix + name)
			}
			if found.isFolder() {
				pair := inner[name]
				pair[side] = found.id
				inner[name] = pair
			} else if side == 1 || !inBoth || other.isFolder() {
				e.files, e.pathBytes = e.files+1, e.pathBytes+len(prefix)+len(name)
			}
		}
	}
	switch e.folders += len(inner); {
	case e.files > 2*maxChangedFiles: // A rename is two of these.
		return errTooManyFiles
	case e.folders > maxChangedFolders:
		return errTooManyFolders
	case e.pathBytes > maxListingBytes:
		return errTooManyPaths
	}
	for name, pair := range inner {
		if err := e.walk(ctx, prefix+name+"/", pair[0], pair[1]); err != nil {
			return err
		}
	}
	return nil
}

// isFolder goes by the bits that git does, whatever the others are. A mode that is no number
// counts as one too, so that it is looked into.
func (e entry) isFolder() bool {
	mode, err := strconv.ParseUint(string(e.mode), 8, 32)
	return err != nil || mode&0o170000 == 0o040000
}
