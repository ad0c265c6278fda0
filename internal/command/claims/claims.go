// Package claims rechecks the sealed claims that a change touches, and reports them
// as findings. It writes nothing.
package claims

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"assay/internal/check"
	"assay/internal/diff"
	"assay/internal/git"
	"assay/internal/warrant/recheck"
)

// Job is one change, and the rules for its claims.
type Job struct {
	// Change has not been masked yet.
	Change *diff.Change
	// Base is the merge base. Tip is the base branch today, or nil if that is the same.
	Base, Tip, Head *git.Tree
	// Work, when set, is the work tree on top of Head.
	Work *git.Local
	// At returns the commit at which a claim was sealed.
	At func(ctx context.Context, commit string) (*git.Tree, error)
	// Fetches is set when a file that is read must first be downloaded.
	Fetches bool

	Checkers check.Set
	Trust    recheck.Trust
	// TryAdded also runs the claims that only the head has. They can add findings and remove none.
	TryAdded bool
	// Accepted maps a claim to the maintainer who accepted it for this head.
	Accepted map[string]string
}

// Run rechecks the claims. A repository with no warrant costs one listing of its files.
func Run(ctx context.Context, job Job) (recheck.Result, error) {
	in, err := job.input(ctx)
	if err != nil {
		return recheck.Result{}, fmt.Errorf("look for warrants: %w", err)
	}
	if !slices.ContainsFunc(in.Paths, recheck.IsSidecar) && len(in.Base.Paths) == 0 && (in.Tip == nil || len(in.Tip.Paths) == 0) {
		return recheck.Result{Trust: job.Trust}, nil
	}
	if job.Fetches {
		if err := job.prefetch(ctx, in); err != nil {
			return recheck.Result{}, fmt.Errorf("fetch what the warrants rest on: %w", err)
		}
	}

	result, err := recheck.Run(ctx, in)
	if err != nil || !job.TryAdded || !slices.ContainsFunc(result.Claims, recheck.Claim.OnlyInHead) {
		return result, err
	}
	in.Trust, in.Tip = recheck.TrustHead, nil
	own, err := recheck.Run(ctx, in)
	replaceUnrun(result.Claims, own.Claims)
	return result, err
}

// replaceUnrun gives each claim that the base lacks the result of running the head's.
func replaceUnrun(claims, own []recheck.Claim) {
	type key struct{ warrant, id string }
	unrun := map[key]int{}
	for i, c := range claims {
		if c.OnlyInHead() {
			unrun[key{c.WarrantID, c.ID}] = i
		}
	}
	for _, c := range own {
		if i, found := unrun[key{c.WarrantID, c.ID}]; found {
			claims[i] = c
		}
	}
}

func (job Job) input(ctx context.Context) (in recheck.Input, err error) {
	in = recheck.Input{Checkers: job.Checkers, Trust: job.Trust, Accepted: job.Accepted}
	var links []string
	for _, file := range job.Change.Files {
		change := recheck.Change{From: file.OldPath, To: file.Path}
		if file.Kind == diff.Deleted {
			change.To = ""
		} else if file.Mode == diff.Symlink {
			links = append(links, file.Path)
		}
		in.Changes = append(in.Changes, change)
	}

	basePaths, baseLinks, err := job.Base.PathsAndLinks(ctx)
	if err != nil {
		return in, err
	}
	in.Paths, in.Links = pathsAfter(basePaths, in.Changes), append(untouched(baseLinks, in.Changes), links...)
	in.SinceSeal = job.sinceSeal(in.Changes)
	in.Base = &recheck.Commit{Files: job.Base.FS(ctx), Paths: sidecars(basePaths)}
	if job.Tip != nil {
		tipPaths, err := job.Tip.Paths(ctx)
		if err != nil {
			return in, err
		}
		in.Tip = &recheck.Commit{Files: job.Tip.FS(ctx), Paths: sidecars(tipPaths)}
	}

	in.Head = &check.Snapshot{Files: job.Head.FS(ctx), CopyTo: job.Head.CopyTo, At: job.filesAt}
	if job.Work != nil {
		in.Head.CopyTo = job.Work.CopyWorkTo
		in.Head.Files, err = job.Work.WorkFS()
	}
	return in, err
}

func (job Job) filesAt(ctx context.Context, commit string) (fs.FS, error) {
	tree, err := job.At(ctx, commit)
	if err != nil {
		return nil, err
	}
	return tree.FS(ctx), nil
}

// sinceSeal traces lost files to the merge base and then through the change, which may have
// left too little of one for git to know it. It asks about each commit once.
func (job Job) sinceSeal(changes []recheck.Change) func(context.Context, string, []string) ([]recheck.Change, error) {
	traced := map[string][]recheck.Change{}
	return func(ctx context.Context, commit string, lost []string) ([]recheck.Change, error) {
		if moves, done := traced[commit]; done {
			return moves, nil
		}
		traced[commit] = nil
		sealed, err := job.At(ctx, commit)
		if err != nil {
			return nil, err
		}
		moved, err := job.Base.MovedSince(ctx, sealed, lost)
		for from, to := range recheck.Follow(moved, changes) {
			traced[commit] = append(traced[commit], recheck.Change{From: from, To: to})
		}
		return traced[commit], err
	}
}

func untouched(paths []string, changes []recheck.Change) []string {
	touched := make(map[string]bool, len(changes))
	for _, change := range changes {
		touched[change.From] = true
	}
	return slices.DeleteFunc(slices.Clone(paths), func(name string) bool { return touched[name] })
}

func pathsAfter(before []string, changes []recheck.Change) []string {
	after := untouched(before, changes)
	for _, change := range changes {
		if change.To != "" {
			after = append(after, change.To)
		}
	}
	slices.Sort(after)
	return slices.Compact(after)
}

func sidecars(paths []string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(name string) bool { return !recheck.IsSidecar(name) })
}

// prefetch downloads the sidecars, and then the files that their candidates name, in
// a batch each.
func (job Job) prefetch(ctx context.Context, in recheck.Input) error {
	err := errors.Join(job.Base.Prefetch(ctx, in.Base.Paths), job.Head.Prefetch(ctx, sidecars(in.Paths)))
	if in.Tip != nil && err == nil {
		err = job.Tip.Prefetch(ctx, in.Tip.Paths)
	}
	if err != nil {
		return err
	}
	named, err := namedFiles(ctx, in)
	if err != nil {
		return err
	}
	return job.Head.Prefetch(ctx, named)
}
