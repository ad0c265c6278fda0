package run

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"assay/internal/command/claims"
	"assay/internal/diff"
	"assay/internal/git"
	"assay/internal/report"
)

// LocalTarget names a change in a repository on this machine.
type LocalTarget struct {
	Dir string
	// Base is empty for the default branch. Head is empty for the current branch
	// with its uncommitted work.
	Base, Head string
	// Staged takes the place of both: the change is what `git commit` would record.
	Staged bool
}

type localRepo struct {
	*git.Local
	target LocalTarget
	head   git.ID
	policy policy
}

func openLocal(ctx context.Context, target LocalTarget) (*localRepo, error) {
	local, err := git.Open(ctx, cmp.Or(target.Dir, "."))
	if err != nil {
		return nil, err
	}
	repo := &localRepo{Local: local, target: target}
	if err := repo.pin(ctx); err != nil {
		return nil, errors.Join(err, local.Close())
	}
	return repo, nil
}

func (l *localRepo) pin(ctx context.Context) (err error) {
	if l.target.Staged {
		return l.pinStaged(ctx)
	}
	if l.head, err = l.Resolve(ctx, cmp.Or(l.target.Head, "HEAD")); err != nil {
		return err
	}
	name := l.target.Base
	if name == "" {
		if name, err = l.DefaultBranch(ctx); err != nil {
			return err
		}
	}
	base, err := l.Resolve(ctx, name)
	l.policy = newPolicy(l.Store, base, strings.TrimPrefix(strings.TrimPrefix(name, "refs/heads/"), "refs/remotes/"))
	return err
}

func (l *localRepo) snapshot(ctx context.Context, ignored func(string) bool) (snapshot, error) {
	if l.target.Staged {
		return l.stagedSnapshot(ctx, ignored)
	}
	base, err := l.MergeBase(ctx, l.policy.commit, l.head)
	if err != nil {
		return snapshot{}, err
	}
	s := snapshot{
		change:  &diff.Change{},
		subject: report.Subject{Base: string(base), Head: string(l.head), BaseName: l.policy.name, HeadName: cmp.Or(l.target.Head, "HEAD")},
		policy:  l.policy,
		tip:     l.policy.commit,
	}
	if s.change.Commits, err = l.Commits(ctx, base, l.head); err != nil {
		return snapshot{}, err
	}
	if l.target.Head == "" && l.HasWorkTree() {
		s.change.Files, s.subject.Uncommitted, err = l.WorkingFiles(ctx, base, l.head, ignored)
	} else {
		s.change.Files, err = l.Files(ctx, base, l.head, ignored)
	}
	return s, err
}

func (l *localRepo) claimsJob(s snapshot) claims.Job {
	job := s.claimsJob()
	if s.subject.Uncommitted {
		job.Work = l.Local
	}
	job.At = func(ctx context.Context, commit string) (*git.Tree, error) {
		id, err := l.Resolve(ctx, commit)
		return l.Tree(id), err
	}
	return job
}

func (l *localRepo) trees(s snapshot) trees {
	sides := s.trees()
	if s.subject.Uncommitted {
		sides.head = l.Snapshot()
	}
	return sides
}
