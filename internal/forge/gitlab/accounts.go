package gitlab

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	gl "gitlab.com/gitlab-org/api/client-go/v3"

	"assay/internal/forge"
	"assay/internal/lazy"
)

// botPattern matches the names that GitLab gives to tokens' accounts, service accounts and its own.
var botPattern = lazy.Regexp(`(?i)^(?:(?:(?:gitlab_security_policy_)?project|group)_\d+_bot.*|service_account_.*|.*_placeholder_\w+|` +
	`(?:ghost|(?:alert|support|automation|migration|visual-review|suggested-reviewers|gitlab-(?:security|admin|llm))-bot|gitlabduo)\d*)$`)

// userOf goes by the name, as no note, merge request or payload says whether an account is a bot.
func userOf(login string) forge.User {
	return forge.User{Login: login, Person: login != "" && !botPattern().MatchString(login)}
}

// Self implements [forge.Reader].
func (c *Client) Self(ctx context.Context) (forge.User, error) {
	self, err := c.identify(ctx)
	if err != nil {
		return forge.User{}, err
	}
	return forge.User{Login: self.Username, Person: !self.Bot && userOf(self.Username).Person}, nil
}

func (c *Client) identify(ctx context.Context) (*gl.User, error) {
	const doing = "tell whose token this is"
	if c.token == "" {
		return nil, c.failed(doing, toRead, fmt.Errorf("%w; set %s", forge.ErrAnonymous, service.TokenName))
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.self == nil {
		self, _, err := c.api.Users.CurrentUser(gl.WithContext(ctx))
		if err == nil && (self.ID == 0 || self.Username == "") {
			err = errors.New("GitLab named no account")
		}
		if err != nil {
			return nil, c.failed(doing, toRead, err)
		}
		c.self = self
	}
	return c.self, nil
}

// ownID is no account's when there is no token.
func (c *Client) ownID(ctx context.Context) (int64, error) {
	if c.token == "" {
		return -1, nil
	}
	self, err := c.identify(ctx)
	if err != nil {
		return 0, err
	}
	return self.ID, nil
}

// member has a field that the client lacks.
type member struct {
	gl.ProjectMember
	// Membership is "awaiting" until an administrator gives the member a seat.
	Membership string `json:"membership_state"`
}

// level is none for a member who is listed but cannot act.
func (m *member) level(now time.Time) gl.AccessLevelValue {
	if m.State != "active" || m.Membership != "" && m.Membership != "active" || m.ExpiresAt != nil && !now.Before(time.Time(*m.ExpiresAt)) {
		return gl.NoPermissions
	}
	return m.AccessLevel
}

// Permission implements [forge.Reader].
func (c *Client) Permission(ctx context.Context, login string) (forge.Permission, error) {
	id, level, err := c.levelOf(ctx, c.repo, login)
	writes := level >= gl.DeveloperPermissions
	if err == nil && writes && userOf(login).Person {
		// A service account can have any name. One that passes for a person must not vouch as one.
		var user *gl.User
		if user, _, err = c.api.Users.GetUser(id, nil, gl.WithContext(ctx)); err == nil {
			writes = !user.Bot
		}
	}
	if gl.HasStatusCode(err, http.StatusUnauthorized) {
		err = &forge.RightError{Right: toRead, Said: "GitLab does not accept the token for this; a job's own token will not do"}
	}
	switch {
	case err != nil:
		return forge.UnknownPermission, c.failed(fmt.Sprintf("look up the permission of %.60q", login), toRead, err)
	case writes:
		return forge.CanWrite, nil
	}
	return forge.CannotWrite, nil
}

// levelOf gives no level, and no error, only for someone who is known to have none.
func (c *Client) levelOf(ctx context.Context, project, login string) (id int64, _ gl.AccessLevelValue, _ error) {
	if strings.TrimSpace(login) == "" {
		// GitLab would list everyone.
		return 0, 0, errors.New("the account has no name")
	}
	if c.token == "" {
		return 0, 0, &forge.RightError{Right: toRead, Said: service.TokenName + " is not set"}
	}
	users, _, err := c.api.Users.ListUsers(&gl.ListUsersOptions{Username: &login}, gl.WithContext(ctx))
	if err != nil || len(users) == 0 {
		return 0, 0, err
	}
	if users[0] == nil || !strings.EqualFold(users[0].Username, login) {
		return 0, 0, errors.New("GitLab answered with another account")
	}
	found := new(member)
	resp, err := c.members(ctx, project, fmt.Sprint("/", users[0].ID), nil, found)
	switch {
	case isNotFound(err):
		return users[0].ID, 0, c.seesMembers(ctx, project)
	case err != nil:
		return 0, 0, err
	}
	return users[0].ID, found.level(clockOf(resp)), nil
}

// seesMembers is an error for a token from outside the project. From such a one GitLab hides the
// members of invited private groups, and a private project altogether, with the same 404.
func (c *Client) seesMembers(ctx context.Context, project string) error {
	self, err := c.identify(ctx)
	if err != nil {
		return err
	}
	if self.IsAdmin {
		_, _, err = c.api.Projects.GetProject(project, nil, gl.WithContext(ctx))
		return err
	}
	if _, err = c.members(ctx, project, fmt.Sprint("/", self.ID), nil, new(member)); isNotFound(err) {
		return &forge.RightError{Right: "the Reporter role in the project", Said: "only a member sees all the members"}
	}
	return err
}

// members reads direct, inherited and invited members alike.
func (c *Client) members(ctx context.Context, project, which string, page *gl.ListOptions, into any) (*gl.Response, error) {
	req, err := c.api.NewRequest(http.MethodGet, "projects/"+gl.PathEscape(project)+"/members/all"+which, page, []gl.RequestOptionFunc{gl.WithContext(ctx)})
	if err != nil {
		return nil, err
	}
	return c.api.Do(req, into)
}

func clockOf(resp *gl.Response) time.Time {
	if now, err := http.ParseTime(resp.Header.Get("Date")); err == nil {
		return now
	}
	return time.Now()
}
