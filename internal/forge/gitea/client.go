// Package gitea is the forge adapter for Gitea and Forgejo.
package gitea

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"sync"

	sdk "code.gitea.io/sdk/gitea"

	"assay/internal/forge"
	"assay/internal/forge/rest"
)

var service = rest.Service{
	Name: "Gitea", TokenName: "GITEA_TOKEN", Address: "GITEA_URL",
	Header: "Authorization", Prefix: "token ", GitUser: "assay",
	Refusal: refusalOf, Rejects: []int{http.StatusUnprocessableEntity}, NoContent: true,
}

// Client is one repository on Gitea or Forgejo. It is safe for concurrent use.
type Client struct {
	http  *http.Client
	base  url.URL
	repo  repository
	token string

	mu   sync.Mutex
	self *sdk.User
}

var _ forge.Forge = (*Client)(nil)

// New returns a client. It makes no request.
func New(options rest.Options) (*Client, error) {
	repo, err := parseRepository(options.Repo)
	if err != nil {
		return nil, err
	}
	client, err := service.Client(options)
	if err != nil {
		return nil, err
	}
	return &Client{http: client, base: *options.URL, repo: repo, token: strings.TrimSpace(options.Token)}, nil
}

func (c *Client) address() string { return strings.TrimRight(c.base.String(), "/") }

// api makes a client for each call, since the SDK keeps the context in it. It is told to
// ignore the server's version, which means something else on Forgejo.
func (c *Client) api(ctx context.Context) *sdk.Client {
	api, _ := sdk.NewClient(c.address(), sdk.SetGiteaVersion(""), sdk.SetHTTPClient(c.http), sdk.SetContext(ctx), sdk.SetUserAgent("assay")) // None of these can fail.
	return api
}

// Remote implements [forge.Reader].
func (c *Client) Remote() forge.Remote { return service.Remote(&c.base, c.repo.String(), c.token) }

// Traits implements [forge.Reader].
func (c *Client) Traits() forge.Traits {
	return forge.Traits{Name: service.Name, RequestsChanges: true}
}

// Writer implements [forge.Forge].
func (c *Client) Writer() forge.Writer { return writer{c} }

// Self implements [forge.Reader].
func (c *Client) Self(ctx context.Context) (forge.User, error) {
	self, err := c.identify(ctx)
	return userOf(self), err
}

// actionsID is that of the account as which a job's own token acts.
const actionsID = -2

func (c *Client) identify(ctx context.Context) (*sdk.User, error) {
	if c.token == "" {
		return nil, forge.ErrAnonymous
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.self == nil {
		self, err := answer(c.api(ctx).GetMyUserInfo())
		if err == nil && (self.ID == 0 || self.UserName == "") {
			err = errors.New("the answer names no account")
		}
		if err != nil {
			return nil, c.failed("tell whose token this is", "the scope `read:user`", err)
		}
		c.self = self
	}
	return c.self, nil
}

// isSelf compares ids, as a name can be changed and then taken by someone else.
func isSelf(self, user *sdk.User) bool { return user != nil && user.ID == self.ID }
