package all

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"assay/internal/config"
)

// RepositoryAddress is a repository's, on a forge that is not yet known.
type RepositoryAddress struct{ url *url.URL }

// ParseRepositoryAddress reads the address of a repository's page, or one that git clones from.
// It drops any password, and its error does not repeat the text.
func ParseRepositoryAddress(text string) (*RepositoryAddress, error) {
	text = strings.Trim(strings.TrimSpace(text), "<>")
	if !strings.Contains(text, "://") {
		if server, path, found := strings.Cut(text, ":"); found && !strings.Contains(server, "/") {
			text = "ssh://" + server + "/" + strings.TrimPrefix(path, "/")
		} else {
			text = "https://" + text
		}
	}
	u, err := url.Parse(text)
	if len(text) > maxAddressBytes || err != nil || strings.Trim(u.Hostname(), ".") == "" ||
		!slices.Contains([]string{"https", "http", "ssh", "git", "git+ssh"}, u.Scheme) || !strings.Contains(strings.Trim(u.Path, "/"), "/") {
		return nil, errors.New("a repository's address looks like https://FORGE/OWNER/NAME or git@FORGE:OWNER/NAME.git")
	}
	u = &url.URL{Scheme: u.Scheme, Host: u.Host, Path: strings.TrimSuffix(strings.TrimRight(u.Path, "/"), ".git")}
	if slices.Contains([]string{"github.com", "www.github.com", "ssh.github.com"}, strings.ToLower(u.Hostname())) {
		u.Scheme, u.Host = "https", "github.com"
	}
	return &RepositoryAddress{u}, nil
}

// Server is its name, in lower case.
func (a *RepositoryAddress) Server() string { return strings.ToLower(a.url.Hostname()) }

var publicSites = map[string]config.ForgeName{
	"github.com": config.OnGitHub, "gitlab.com": config.OnGitLab, "altssh.gitlab.com": config.OnGitLab,
	"gitea.com": config.OnGitea, "codeberg.org": config.OnGitea,
}

// Likely lists the kinds of forge that it may be on. That is a guess, and no token may follow it.
func (a *RepositoryAddress) Likely(host config.Host) []config.ForgeName {
	if name, found := publicSites[a.Server()]; found {
		return []config.ForgeName{name}
	}
	if on, _, err := a.Resolve(host); err == nil {
		return []config.ForgeName{on.Forge()}
	}
	return a.onSameServer(host)
}

func (a *RepositoryAddress) onSameServer(host config.Host) (names []config.ForgeName) {
	for _, k := range Kinds {
		if instance, err := host.On(k.Name).Instance(); err == nil && instance.URL != nil && strings.EqualFold(a.Server(), instance.URL.Hostname()) {
			names = append(names, k.Name)
		}
	}
	return names
}

// Resolve is like [Address.Resolve]. SSH has its own port and no sub-path, so there the server's name alone counts.
func (a *RepositoryAddress) Resolve(host config.Host) (_ config.Host, repo string, _ error) {
	if a.url.Scheme != "https" && a.url.Scheme != "http" {
		if names := a.onSameServer(host); len(names) == 1 {
			return host.On(names[0]), strings.TrimPrefix(a.url.Path, "/"), nil
		} else if len(names) > 1 {
			return config.Host{}, "", fmt.Errorf("the settings name several forges on %.100s, and only the address of the repository's page tells them apart", a.Server())
		}
	}
	for _, k := range Kinds {
		on := host.On(k.Name)
		if _, err := on.Instance(); err != nil {
			continue
		}
		if path, err := on.Below(a.url); err == nil {
			return on, strings.TrimPrefix(path, "/"), nil
		}
	}
	return config.Host{}, "", fmt.Errorf("the repository is on %.100s, which is not a forge that the settings name", a.url.Host)
}
