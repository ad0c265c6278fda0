// Package github is the forge adapter for github.com and GitHub Enterprise Server.
package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"sync"
	"time"

	gh "github.com/google/go-github/v93/github"

	"assay/internal/forge"
	"assay/internal/forge/rest"
)

// Options say which repository to talk to, and as whom.
type Options struct {
	// API is the REST base, with Enterprise Server's path prefix. Server is the base
	// for web pages and git. Neither has a default.
	API, Server *url.URL
	// Repo is like "owner/name".
	Repo string
	// Token is a workflow's or a user's. Reading a public repository needs none.
	Token string
	// AppToken is an App's ready-made token, and outranks the other credentials.
	AppToken string
	// AppID is an App's id or client id, and AppKey its private key in PEM.
	AppID, AppKey string
	// AppOnly makes an App that cannot be used an error, where Token would otherwise stand in.
	AppOnly bool
	// Tokens, which may be nil, spares a run the two requests for an App's token.
	Tokens *Tokens
	// ReadOnly leaves every write permission out of a minted token.
	ReadOnly bool
	// Secret is told each credential before its first use, so that it can be masked.
	Secret func(...string)
	// Warn is told when the App cannot be used.
	Warn func(string)
	// Patience, if set, is the longest that a rate limit is waited out. A longer one is an outage.
	Patience time.Duration
	// Wait passes the time before a retry. If it is nil, the client sleeps.
	Wait func(context.Context, time.Duration) error
}

// Client is one repository on GitHub. It is safe for concurrent use.
type Client struct {
	api    *gh.Client
	repo   repository
	server url.URL
	token  string
	// app is set when the token was minted here, so that others can be.
	app *installedApp
	// readyMade is set when the token is an App's whose name was not given.
	readyMade bool

	mu   sync.Mutex
	self account
	// neighbours keeps the clients that were minted for other repositories.
	neighbours map[repository]*Client
}

var _ forge.Forge = (*Client)(nil)

// New returns a client. It makes no request, unless it has an App's token to mint.
func New(ctx context.Context, options Options) (*Client, error) {
	repo, err := parseRepository(options.Repo)
	if err = cmp.Or(err, rest.CheckBase("GitHub's API address", options.API), rest.CheckBase("GitHub's server address", options.Server)); err != nil {
		return nil, err
	}
	options = options.withDefaults()
	c := &Client{repo: repo, token: cmp.Or(options.AppToken, options.Token), readyMade: options.AppToken != ""}
	if !c.readyMade && (options.AppID != "" || options.AppKey != "") {
		app, err := options.Tokens.get(ctx, options, repo, func() (signedIn, error) { return signIn(ctx, options, repo) })
		switch _, outage := errors.AsType[*forge.OutageError](err); {
		case ctx.Err() != nil:
			return nil, context.Cause(ctx)
		// Going on as another account would post again all that the App has posted.
		case outage:
			return nil, err
		case err != nil && options.AppOnly:
			return nil, fmt.Errorf("the GitHub App cannot be used: %w", err)
		case err != nil:
			options.Warn("The GitHub App is not used, so Assay goes on with the ordinary token: " + err.Error())
		default:
			c.app, c.neighbours = &installedApp{options, app}, map[repository]*Client{}
			c.token, c.self = app.token, account{kind: installation, login: botLogin(app.slug)}
		}
	}

	if err := c.connect(options); err != nil {
		return nil, err
	}
	return c, nil
}

// connect readies the API and git for the client's token.
func (c *Client) connect(options Options) (err error) {
	c.server = *options.Server
	auth := credential{token: c.token}
	if c.app != nil && options.Tokens != nil {
		auth.refused = func() { options.Tokens.forget(options, c.repo) }
	}
	c.api, err = newAPI(options, auth)
	return err
}

func (o Options) withDefaults() Options {
	for _, text := range []*string{&o.Token, &o.AppToken, &o.AppID, &o.AppKey} {
		*text = strings.TrimSpace(*text)
	}
	if o.Secret == nil {
		o.Secret = func(...string) {}
	}
	if o.Warn == nil {
		o.Warn = func(string) {}
	}
	return o
}

// Remote implements [forge.Reader].
func (c *Client) Remote() forge.Remote { return c.remoteOf(c.repo) }

func (c *Client) remoteOf(repo repository) forge.Remote {
	return service.Remote(&c.server, repo.String(), c.token)
}

// Traits implements [forge.Reader].
func (c *Client) Traits() forge.Traits {
	return forge.Traits{Name: "GitHub", Suggestions: forge.OnTheRange, Resolves: true, RequestsChanges: true}
}

// Writer implements [forge.Forge].
func (c *Client) Writer() forge.Writer { return writer{c} }
