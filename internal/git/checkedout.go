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
)

// CheckedOut reports whether dir, or a folder up to two levels below it, is a work
// tree whose HEAD is head or descends from it. In a shallow clone it sees one
// commit past the cut, which is enough for a merge cloned at depth 1.
func CheckedOut(ctx context.Context, dir string, head ID) (bool, error) {
	if err := checkIDs(head); err != nil {
		return false, err
	}
	if dir == "" {
		return false, nil
	}
	found, err := checkedOutBelow(ctx, dir, head, 2)
	if err != nil {
		return false, fmt.Errorf("cannot tell what is checked out in %s: %w", dir, err)
	}
	return found, nil
}

// checkedOutBelow goes on after an error, since a yes from elsewhere settles it.
func checkedOutBelow(ctx context.Context, dir string, head ID, levels int) (bool, error) {
	if info, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) || err == nil && !info.IsDir() {
		return false, nil
	}
	entries, failure := os.ReadDir(dir)
	for _, entry := range entries {
		var found bool
		var err error
		if entry.Name() == ".git" {
			found, err = workTreeHolds(ctx, dir, head)
		} else if levels > 0 && !entry.Type().IsRegular() {
			found, err = checkedOutBelow(ctx, filepath.Join(dir, entry.Name()), head, levels-1)
		}
		if found {
			return true, nil
		}
		if failure == nil {
			failure = err
		}
	}
	return false, failure
}

func workTreeHolds(ctx context.Context, dir string, head ID) (bool, error) {
	local, err := Open(ctx, dir)
	if err != nil {
		return false, err
	}
	defer local.Close()

	output, err := local.user.run(ctx, "rev-parse", "--verify", "--quiet", "HEAD")
	if answeredNo(err) {
		// A branch with no commits still has a name; a damaged one does not.
		_, err = local.user.run(ctx, "symbolic-ref", "HEAD")
		return false, err
	}
	if err != nil {
		return false, err
	}
	return local.descends(ctx, ID(strings.TrimSpace(output)), head)
}

func (l *Local) descends(ctx context.Context, commit, ancestor ID) (bool, error) {
	if _, _, err := l.readCommit(ancestor); !errors.Is(err, errMissingObject) {
		if _, err := l.user.run(ctx, "merge-base", "--is-ancestor", string(ancestor), string(commit)); !answeredNo(err) {
			return err == nil, err
		}
	}
	if !l.shallow {
		return false, nil
	}
	edges, err := l.user.run(ctx, "rev-list", "--max-parents=0", string(commit), "--")
	if err != nil {
		return false, err
	}
	for _, edge := range splitIDs(edges) {
		if _, parents, err := l.readCommit(edge); err != nil || slices.Contains(parents, ancestor) {
			return err == nil, err
		}
	}
	return false, nil
}
