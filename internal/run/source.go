package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"strings"

	"assay/internal/command/describe"
	"assay/internal/config"
	"assay/internal/diff"
	"assay/internal/forge"
	"assay/internal/git"
)

// source is a pull request's commits, and the settings that govern it. Every command of a run shares it.
type source struct {
	remote *git.Remote
	snapshot
	settings config.Settings
	// err is why it could not be had.
	err error
}

// open fetches the source once. The change's files are read later, if they are needed.
func (r *pullRequestRun) open(ctx context.Context) *source {
	if r.source != nil {
		return r.source
	}
	s := &source{}
	r.source = s
	defer func() { r.outages.note(s.err) }()
	r.turn.take(ctx)
	if s.remote, s.err = r.openRemote(ctx, r.forge.Remote()); s.err != nil {
		return s
	}
	if s.snapshot, s.err = r.pin(ctx, s.remote); s.err != nil {
		s.err = fmt.Errorf("fetch the change: %w", s.err)
		return s
	}
	s.settings, s.err = r.remoteSettings(ctx, s.policy)
	return s
}

func (s *source) close() {
	if s != nil && s.remote != nil {
		s.remote.Close()
	}
}

func (r Runner) openRemote(ctx context.Context, address forge.Remote) (*git.Remote, error) {
	return git.OpenRemote(ctx, git.RemoteOptions{URL: address.URL, Authorization: address.Authorization, Cache: r.Cache})
}

// pin fetches the commits. Settings come from the default branch, whatever the target.
func (r *pullRequestRun) pin(ctx context.Context, remote *git.Remote) (snapshot, error) {
	branches, base := []string{r.pr.DefaultBranch}, r.base()
	if !git.IsID(base) {
		branches = append(branches, base)
	}
	tips, err := remote.Branches(ctx, branches...)
	if err != nil {
		return snapshot{}, err
	}
	s := snapshot{
		change:  &diff.Change{Title: diff.Clean(r.pr.Title), Description: diff.Clean(describe.AuthorsText(r.pr.Description))},
		subject: r.subject(), policy: newPolicy(remote.Store, tips[r.pr.DefaultBranch], r.pr.DefaultBranch),
	}
	s.tip = cmp.Or(tips[base], git.ID(base))
	mergeBase, commits, err := remote.Fetch(ctx, s.tip, git.ID(r.facts.Head), s.policy.commit, s.tip)
	s.subject.Base, s.change.Commits = string(mergeBase), commits
	return s, err
}

// base is a branch or a commit id.
func (r *pullRequestRun) base() string {
	switch named := r.Host.Warrants.Base; {
	case r.Event.Kind == forge.Queued:
		return r.Event.Base
	case r.Host.Warrants.Only && named != "":
		return strings.TrimPrefix(strings.TrimPrefix(named, "refs/heads/"), "origin/")
	default:
		return r.pr.Target
	}
}

func (r *pullRequestRun) remoteSettings(ctx context.Context, p policy) (config.Settings, error) {
	repo, err := config.LoadRepo(p, p.name)
	if name := r.Host.SettingsRepository(repo); err == nil && name != "" {
		owner, _, _ := strings.Cut(r.Event.Repo, "/") // Of groups within groups, the top one.
		repo, err = r.overOrganisation(ctx, repo, owner+"/"+name)
	}
	if err != nil {
		return config.Settings{}, err
	}
	return config.Combine(r.Host, repo)
}

// overOrganisation passes over a repository that has moved to another owner.
func (r *pullRequestRun) overOrganisation(ctx context.Context, repo config.Repo, name string) (config.Repo, error) {
	found, err := r.forge.Repository(ctx, name)
	if errors.Is(err, forge.ErrNoRepository) || err == nil && !strings.EqualFold(path.Dir(found.Name), path.Dir(name)) {
		return repo, nil
	} else if err != nil {
		return repo, fmt.Errorf("look for the settings in %s: %w", name, err)
	}
	remote, err := r.openRemote(ctx, found.Remote)
	if err != nil {
		return repo, err
	}
	defer remote.Close()
	tips, err := remote.Branches(ctx, found.DefaultBranch)
	var files *git.Tree
	if err == nil {
		files, err = remote.Commit(ctx, tips[found.DefaultBranch])
	}
	if err != nil {
		return repo, fmt.Errorf("fetch the settings in %s: %w", name, err)
	}
	return repo.Over(config.Organisation{Files: files, Name: name, Private: found.Visibility != forge.Public})
}
