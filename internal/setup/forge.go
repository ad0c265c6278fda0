package setup

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"assay/internal/config"
)

// Forge is a kind of CI. Forgejo is Gitea with a folder of its own.
type Forge string

// The forges, as --forge names them.
const (
	GitHub  Forge = "github"
	Gitea   Forge = "gitea"
	Forgejo Forge = "forgejo"
	GitLab  Forge = "gitlab"
)

// Forges lists them.
var Forges = []Forge{GitHub, Gitea, Forgejo, GitLab}

var publicSites = map[string]Forge{
	"github.com": GitHub, "www.github.com": GitHub, "ssh.github.com": GitHub,
	"gitlab.com": GitLab, "altssh.gitlab.com": GitLab, "gitea.com": Gitea, "codeberg.org": Forgejo,
}

// signs are what a repository on each forge tends to hold.
var signs = map[Forge][]string{GitHub: {".github"}, Gitea: {".gitea"}, Forgejo: {".forgejo"}, GitLab: {gitlabFile, ".gitlab"}}

func chooseForge(tree workTree, request Request) (_ Forge, reason string, _ error) {
	if request.Forge != "" {
		return request.Forge, "--forge", nil
	}
	var byRemote []Forge
	for _, remote := range request.Remotes {
		for _, forge := range forgesAt(remote, request.Host) {
			if forge == Gitea && tree.has(".forgejo") {
				forge = Forgejo // The host's settings do not tell the two apart.
			}
			byRemote = append(byRemote, forge)
		}
	}
	byRemote = slices.Compact(slices.Sorted(slices.Values(byRemote)))
	if len(byRemote) == 1 {
		return byRemote[0], "the remote", nil
	}

	byFiles := slices.DeleteFunc(slices.Clone(Forges), func(f Forge) bool { return !slices.ContainsFunc(signs[f], tree.has) })
	fault := errors.New("no remote and no folder shows which forge this repository is on")
	switch {
	case len(byRemote) > 1:
		fault = fmt.Errorf("the remotes fit several forges, %v", byRemote)
	case len(byFiles) > 1:
		fault = fmt.Errorf("no remote shows the forge, and the folders fit several, %v", byFiles)
	case len(byFiles) == 1:
		return byFiles[0], "the repository's files; if that is wrong, pass --forge", nil
	}
	return "", "", &config.Error{Where: "--forge", Err: fmt.Errorf("%w; name one of %v", fault, Forges)}
}

// forgesAt goes by the server's name, since SSH has its own port and no sub-path.
func forgesAt(remote string, host config.Host) (named []Forge) {
	if !strings.Contains(remote, "://") { // As in git@example.com:owner/name
		server, path, isSSH := strings.Cut(remote, ":")
		if !isSSH || strings.Contains(server, "/") {
			return nil
		}
		remote = "ssh://" + server + "/" + path
	}
	address, err := url.Parse(remote)
	if err != nil {
		return nil
	}
	if forge, found := publicSites[strings.ToLower(address.Hostname())]; found {
		return []Forge{forge}
	}
	var exact []Forge
	for _, name := range []config.ForgeName{config.OnGitHub, config.OnGitea, config.OnGitLab} {
		on := host.On(name)
		if instance, err := on.Instance(); err != nil || instance.URL == nil || !strings.EqualFold(instance.URL.Hostname(), address.Hostname()) {
			continue
		}
		named = append(named, Forge(name))
		if _, err := on.Below(address); err == nil {
			exact = append(exact, Forge(name))
		}
	}
	if len(exact) > 0 {
		return exact
	}
	return named
}
