package all

import (
	"cmp"
	"errors"
	"net/url"
	"slices"
	"strings"

	"assay/internal/config"
)

const (
	maxAddressBytes = 4096
	// maxSubPath is the most folders that an instance may lie under.
	maxSubPath = 10
)

// Address is a pull request's, on a forge that is not yet known.
type Address struct {
	url *url.URL
	// kinds are those whose addresses have this shape.
	kinds []Kind
}

// IsAddress reports whether an argument is meant as a pull request's address.
func IsAddress(text string) bool {
	return !strings.Contains(text, " ") && slices.ContainsFunc(Kinds, func(k Kind) bool { return k.sign.MatchString(text) })
}

// ParseAddress reads an address as copied from any of a pull request's tabs. Its errors
// do not repeat the text, which may hold a password.
func ParseAddress(text string) (*Address, error) {
	text = strings.Trim(strings.TrimSpace(text), "<>")
	if scheme, _, _ := strings.Cut(text, "/"); !strings.HasSuffix(scheme, ":") {
		text = "https://" + text
	}
	u, err := url.Parse(text)
	if len(text) > maxAddressBytes || err != nil || u.Hostname() == "" || u.Scheme != "https" && u.Scheme != "http" {
		return nil, wrongShape(Kinds)
	}
	if u.User != nil {
		return nil, errors.New("take the user name and password out of the address, and set GITHUB_TOKEN, GITEA_TOKEN or GITLAB_TOKEN instead")
	}
	if strings.TrimPrefix(strings.ToLower(u.Host), "www.") == "github.com" {
		u.Scheme, u.Host = "https", "github.com"
	}
	kinds := slices.DeleteFunc(slices.Clone(Kinds), func(k Kind) bool { return !k.fits(u.EscapedPath()) })
	if len(kinds) == 0 {
		return nil, wrongShape(Kinds)
	}
	return &Address{u, kinds}, nil
}

// fits reports whether a path is a pull request's on some instance of this kind.
func (k Kind) fits(path string) bool {
	for range maxSubPath + 1 {
		if _, _, ok := k.parsePath(path); ok {
			return true
		}
		_, rest, found := strings.Cut(strings.TrimPrefix(path, "/"), "/")
		if path = "/" + rest; !found || !k.subPaths {
			break
		}
	}
	return false
}

func wrongShape(kinds []Kind) error {
	var examples []string
	for _, k := range kinds {
		examples = append(examples, k.example)
	}
	return errors.New("a pull request's address looks like " + strings.Join(examples, " or "))
}

// Resolve finds the address among the host's forges, and gives the host as it stands on that one.
// An address picks a forge, and never tells where a token goes.
func (a *Address) Resolve(host config.Host) (_ config.Host, repo string, number int, refusal error) {
	for _, k := range a.kinds {
		on := host.On(k.Name)
		path, err := on.Below(a.url)
		if err == nil {
			var ok bool
			if repo, number, ok = k.parsePath(path); ok {
				return on, repo, number, nil
			}
			err = &config.Error{Where: strings.ToUpper(string(k.Name)) + "_URL", Err: errors.New(
				"the address is on this server, but what follows it is no pull request; if the forge is under a sub-path, add that here")}
		}
		refusal = cmp.Or(refusal, err)
	}
	return config.Host{}, "", 0, refusal
}
