// Package gitlab is the forge adapter for gitlab.com and self-managed GitLab.
package gitlab

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	gl "gitlab.com/gitlab-org/api/client-go/v3"

	"assay/internal/forge"
	"assay/internal/forge/rest"
)

var service = rest.Service{
	Name: "GitLab", TokenName: "GITLAB_TOKEN", Address: "GITLAB_URL",
	Header: "Authorization", Prefix: "Bearer ", GitUser: "oauth2",
	Refusal: refusalOf, Rejects: []int{http.StatusBadRequest, http.StatusConflict, http.StatusUnprocessableEntity},
}

// Client is one project on GitLab. It is safe for concurrent use.
type Client struct {
	api         *gl.Client
	base        url.URL
	repo, token string
	wait        func(context.Context, time.Duration) error

	mu   sync.Mutex
	self *gl.User
}

var _ forge.Forge = (*Client)(nil)

// New returns a client. It makes no request.
func New(options rest.Options) (*Client, error) {
	if err := checkProject(options.Repo); err != nil {
		return nil, err
	}
	client, err := service.Client(options)
	if err != nil {
		return nil, err
	}
	client.Transport = defusing{client.Transport}
	// The transport holds the token, retries, and waits limits out.
	api, err := gl.NewAuthSourceClient(gl.Unauthenticated{},
		gl.WithURLWarningLogger(slog.New(slog.DiscardHandler)),
		gl.WithBaseURL(strings.TrimRight(options.URL.String(), "/")+"/api/v4/"),
		gl.WithHTTPClient(client), gl.WithUserAgent("assay"), gl.WithoutRetries(), gl.WithCustomLimiter(unlimited{}),
	)
	if err != nil {
		return nil, err
	}
	if options.Wait == nil {
		options.Wait = rest.Sleep
	}
	return &Client{api: api, base: *options.URL, repo: options.Repo, token: strings.TrimSpace(options.Token), wait: options.Wait}, nil
}

type unlimited struct{}

func (unlimited) Wait(context.Context) error { return nil }

// Remote implements [forge.Reader].
func (c *Client) Remote() forge.Remote { return service.Remote(&c.base, c.repo, c.token) }

// Traits implements [forge.Reader].
func (c *Client) Traits() forge.Traits {
	return forge.Traits{Name: service.Name, Suggestions: forge.ByOffset, Resolves: true, NumbersApart: true}
}

// Writer implements [forge.Forge].
func (c *Client) Writer() forge.Writer { return writer{c} }

// writer keeps the writes off Client, so that a [forge.Reader] cannot be asserted into one.
type writer struct{ *Client }

// What a token needs, for a task's Needs.
const (
	toRead  = "the scope read_api or api, and the Reporter role in the project"
	toNote  = "the scope api, and the Reporter role in the project"
	toWrite = "the scope api, and the Developer role in the project"
)

func (c *Client) failed(doing, needs string, err error) error {
	return service.Failed(rest.Task{Doing: doing, Needs: needs}, err, c.token)
}

func refusalOf(err error) (status int, said string) {
	if refusal, ok := errors.AsType[*gl.ErrorResponse](err); ok {
		return refusal.StatusCode, refusal.Message
	}
	return 0, ""
}

// isRefusal reports whether GitLab refused with that status, and used words, given in lower case.
func isRefusal(err error, status int, words string) bool {
	got, said := refusalOf(err)
	return got == status && strings.Contains(strings.ToLower(said), words)
}

func isNotFound(err error) bool { return gl.HasStatusCode(err, http.StatusNotFound) }

const (
	pageSize = 100
	maxPages = 50
	// maxRecentPages is for lists that span the project, which any stranger can lengthen.
	maxRecentPages = 10
)

// collect reads a list to its end, and returns the items that pass keep.
func collect[T any](pages int, keep func(*T) bool, fetch func(gl.ListOptions) ([]*T, *gl.Response, error)) ([]*T, error) {
	return rest.Collect(pages, func(item *T) bool { return item != nil && keep(item) }, func(page int) ([]*T, bool, error) {
		items, resp, err := fetch(gl.ListOptions{Page: int64(page), PerPage: pageSize})
		return items, err == nil && rest.HasNext(resp.Header), err
	})
}
