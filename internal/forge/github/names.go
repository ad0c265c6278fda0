package github

import (
	"errors"
	"fmt"
	"net/url"
	"strings"

	"assay/internal/forge/rest"
	"assay/internal/lazy"
)

var (
	repositoryPattern = lazy.Regexp(`^(\w[\w.-]{0,99})/([\w.-]{1,100})$`)
	pullPathPattern   = lazy.Regexp(`^/([^/]+/[^/]+)/pull/(\d+)(?:\.diff|\.patch|/.*)?$`)
)

// repository holds names that are safe in an address as they stand.
type repository struct{ owner, name string }

func (r repository) String() string { return r.owner + "/" + r.name }

func parseRepository(text string) (repository, error) {
	match := repositoryPattern().FindStringSubmatch(text)
	if match == nil || !rest.IsSegment(match[2]) {
		return repository{}, errors.New("the repository must be named like owner/name")
	}
	return repository{owner: match[1], name: match[2]}, nil
}

// segment escapes a name for a path.
func segment(name string) (string, error) {
	if !rest.IsSegment(name) {
		return "", fmt.Errorf("%q cannot be named in a request to GitHub", name)
	}
	return url.PathEscape(name), nil
}

const maxURLBytes = 4096

// ParseURL reads a pull request's address, as copied from any of its tabs. Its
// errors do not repeat the text, which may hold a password.
func ParseURL(text string) (server *url.URL, repo string, number int, err error) {
	errShape := errors.New("a pull request's address looks like https://github.com/OWNER/NAME/pull/NUMBER")
	if len(text) > maxURLBytes {
		return nil, "", 0, errShape
	}
	text = strings.Trim(strings.TrimSpace(text), "<>")
	if scheme, _, _ := strings.Cut(text, "/"); !strings.HasSuffix(scheme, ":") {
		text = "https://" + text
	}
	address, err := url.Parse(text)
	if err != nil {
		return nil, "", 0, errShape
	}
	if address.User != nil {
		return nil, "", 0, errors.New("take the user name and password out of the address, and set GITHUB_TOKEN instead")
	}
	server = &url.URL{Scheme: address.Scheme, Host: address.Host}
	if strings.EqualFold(server.Host, "github.com") || strings.EqualFold(server.Host, "www.github.com") {
		server.Host = "github.com"
	}
	match := pullPathPattern().FindStringSubmatch(address.EscapedPath())
	if match == nil || rest.CheckBase("server", server) != nil {
		return nil, "", 0, errShape
	}
	number, ok := rest.ParseNumber(match[2])
	if _, err := parseRepository(match[1]); err != nil || !ok {
		return nil, "", 0, errShape
	}
	if server.Host == "github.com" {
		server.Scheme = "https"
	}
	return server, match[1], number, nil
}
