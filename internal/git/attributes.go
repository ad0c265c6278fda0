package git

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
)

const maxPatternFileBytes = 4 << 20

// Marked returns those of paths that a commit's own .gitattributes files give
// an attribute, as in `*.pb.go linguist-generated`.
func (s *Store) Marked(ctx context.Context, commit ID, attribute string, paths []string) (map[string]bool, error) {
	paths = plainPaths(paths)
	git, found, err := s.withPatternFiles(ctx, commit, ".gitattributes", paths)
	if err != nil || !found {
		return nil, err
	}
	return markedIn(ctx, git, attribute, paths)
}

// WorkMarked returns those of paths that have an attribute in the work tree.
func (l *Local) WorkMarked(ctx context.Context, attribute string, paths []string) (map[string]bool, error) {
	if !l.HasWorkTree() {
		return nil, errNoWorkTree
	}
	git := l.user.printing(maxListingBytes)
	git.dir = l.workTree
	return markedIn(ctx, git, attribute, plainPaths(paths))
}

func markedIn(ctx context.Context, git runner, attribute string, paths []string) (map[string]bool, error) {
	output, err := git.feed(ctx, joinNUL(paths), "check-attr", "-z", "--stdin", attribute)
	if err != nil {
		return nil, err
	}
	marked := map[string]bool{}
	for record := range slices.Chunk(splitNUL(output), 3) {
		if value := record[len(record)-1]; value != "unspecified" && value != "unset" && value != "false" {
			marked[record[0]] = true
		}
	}
	return marked, nil
}

// plainPaths leaves out names such as "../x", which a crafted tree can hold and
// at which git would stop.
func plainPaths(paths []string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(name string) bool { return !filepath.IsLocal(name) })
}

// withPatternFiles returns a runner whose work tree holds only the commit's files
// called name that bear on paths. Git then matches the patterns, as only git can,
// without seeing any other commit's.
func (s *Store) withPatternFiles(ctx context.Context, commit ID, name string, paths []string) (git runner, found bool, err error) {
	dir, err := os.MkdirTemp(s.dir, "patterns-")
	if err != nil {
		return runner{}, false, err
	}
	tree := s.Tree(commit)
	var files []string
	for _, folder := range Folders(paths) {
		files = append(files, path.Join(folder, name))
	}
	if err := tree.Prefetch(ctx, files); err != nil {
		return runner{}, false, err
	}
	for _, file := range files {
		content, err := tree.ReadFile(file, maxPatternFileBytes)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err == nil {
			err = s.write(path.Join(filepath.Base(dir), file), content)
		}
		if err != nil {
			return runner{}, false, fmt.Errorf("read %s at the base: %w", file, err)
		}
		found = true
	}
	return s.git.inWorkTree(dir).with("GIT_INDEX_FILE=" + dir + ".index"), found, nil
}
