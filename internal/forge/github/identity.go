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
)

// workflowBot is the account of every workflow's own token.
const workflowBot = "github-actions[bot]"

type accountKind int

const (
	unknown accountKind = iota
	anonymous
	person
	// installation is an App's, GitHub Actions included.
	installation
)

// account is who the token acts as. An installation's login is empty until GitHub tells it.
type account struct {
	kind  accountKind
	login string
}

func botLogin(slug string) string { return strings.TrimSuffix(slug, "[bot]") + "[bot]" }

func isBot(user *gh.User) bool { return user.GetType() == "Bot" }

func userOf(user *gh.User, association string) forge.User {
	return forge.User{Login: user.GetLogin(), Person: user.GetType() == "User", Association: association}
}

func (a account) is(user *gh.User) bool {
	return (a.kind == installation && isBot(user) || a.kind == person && user.GetType() == "User") &&
		strings.EqualFold(a.login, user.GetLogin())
}

// Self implements [forge.Reader]. An installation's token that was not given as an
// App's is taken for a workflow's, until another bot's marked comment raises the doubt.
func (c *Client) Self(ctx context.Context) (forge.User, error) {
	self, err := c.identify(ctx, c.readyMade)
	if err == nil && self.kind == anonymous {
		err = fmt.Errorf("cannot tell who is asking: %w; set GITHUB_TOKEN", forge.ErrAnonymous)
	}
	return forge.User{Login: self.login, Person: self.kind == person}, err
}

// own keeps the items that this account wrote, with as few requests as can tell.
func own[T any](ctx context.Context, c *Client, items []T, author func(T) *gh.User) ([]T, error) {
	if len(items) == 0 {
		return nil, nil
	}
	self, err := c.identify(ctx, slices.ContainsFunc(items, func(item T) bool {
		return isBot(author(item)) && (c.readyMade || author(item).GetLogin() != workflowBot)
	}))
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(items, func(item T) bool { return !self.is(author(item)) }), nil
}

// identify asks GitHub each thing at most once, and which bot this is only if inDoubt.
func (c *Client) identify(ctx context.Context, inDoubt bool) (account, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	var err error
	if c.self.kind == unknown {
		c.self, err = c.askKind(ctx)
	}
	if c.self.kind == installation && c.self.login == "" {
		if !inDoubt {
			return account{kind: installation, login: workflowBot}, nil
		}
		c.self.login, err = c.askBot(ctx)
	}
	return c.self, task{"tell whose token this is", readContents}.failed(err, c.token)
}

var errNameless = &forge.OutageError{Err: errors.New("GitHub named no account; try again later")}

func (c *Client) askKind(ctx context.Context) (account, error) {
	if c.token == "" {
		return account{kind: anonymous}, nil
	}
	if strings.HasPrefix(c.token, "ghs_") {
		return account{kind: installation}, nil
	}
	user, _, err := c.api.Users.Get(ctx, "")
	switch {
	case statusOf(err) == http.StatusForbidden:
		return account{kind: installation}, nil
	case err != nil:
		return account{}, err
	case user.GetLogin() == "":
		return account{}, errNameless
	case isBot(user):
		return account{kind: installation, login: user.GetLogin()}, nil
	}
	return account{kind: person, login: user.GetLogin()}, nil
}

// askBot uses GraphQL, as no REST route names an installation token's account.
func (c *Client) askBot(ctx context.Context) (string, error) {
	var answer struct{ Viewer struct{ Login string } }
	if err := c.graphQL(ctx, "query{viewer{login}}", nil, &answer); err != nil && !errors.Is(err, errGraphQL) {
		return "", err
	}
	if answer.Viewer.Login == "" {
		return "", errNameless
	}
	return botLogin(answer.Viewer.Login), nil
}
