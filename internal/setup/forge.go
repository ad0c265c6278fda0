package setup

import (
	"errors"
	"fmt"
	"slices"

	"assay/internal/config"
	"assay/internal/forge/all"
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

// signs are what a repository on each forge tends to hold.
var signs = map[Forge][]string{GitHub: {".github"}, Gitea: {".gitea"}, Forgejo: {".forgejo"}, GitLab: {gitlabFile, ".gitlab"}}

func chooseForge(tree workTree, request Request) (_ Forge, reason string, _ error) {
	if request.Forge != "" {
		return request.Forge, "--forge", nil
	}
	var byRemote []Forge
	for _, remote := range request.Remotes {
		address, err := all.ParseRepositoryAddress(remote)
		if err != nil { // A remote may be a folder.
			continue
		}
		for _, name := range address.Likely(request.Host) {
			forge := Forge(name)
			if forge == Gitea && (address.Server() == "codeberg.org" || tree.has(".forgejo")) {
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
