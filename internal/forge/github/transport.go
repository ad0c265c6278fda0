package github

import (
	"errors"
	"net/http"
	"strings"

	gh "github.com/google/go-github/v93/github"

	"assay/internal/forge"
	"assay/internal/forge/rest"
)

var service = rest.Service{
	Name: "GitHub", TokenName: "GITHUB_TOKEN", Address: "the API's address, which on Enterprise Server ends in /api/v3",
	Header: "Authorization", Prefix: "Bearer ", GitUser: "x-access-token",
	Refusal: refusalOf, Rejects: []int{http.StatusUnprocessableEntity}, LimitsAsForbidden: true,
}

type credential struct {
	token string
	// refused is set for a token that is kept between runs, and so may have been revoked.
	refused func()
}

func newAPI(options Options, auth credential) (*gh.Client, error) {
	client, err := service.Client(rest.Options{URL: options.API, Token: auth.token, Secret: options.Secret, Patience: options.Patience, Wait: options.Wait})
	if err != nil {
		return nil, err
	}
	if auth.refused != nil {
		client.Transport = revocable{client.Transport, auth.refused}
	}
	base := strings.TrimRight(options.API.String(), "/") + "/"
	return gh.NewClient(
		gh.WithHTTPClient(client),
		gh.WithURLs(&base, &base),
		gh.WithUserAgent("assay"),
		gh.WithDisableRateLimitCheck(), // The transport waits limits out.
	)
}

// revocable takes a refused token for an outage, which a new token will end.
type revocable struct {
	next    http.RoundTripper
	refused func()
}

func (r revocable) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := r.next.RoundTrip(req)
	if err != nil || resp.StatusCode != http.StatusUnauthorized {
		return resp, err
	}
	resp.Body.Close()
	r.refused()
	return nil, &forge.OutageError{Err: errors.New("GitHub no longer accepts the App's token; the next attempt asks for a new one")}
}
