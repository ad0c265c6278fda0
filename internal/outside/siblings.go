package outside

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"assay/internal/config"
	"assay/internal/forge"
	"assay/internal/git"
	"assay/internal/trust"
)

const (
	siblingBytes = 64 << 10
	// siblingTime is for all of them, so that a slow server cannot hold a run up.
	siblingTime = 2 * time.Minute
)

var (
	errNoForge  = errors.New("siblings are read only for a pull request")
	errUnlisted = errors.New("the host does not list its repository in ASSAY_SIBLING_REPOS")
	// errRefused is the same for every cause, so that it does not show whether a repository exists.
	errRefused = errors.New("its repository is not known to have the same owner, and to be open to the requester and to all who can read this")
)

// sibling is a repository's default branch, or why that may not be read.
type sibling struct {
	name string
	tree *git.Tree
	err  error
}

// siblings counts, and does not name, the files that it leaves out: the settings that ask
// for them may be an organisation's private ones.
func (g *gathering) siblings(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, siblingTime)
	defer cancel()
	opened := map[string]sibling{}
	for i, file := range g.Settings.Repo.Siblings {
		what := fmt.Sprintf("sibling file %d", i+1)
		if most := g.Settings.Context.SiblingFiles; i >= most {
			g.leaveOut(what+", with any after it,", fmt.Errorf("ASSAY_SIBLING_FILES allows %d", most))
			return
		}
		key := strings.ToLower(file.Repo)
		s, known := opened[key]
		if !known {
			var remote *git.Remote
			if s, remote = g.open(ctx, file.Repo); remote != nil {
				defer remote.Close()
			}
			opened[key] = s
		}
		if text, err := s.read(file); err != nil {
			g.leaveOut(what, err)
		} else {
			g.guide(s.name+":"+file.Path, text)
		}
	}
}

func (g *gathering) open(ctx context.Context, name string) (sibling, *git.Remote) {
	repo, err := g.admit(ctx, name)
	if err != nil {
		return sibling{err: err}, nil
	}
	failed := sibling{err: errors.New("its repository could not be fetched")}
	remote, err := git.OpenRemote(ctx, git.RemoteOptions{URL: repo.Remote.URL, Authorization: repo.Remote.Authorization, Cache: g.Cache})
	if err != nil {
		return failed, nil
	}
	tips, err := remote.Branches(ctx, repo.DefaultBranch)
	if err != nil {
		return failed, remote
	}
	tree, err := remote.Commit(ctx, tips[repo.DefaultBranch])
	if err != nil {
		return failed, remote
	}
	return sibling{name: repo.Name, tree: tree}, remote
}

func (s sibling) read(file config.SiblingFile) (string, error) {
	if s.err != nil {
		return "", s.err
	}
	text, err := s.tree.ReadFile(file.Path, siblingBytes)
	switch _, tooLarge := errors.AsType[*git.TooLargeError](err); {
	case errors.Is(err, fs.ErrNotExist):
		return "", errors.New("it is not on its repository's default branch")
	case tooLarge:
		return "", fmt.Errorf("it is over %d KiB", siblingBytes>>10)
	case err != nil:
		return "", errors.New("it could not be read")
	}
	return plainText(text)
}

// admit refuses whatever it cannot look up.
func (g *gathering) admit(ctx context.Context, name string) (forge.Repository, error) {
	listed := g.Settings.Context.Siblings
	switch {
	case g.Neighbours == nil:
		return forge.Repository{}, errNoForge
	case !trust.HasName(listed, name):
		return forge.Repository{}, errUnlisted
	case g.Requester == "":
		return forge.Repository{}, errRefused
	}
	this, thisErr := g.Neighbours.Repository(ctx, g.Repo)
	other, otherErr := g.Neighbours.Repository(ctx, name)
	if thisErr != nil || otherErr != nil || !trust.HasName(listed, other.Name) || !strings.EqualFold(owner(this.Name), owner(other.Name)) ||
		!g.noWider(ctx, this, other) || !g.requesterReads(ctx, other) {
		return forge.Repository{}, errRefused
	}
	return other, nil
}

func (g *gathering) requesterReads(ctx context.Context, repo forge.Repository) bool {
	if repo.Visibility == forge.Public {
		return true
	}
	can, err := g.Neighbours.CanRead(ctx, repo.Name, g.Requester)
	return can && err == nil
}

// noWider reports whether those who can read this repository's comments can read the other.
func (g *gathering) noWider(ctx context.Context, this, other forge.Repository) bool {
	switch {
	case other.Visibility == forge.Public:
		return true
	case other.Visibility == forge.Internal:
		return this.Visibility == forge.Internal || this.Visibility == forge.Private
	case other.Visibility != forge.Private || this.Visibility != forge.Private:
		return false
	}
	audience, audienceErr := g.Neighbours.Readers(ctx, this.Name)
	readers, readersErr := g.Neighbours.Readers(ctx, other.Name)
	allowed := map[string]bool{}
	for _, login := range readers {
		allowed[strings.ToLower(login)] = true
	}
	// Somebody can read every repository, so an empty list is one that was withheld.
	return audienceErr == nil && readersErr == nil && len(audience) > 0 &&
		!slices.ContainsFunc(audience, func(login string) bool { return !allowed[strings.ToLower(login)] })
}

func owner(repo string) string {
	name, _, _ := strings.Cut(repo, "/")
	return name
}
