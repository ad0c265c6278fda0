package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	gh "github.com/google/go-github/v93/github"

	"assay/internal/forge"
	"assay/internal/forge/rest"
)

// neighbour is a repository as it is named now, with the client that sees it.
type neighbour struct {
	via          *Client
	repo         repository
	branch       string
	visibility   forge.Visibility
	personalRepo bool
}

var visibilities = []forge.Visibility{forge.Public, forge.Internal, forge.Private}

func (c *Client) findNeighbour(ctx context.Context, name string) (n neighbour, err error) {
	find := task{fmt.Sprintf("look up the repository %.210q", name), readContents}
	repo, err := parseRepository(name)
	if err == nil {
		n.via, err = c.clientFor(ctx, repo)
	}
	if err != nil {
		return n, find.failed(err, c.token)
	}
	// After a rename GitHub redirects, which the transport follows only within the origin.
	found, _, err := n.via.api.Repositories.Get(ctx, repo.owner, repo.name)
	switch {
	case statusOf(err) == http.StatusNotFound:
		err = forge.ErrNoRepository
	case err == nil:
		if n.repo, err = parseRepository(found.GetFullName()); err != nil || found.GetDefaultBranch() == "" {
			err = errors.New("GitHub's answer lacks its name or default branch")
		}
	}
	n.branch, n.personalRepo = found.GetDefaultBranch(), found.GetOwner().GetType() == "User"
	if visibility := forge.Visibility(found.GetVisibility()); slices.Contains(visibilities, visibility) {
		n.visibility = visibility
	}
	return n, find.failed(err, n.via.token)
}

// clientFor mints a read-only token for another repository of the App's installation. For
// one outside it, the run's own token sees what anyone can.
func (c *Client) clientFor(ctx context.Context, repo repository) (*Client, error) {
	if c.app == nil || !strings.EqualFold(repo.owner, c.repo.owner) || strings.EqualFold(repo.name, c.repo.name) {
		return c, nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.neighbours[repo] == nil {
		via, err := c.app.client(ctx, repo, &gh.InstallationPermissions{Contents: new("read")})
		if errors.Is(err, errNotGranted) {
			via, err = c, nil
		}
		if err != nil {
			return nil, err
		}
		c.neighbours[repo] = via
	}
	return c.neighbours[repo], nil
}

// Repository implements [forge.Neighbours].
func (c *Client) Repository(ctx context.Context, name string) (forge.Repository, error) {
	n, err := c.findNeighbour(ctx, name)
	if err != nil {
		return forge.Repository{}, err
	}
	return forge.Repository{Name: n.repo.String(), DefaultBranch: n.branch, Visibility: n.visibility, Remote: n.via.remoteOf(n.repo)}, nil
}

// CanRead implements [forge.Neighbours].
func (c *Client) CanRead(ctx context.Context, repository, login string) (bool, error) {
	n, err := c.findNeighbour(ctx, repository)
	if err != nil || n.visibility == forge.Public {
		return err == nil, err
	}
	level, err := n.via.levelOf(ctx, n.repo, login)
	return err == nil && level != "none", err
}

// Readers implements [forge.Neighbours].
func (c *Client) Readers(ctx context.Context, repository string) ([]string, error) {
	n, err := c.findNeighbour(ctx, repository)
	if err != nil {
		return nil, err
	}
	list := task{"list who can read " + n.repo.String(), readContents}
	if n.visibility != forge.Private {
		return nil, list.failed(errors.New("it is not private"), c.token)
	}
	if !n.personalRepo {
		if n.via, err = c.seeingMembers(ctx, n); err != nil {
			return nil, list.failed(err, c.token)
		}
	}
	users, err := collect(maxPages, rest.Everything, func(page gh.ListOptions) ([]*gh.User, *gh.Response, error) {
		return n.via.api.Repositories.ListCollaborators(ctx, n.repo.owner, n.repo.name, &gh.ListCollaboratorsOptions{Affiliation: "all", ListOptions: page})
	})
	var logins []string
	for _, user := range users {
		logins = append(logins, user.GetLogin())
	}
	slices.Sort(logins)
	return slices.Compact(logins), list.failed(err, n.via.token)
}

// seeingMembers gives a client that can see an organisation's teams. For any other, GitHub
// leaves their members out of the collaborators, and does not say so.
func (c *Client) seeingMembers(ctx context.Context, n neighbour) (via *Client, err error) {
	via = n.via
	if c.app != nil {
		via, err = c.app.client(ctx, n.repo, &gh.InstallationPermissions{Metadata: new("read"), Members: new("read")})
	} else {
		_, _, err = via.api.Teams.ListTeams(ctx, n.repo.owner, &gh.ListOptions{PerPage: 1})
	}
	if errors.Is(err, errNotGranted) || statusOf(err) == http.StatusForbidden {
		err = fmt.Errorf("%w; it takes an App or a user's token that can read the organisation's members", forge.ErrForbidden)
	}
	return via, err
}
