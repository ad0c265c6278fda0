package config

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
)

// ForgeName is a kind of forge. It is stored, and so never changes.
type ForgeName string

// The forges. Forgejo counts as Gitea.
const (
	OnGitHub ForgeName = "github"
	OnGitea  ForgeName = "gitea"
	OnGitLab ForgeName = "gitlab"
)

var forgeNames = append([]ForgeName{OnGitHub}, ofInstances(func(k instanceKind) []ForgeName { return []ForgeName{k.name} })...)

// Qualify tells the name of a repository or an account from the same name on another forge.
// GitHub's stay bare, which is how they are stored.
func (f ForgeName) Qualify(name string) string {
	if f == OnGitHub || f == "" || name == "" {
		return name
	}
	return string(f) + ":" + name
}

// On gives the host as it stands for a run on one forge: its lists hold that forge's accounts alone.
func (h Host) On(forge ForgeName) Host {
	h.forge = forge
	h.Gate.Logins, h.Server.Owners, h.Context.Siblings = h.authors.on(forge), h.owners.on(forge), h.siblings.on(forge)
	return h
}

// Forge is the one that the run is on: GitHub, unless a runner or [Host.On] has said otherwise.
func (h Host) Forge() ForgeName { return cmp.Or(h.forge, OnGitHub) }

// kind is not found on GitHub.
func (h Host) kind() (_ instanceKind, found bool) {
	for _, k := range instanceKinds {
		if k.name == h.forge {
			return k, true
		}
	}
	return instanceKind{}, false
}

// Instance is the address and the token of the run's forge. Its error names the variable to set or correct.
func (h Host) Instance() (Instance, error) {
	k, found := h.kind()
	if !found {
		return Instance{URL: h.GitHub.Server, Token: h.GitHub.Token}, nil
	}
	if _, err := k.address(&h); err != nil {
		return Instance{}, err
	}
	return *k.place(&h), nil
}

// Below gives the rest of an address's escaped path, if the address is on the run's forge.
// Otherwise it is an error, so that no token goes there.
func (h Host) Below(address *url.URL) (path string, _ error) {
	k, found := h.kind()
	if !found {
		return address.EscapedPath(), h.GitHub.Owns(address)
	}
	base, err := k.address(&h)
	if err != nil {
		return "", err
	}
	if path, below := strings.CutPrefix(address.EscapedPath(), base.EscapedPath()+"/"); below && sameOrigin(address, base) {
		return "/" + path, nil
	}
	where := h.values[k.key("url")].source
	if where == theirDefault {
		where = theirVariable(k.theirKey("url"))
	}
	return "", &Error{Where: where, Err: fmt.Errorf(
		"the address is on %s://%s, and not under %s; if both should be the same server, set this to its address, with any sub-path", address.Scheme, address.Host, base)}
}

// RequireToken refuses a host with no credential for the run's forge.
func (h Host) RequireToken() error {
	k, found := h.kind()
	if !found {
		return h.GitHub.RequireToken()
	}
	i, err := h.Instance()
	if err == nil && i.Token == "" {
		err = &Error{Where: k.variable("token"), Err: errors.New("not set, and publishing needs it")}
	}
	return err
}

// HoldsSecrets reports whether a job has a credential that no runner gives a fork.
func (h Host) HoldsSecrets() bool {
	return h.Model.Key != "" || h.GitHub.AppKey != "" || h.GitHub.AppToken != ""
}

// account is an entry in a list of accounts or their repositories. Without a forge, it is on whichever the run is on.
type account struct {
	forge ForgeName
	name  string
}

type accounts []account

// parseAccounts keeps whole an entry whose prefix is no forge's, and which so matches nobody.
func parseAccounts(text string) (list accounts, _ error) {
	for _, entry := range parseList(strings.ReplaceAll(text, "@", "")) {
		prefix, name, _ := strings.Cut(entry, ":")
		forge := ForgeName(strings.Replace(strings.ToLower(prefix), "forgejo", string(OnGitea), 1))
		if !slices.Contains(forgeNames, forge) || name == "" {
			forge, name = "", entry
		}
		list = append(list, account{forge, name})
	}
	return list, nil
}

func (h *Host) warnOfUnknownForges() {
	for _, a := range slices.Concat(h.authors, h.siblings) {
		if strings.Contains(a.name, ":") {
			h.Warnings = append(h.Warnings, fmt.Sprintf("an entry in allowed_authors or sibling_repos has a colon, and so matches nothing "+
				"unless it is a forge and a name with no space, such as gitlab:octo; the forges are %v", forgeNames))
			return
		}
	}
}

// placedOn gives each bare name to one forge.
func (list accounts) placedOn(forge ForgeName) accounts {
	list = slices.Clone(list)
	for i := range list {
		list[i].forge = cmp.Or(list[i].forge, forge)
	}
	return list
}

func (list accounts) on(forge ForgeName) (names []string) {
	for _, a := range list {
		if a.forge == "" || a.forge == forge {
			names = append(names, a.name)
		}
	}
	return names
}
