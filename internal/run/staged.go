package run

import (
	"context"

	"assay/internal/diff"
	"assay/internal/report"
)

// pinStaged takes HEAD for the base, which every branch has, or before a first commit an empty tree.
func (l *localRepo) pinStaged(ctx context.Context) error {
	unborn, err := l.Unborn(ctx)
	if err != nil {
		return err
	}
	name := "HEAD"
	if unborn {
		name = "an empty tree"
		l.head, err = l.EmptyTree(ctx)
	} else {
		l.head, err = l.Resolve(ctx, name)
	}
	l.policy = newPolicy(l.Store, l.head, name)
	return err
}

// stagedSnapshot has the index's tree for its head, so that nothing is read from the work tree.
func (l *localRepo) stagedSnapshot(ctx context.Context, ignored func(string) bool) (snapshot, error) {
	tree, err := l.Staged(ctx)
	if err != nil {
		return snapshot{}, err
	}
	files, err := l.Files(ctx, l.head, tree, ignored)
	return snapshot{
		change:  &diff.Change{Files: files},
		subject: report.Subject{Base: string(l.head), Head: string(tree), BaseName: l.policy.name, HeadName: "what is staged"},
		policy:  l.policy,
		tip:     l.head,
	}, err
}
