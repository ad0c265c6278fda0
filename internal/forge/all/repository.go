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
		!slices.Contains([]string{"https", "http", "ssh"}, u.Scheme) || !strings.Contains(strings.Trim(u.Path, "/"), "/") {
		return nil, errors.New("a repository's address looks like https://FORGE/OWNER/NAME or git@FORGE:OWNER/NAME.git")
	}
	u = &url.URL{Scheme: u.Scheme, Host: u.Host, Path: strings.TrimSuffix(strings.TrimRight(u.Path, "/"), ".git")}
	if slices.Contains([]string{"github.com", "www.github.com", "ssh.github.com"}, strings.ToLower(u.Hostname())) {
		u.Scheme, u.Host = "https", "github.com"
	}
	return &RepositoryAddress{u}, nil
}

// Resolve is like [Address.Resolve]. An address for SSH is matched by its server's name alone.
func (a *RepositoryAddress) Resolve(host config.Host) (_ config.Host, repo string, _ error) {
	for _, k := range Kinds {
		on := host.On(k.Name)
		instance, err := on.Instance()
		if err != nil {
			continue
		}
		if a.url.Scheme == "ssh" && strings.EqualFold(a.url.Hostname(), instance.URL.Hostname()) {
			return on, strings.TrimPrefix(a.url.Path, "/"), nil
		}
		if path, err := on.Below(a.url); err == nil {
			return on, strings.TrimPrefix(path, "/"), nil
		}
	}
	return config.Host{}, "", fmt.Errorf("the repository is on %.100s, which is not a forge that the settings name", a.url.Host)
}
