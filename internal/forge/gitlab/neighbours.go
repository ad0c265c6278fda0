package gitlab

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	gl "gitlab.com/gitlab-org/api/client-go/v3"

	"assay/internal/forge"
	"assay/internal/forge/rest"
)

// project follows a move, as GitLab answers to a project's former names.
func (c *Client) project(ctx context.Context, name string) (*gl.Project, error) {
	if err := checkProject(name); err != nil {
		return nil, err
	}
	project, _, err := c.api.Projects.GetProject(name, nil, gl.WithContext(ctx))
	if err == nil && (checkProject(project.PathWithNamespace) != nil || project.DefaultBranch == "") {
		err = errors.New("GitLab's answer lacks the project's name or default branch; check that the token may read its code")
	}
	return project, err
}

// visibilityOf is that of the code, which even a public project can keep to its members.
func visibilityOf(project *gl.Project) forge.Visibility {
	if project.RepositoryAccessLevel == gl.PrivateAccessControl {
		return forge.Private
	}
	if visibility := forge.Visibility(project.Visibility); slices.Contains([]forge.Visibility{forge.Public, forge.Internal, forge.Private}, visibility) {
		return visibility
	}
	return ""
}

// Repository implements [forge.Neighbours].
func (c *Client) Repository(ctx context.Context, name string) (forge.Repository, error) {
	project, err := c.project(ctx, name)
	if isNotFound(err) {
		err = forge.ErrNoRepository
	}
	if err != nil {
		return forge.Repository{}, c.failed(fmt.Sprintf("look up the project %.210q", name), toRead, err)
	}
	return forge.Repository{
		Name: project.PathWithNamespace, DefaultBranch: project.DefaultBranch, Visibility: visibilityOf(project),
		Remote: service.Remote(&c.base, project.PathWithNamespace, c.token),
	}, nil
}

// CanRead implements [forge.Neighbours].
func (c *Client) CanRead(ctx context.Context, repository, login string) (bool, error) {
	found, err := c.Repository(ctx, repository)
	if err != nil || found.Visibility == forge.Public {
		return err == nil, err
	}
	_, level, err := c.levelOf(ctx, found.Name, login)
	return level >= gl.ReporterPermissions, c.failed(fmt.Sprintf("look up the permission of %.60q", login), toRead, err)
}

// Readers implements [forge.Neighbours]. Planners and guests with a custom role may or may not
// read code, by version. They count among this project's audience, and not as readers of another.
func (c *Client) Readers(ctx context.Context, repository string) ([]string, error) {
	found, err := c.Repository(ctx, repository)
	if err != nil {
		return nil, err
	}
	doing := "list who can read " + found.Name
	if found.Visibility != forge.Private {
		return nil, c.failed(doing, toRead, errors.New("it is not private"))
	}
	this, err := c.Repository(ctx, c.repo)
	if err != nil {
		return nil, err
	}
	if err := c.seesMembers(ctx, found.Name); err != nil {
		return nil, c.failed(doing, toRead, err)
	}
	var now time.Time
	members, err := collect(maxPages, rest.Everything, func(page gl.ListOptions) (members []*member, resp *gl.Response, err error) {
		if resp, err = c.members(ctx, found.Name, "", &page, &members); err == nil {
			now = clockOf(resp)
		}
		return members, resp, err
	})
	var logins []string
	for _, m := range members {
		level := m.level(now)
		if perhaps := level > gl.GuestPermissions || level > 0 && m.MemberRole != nil; level >= gl.ReporterPermissions || perhaps && found.Name == this.Name {
			logins = append(logins, m.Username)
		}
	}
	slices.Sort(logins)
	return slices.Compact(logins), c.failed(doing, toRead, err)
}
