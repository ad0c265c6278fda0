package gitea

import (
	"errors"
	"strings"

	sdk "code.gitea.io/sdk/gitea"

	"assay/internal/forge"
	"assay/internal/forge/rest"
	"assay/internal/lazy"
)

var (
	repositoryPattern = lazy.Regexp(`^(\w[\w.-]{0,99})/([\w.-]{1,100})$`)
	pullPathPattern   = lazy.Regexp(`^/?([^/]+/[^/]+)/pulls/(\d+)(?:\.diff|\.patch|/.*)?$`)
)

// repository holds names that are safe in an address as they stand.
type repository struct{ owner, name string }

func (r repository) String() string { return r.owner + "/" + r.name }

func (r repository) path() string { return "/repos/" + r.String() }

func parseRepository(text string) (repository, error) {
	match := repositoryPattern().FindStringSubmatch(text)
	if match == nil || !rest.IsSegment(match[2]) {
		return repository{}, errors.New("the repository must be named like owner/name")
	}
	return repository{owner: match[1], name: match[2]}, nil
}

// ParsePath reads a pull request's escaped path below the instance's base, as copied from any of its tabs.
func ParsePath(path string) (repo string, number int, ok bool) {
	match := pullPathPattern().FindStringSubmatch(path)
	if match == nil {
		return "", 0, false
	}
	number, ok = rest.ParseNumber(match[2])
	if _, err := parseRepository(match[1]); err != nil || !ok {
		return "", 0, false
	}
	return match[1], number, true
}

// userOf tells a person by the id, which is negative for Actions and for a deleted account.
// The API marks no other bot, and names no association.
func userOf(user *sdk.User) forge.User {
	if user == nil {
		return forge.User{}
	}
	return forge.User{Login: user.UserName, Person: user.ID > 0 && user.UserName != ""}
}

// isSameRepo is false for the AGit flow, by which any reader can propose a commit that is on no
// branch. Gitea then names the repository itself as the source, with a ref like refs/pull/1/head.
func isSameRepo(pr *sdk.PullRequest) bool {
	return hasBranch(pr) && pr.Base != nil && pr.Head.RepoID > 0 && pr.Head.RepoID == pr.Base.RepoID
}

func hasBranch(pr *sdk.PullRequest) bool {
	return pr != nil && pr.Head != nil && pr.Head.Name != "" && pr.Head.Name == pr.Head.Ref && !strings.HasPrefix(pr.Head.Ref, "refs/pull/")
}
