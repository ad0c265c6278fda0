package rest

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"strings"

	"assay/internal/forge"
	"assay/internal/origin"
)

// Service is how one kind of forge speaks. Each adapter has one.
type Service struct {
	// Name is like "GitHub", and TokenName like "GITHUB_TOKEN".
	Name, TokenName string
	// Address is what to check when an answer is no JSON, such as "GITEA_URL".
	Address string
	// The token travels as "Header: Prefix+token", and to git as GitUser's password.
	Header, Prefix, GitUser string
	// Refusal finds the status and message in an error of the forge's client. The status is 0 if it holds none.
	Refusal func(error) (status int, said string)
	// Rejects lists the statuses that mean [forge.ErrRejected].
	Rejects []int
	// NoContent is set when a write may be answered with status 204.
	NoContent bool
	// LimitsAsForbidden is set when a rate limit may come with status 403.
	LimitsAsForbidden bool
}

// Client returns a client that adds the token, and reaches only the origin of options.URL.
// It makes no request. The forge's own client needs no token, and must not retry.
func (s Service) Client(options Options) (*http.Client, error) {
	if err := CheckBase(s.Name+"'s address", options.URL); err != nil {
		return nil, err
	}
	token := strings.TrimSpace(options.Token)
	if strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return nil, fmt.Errorf("the %s token holds a space or a character that no token has; copy it again", s.Name)
	}
	if token != "" && options.Secret != nil {
		options.Secret(token, s.basic(token))
	}
	if options.Wait == nil {
		options.Wait = Sleep
	}
	client := origin.Client(options.URL)
	client.Transport = transport{Service: s, next: client.Transport, token: token, wait: options.Wait, patience: cmp.Or(options.Patience, maxLimitWait)}
	client.CheckRedirect = func(next *http.Request, via []*http.Request) error {
		// A write that a redirect turned into a GET would seem to have worked.
		if next.Method != via[0].Method || len(via) > maxRedirects {
			return fmt.Errorf("%s redirected the request; check the API's address and the repository's name", s.Name)
		}
		return nil
	}
	return client, nil
}

// Remote is how git reaches a repository, whose name has been checked, on the server at base.
func (s Service) Remote(base *url.URL, repo, token string) forge.Remote {
	remote := forge.Remote{URL: &url.URL{Scheme: base.Scheme, Host: base.Host, Path: path.Join("/", base.Path, repo+".git")}}
	if token = strings.TrimSpace(token); token != "" {
		remote.Authorization = "Basic " + s.basic(token)
	}
	return remote
}

func (s Service) basic(token string) string {
	return base64.StdEncoding.EncodeToString([]byte(s.GitUser + ":" + token))
}
