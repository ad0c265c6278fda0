package gitea

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	sdk "code.gitea.io/sdk/gitea"

	"assay/internal/forge"
	"assay/internal/forge/rest"
)

const (
	administer = "admin rights on the repository to the token's account, and the scope `read:repository`"
	seeTeams   = "the scope `read:organization`, and a place in each team that has the repository or in the organisation's Owners"
)

var (
	writeLevels = []sdk.AccessMode{sdk.AccessModeWrite, sdk.AccessModeAdmin, sdk.AccessModeOwner}
	readLevels  = append([]sdk.AccessMode{sdk.AccessModeRead}, writeLevels...)
)

// Permission implements [forge.Reader].
func (c *Client) Permission(ctx context.Context, login string) (forge.Permission, error) {
	switch writes, err := c.holds(ctx, c.repo, login, writeLevels); {
	case err != nil:
		return forge.UnknownPermission, err
	case writes:
		return forge.CanWrite, nil
	}
	return forge.CannotWrite, nil
}

// holds reports whether an account has one of the levels for a repository's code.
func (c *Client) holds(ctx context.Context, repo repository, login string, levels []sdk.AccessMode) (bool, error) {
	doing := fmt.Sprintf("look up the permission of %.60q", login)
	if !rest.IsSegment(login) {
		return false, c.failed(doing, administer, fmt.Errorf("%q is no account's name", login))
	}
	found, err := answer(c.api(ctx).CollaboratorPermission(repo.owner, repo.name, login))
	if status, said := refusalOf(err); status == http.StatusNotFound && strings.Contains(said, "user does not exist") {
		return false, nil
	}
	if err == nil && (found == nil || found.Permission != sdk.AccessModeNone && !slices.Contains(readLevels, found.Permission)) {
		err = fmt.Errorf("%s named no level that Assay knows", service.Name)
	}
	if err != nil || slices.Contains(levels, found.Permission) {
		return err == nil, c.failed(doing, administer, err)
	}
	held, err := c.holdsThroughTeam(ctx, repo, login, levels)
	return held, c.failed(doing, seeTeams, err)
}

// holdsThroughTeam covers a team whose rights are set for each part of a repository, as the
// web form sets them. Gitea leaves those out of an account's permission.
func (c *Client) holdsThroughTeam(ctx context.Context, repo repository, login string, levels []sdk.AccessMode) (bool, error) {
	teams, err := c.teamsOf(ctx, repo, levels)
	teams = slices.DeleteFunc(teams, func(team *sdk.Team) bool { return slices.Contains(levels, team.Permission) })
	if err != nil || len(teams) == 0 {
		return false, err
	}
	// Anyone may list these, and every writer is among them. So a stranger needs no further right to rule out.
	if !slices.Contains(levels, sdk.AccessModeRead) {
		assignees, err := answer(c.api(ctx).GetAssignees(repo.owner, repo.name))
		if err != nil || !slices.ContainsFunc(assignees, named(login)) {
			return false, err
		}
	}
	var unread error
	for _, team := range teams {
		members, err := c.membersOf(ctx, team)
		if slices.ContainsFunc(members, named(login)) {
			return true, nil
		}
		if err != nil {
			unread = err
		}
	}
	return false, unread
}

func named(login string) func(*sdk.User) bool {
	return func(user *sdk.User) bool { return strings.EqualFold(userOf(user).Login, login) }
}

// teamsOf lists those with one of the levels for the code. A person's repository has none.
func (c *Client) teamsOf(ctx context.Context, repo repository, levels []sdk.AccessMode) ([]*sdk.Team, error) {
	teams, err := answer(c.api(ctx).GetRepoTeams(repo.owner, repo.name))
	if statusOf(err) == http.StatusMethodNotAllowed {
		return nil, nil
	}
	return slices.DeleteFunc(teams, func(team *sdk.Team) bool {
		return team == nil || !slices.Contains(levels, team.Permission) && !slices.Contains(levels, sdk.AccessMode(team.UnitsMap[string(sdk.RepoUnitCode)]))
	}), err
}

func (c *Client) membersOf(ctx context.Context, team *sdk.Team) ([]*sdk.User, error) {
	members, err := collect(rest.Everything, func(page sdk.ListOptions) ([]*sdk.User, *sdk.Response, error) {
		return c.api(ctx).ListTeamMembers(team.ID, sdk.ListTeamMembersOptions{ListOptions: page})
	})
	// This is how Gitea refuses an account from outside the organisation.
	if statusOf(err) == http.StatusNotFound {
		err = &forge.RightError{Right: seeTeams}
	}
	return members, err
}
