package run

import (
	"context"

	"assay/internal/diff"
	"assay/internal/git"
	"assay/internal/report"
)

// snapshot is a change, pinned to commits.
type snapshot struct {
	change  *diff.Change
	subject report.Subject
	policy  policy
}

// policy is the commit that settings and guidance come from. It is never the head.
type policy struct {
	*git.Tree
	store  *git.Store
	commit git.ID
	name   string
}

func newPolicy(store *git.Store, commit git.ID, name string) policy {
	return policy{Tree: store.Tree(commit), store: store, commit: commit, name: name}
}

func (p policy) Marked(ctx context.Context, attribute string, paths []string) (map[string]bool, error) {
	return p.store.Marked(ctx, p.commit, attribute, paths)
}
