package run

import (
	"context"

	"assay/internal/command/claims"
	"assay/internal/diff"
	"assay/internal/git"
	"assay/internal/report"
)

// snapshot is a change, pinned to commits.
type snapshot struct {
	change  *diff.Change
	subject report.Subject
	policy  policy
	// tip is the branch that the change is compared with, as it is today.
	tip git.ID
}

// trees are the two sides of a change.
type trees struct{ base, head *git.Tree }

func (s snapshot) trees() trees {
	return trees{s.policy.store.Tree(git.ID(s.subject.Base)), s.policy.store.Tree(git.ID(s.subject.Head))}
}

// claimsJob names the commits whose claims and files are read.
func (s snapshot) claimsJob() claims.Job {
	sides := s.trees()
	job := claims.Job{Change: s.change, Base: sides.base, Head: sides.head}
	if string(s.tip) != s.subject.Base {
		job.Tip = s.policy.store.Tree(s.tip)
	}
	return job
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
