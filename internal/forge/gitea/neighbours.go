package gitea

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	sdk "code.gitea.io/sdk/gitea"

	"assay/internal/forge"
	"assay/internal/forge/rest"
)

// visibilityOf minds the owner, whose visibility bounds that of a repository that is not itself private.
func visibilityOf(repo *sdk.Repository) forge.Visibility {
	switch {
	case repo.Private:
		return forge.Private
	case repo.Owner == nil:
		return ""
	case repo.Owner.Visibility == sdk.VisibleTypePublic:
		return forge.Public
	case repo.Owner.Visibility == sdk.VisibleTypeLimited:
		return forge.Internal
	case repo.Owner.Visibility == sdk.VisibleTypePrivate:
		return forge.Private
	}
	return ""
}

// find gives a repository as it is named now: after a rename Gitea redirects.
func (c *Client) find(ctx context.Context, name string) (repository, *sdk.Repository, error) {
	doing := fmt.Sprintf("look up the repository %.210q", name)
	repo, err := parseRepository(name)
	if err != nil {
		return repo, nil, c.failed(doing, readRepository, err)
	}
	found, err := answer(c.api(ctx).GetRepo(repo.owner, repo.name))
	switch {
	case statusOf(err) == http.StatusNotFound:
		err = forge.ErrNoRepository
	case err == nil:
		if repo, err = parseRepository(found.FullName); err != nil || found.DefaultBranch == "" {
			err = errors.New("the answer lacks its name or default branch")
		}
	}
	return repo, found, c.failed(doing, readRepository, err)
}

// Repository implements [forge.Neighbours].
func (c *Client) Repository(ctx context.Context, name string) (forge.Repository, error) {
	repo, found, err := c.find(ctx, name)
	if err != nil {
		return forge.Repository{}, err
	}
	return forge.Repository{
		Name: repo.String(), DefaultBranch: found.DefaultBranch, Visibility: visibilityOf(found),
		Remote: service.Remote(&c.base, repo.String(), c.token),
	}, nil
}

// CanRead implements [forge.Neighbours].
func (c *Client) CanRead(ctx context.Context, name, login string) (bool, error) {
	repo, found, err := c.find(ctx, name)
	if err != nil || visibilityOf(found) == forge.Public {
		return err == nil, err
	}
	return c.holds(ctx, repo, login, readLevels)
}

// Readers implements [forge.Neighbours]. It leaves out the instance's administrators, who can read everything.
func (c *Client) Readers(ctx context.Context, name string) ([]string, error) {
	repo, found, err := c.find(ctx, name)
	if err != nil {
		return nil, err
	}
	doing := "list who can read " + repo.String()
	if !found.Private {
		return nil, c.failed(doing, readRepository, errors.New("it is not itself private"))
	}
	users, err := collect(rest.Everything, func(page sdk.ListOptions) ([]*sdk.User, *sdk.Response, error) {
		return c.api(ctx).ListCollaborators(repo.owner, repo.name, sdk.ListCollaboratorsOptions{ListOptions: page})
	})
	if err != nil {
		return nil, c.failed(doing, readRepository, err)
	}
	// A team that cannot read the code may still read pull requests.
	teams, err := answer(c.api(ctx).GetRepoTeams(repo.owner, repo.name))
	if statusOf(err) == http.StatusMethodNotAllowed {
		users, err = append(users, found.Owner), nil
	}
	if err := checkList(teams, nil, err); err != nil {
		return nil, c.failed(doing, readRepository, err)
	}
	for _, team := range teams {
		members, err := c.membersOf(ctx, team)
		if err != nil {
			return nil, c.failed(doing, seeTeams, err)
		}
		users = append(users, members...)
	}
	var logins []string
	for _, user := range users {
		logins = append(logins, userOf(user).Login)
	}
	slices.Sort(logins)
	return slices.Compact(logins), nil
}
