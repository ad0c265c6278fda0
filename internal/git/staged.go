package git

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
)

// Staged returns the tree that `git commit` would record. Only the private store holds it.
// It must not run beside [Local.WorkingFiles], whose private index it shares.
func (l *Local) Staged(ctx context.Context) (ID, error) {
	if !l.HasWorkTree() {
		return "", errNoWorkTree
	}
	stage, err := l.newStage(ctx)
	if err != nil {
		return "", err
	}
	// For `commit -a` and `commit PATH`, git hands its hooks another index.
	if index := os.Getenv("GIT_INDEX_FILE"); index != "" {
		if !filepath.IsAbs(index) {
			index = filepath.Join(l.workTree, index)
		}
		// As to git, an index that is not there is an empty one.
		if err := errors.Join(os.RemoveAll(filepath.Join(l.dir, stageIndex)), l.borrow(index, stageIndex)); err != nil {
			return "", err
		}
	}
	output, err := stage.git.run(ctx, "write-tree", "--missing-ok")
	if exit, ok := errors.AsType[*exitError](err); ok && strings.Contains(exit.stderr, ": unmerged (") {
		return "", usagef("some files are still in conflict; resolve them and `git add` them first")
	}
	return ID(strings.TrimSpace(output)), err
}

// Unborn reports whether the current branch has no commit yet.
func (l *Local) Unborn(ctx context.Context) (bool, error) {
	_, err := l.user.run(ctx, "rev-parse", "--verify", "--quiet", "HEAD")
	if answeredNo(err) {
		return true, nil
	}
	return false, err
}

// EmptyTree returns what a first commit is compared with.
func (l *Local) EmptyTree(ctx context.Context) (ID, error) {
	output, err := l.git.run(ctx, "mktree")
	return ID(strings.TrimSpace(output)), err
}
