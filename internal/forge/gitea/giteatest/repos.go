package giteatest

import (
	"encoding/base64"
	"fmt"
	"net/url"
	"slices"

	sdk "code.gitea.io/sdk/gitea"
)

// Files maps paths to their whole content.
type Files map[string]string

// Repo is a repository.
type Repo struct {
	// Name is like "owner1/name".
	Name  string
	Owner *User
}

// API is the repository's path for [User.Do].
func (r *Repo) API() string { return "/repos/" + r.Name }

// Remote is its address for git, with the user's credential.
func (r *Repo) Remote(u *User) string {
	address := r.Owner.server.URL.JoinPath(r.Name + ".git")
	address.User = url.UserPassword(u.Login, u.Token)
	return address.String()
}

// CreateRepo makes a public repository whose branch main holds a README.md, and any files.
func (u *User) CreateRepo(name string, files Files) *Repo {
	u.t.Helper()
	u.Do("POST", "/user/repos", Fields{"name": name, "auto_init": true, "default_branch": "main"}, nil)
	repo := &Repo{Name: u.Login + "/" + name, Owner: u}
	if len(files) > 0 {
		u.Push(repo, "main", files)
	}
	return repo
}

// Fork copies a repository to the user's account.
func (u *User) Fork(repo *Repo) *Repo {
	u.t.Helper()
	var fork sdk.Repository
	u.Do("POST", repo.API()+"/forks", Fields{}, &fork)
	return &Repo{Name: fork.FullName, Owner: u}
}

// Grant gives a user the right "read", "write" or "admin". Assay's account needs the last.
func (r *Repo) Grant(u *User, right string) {
	r.Owner.t.Helper()
	r.Owner.Do("PUT", r.API()+"/collaborators/"+u.Login, Fields{"permission": right}, nil)
}

// Push commits files to a branch, which starts from main if it is new, and returns the commit's id.
// An open pull request hears of it a little later: see [PullRequest.AwaitPush].
func (u *User) Push(repo *Repo, branch string, files Files) string {
	u.t.Helper()
	var changes []Fields
	for path, content := range files {
		changes = append(changes, Fields{"operation": "upload", "path": path, "content": base64.StdEncoding.EncodeToString([]byte(content))})
	}
	from := branch
	if repo.Tip(branch) == "" {
		from = "main"
	}
	var made struct{ Commit struct{ SHA string } }
	u.Do("POST", repo.API()+"/contents", Fields{"branch": from, "new_branch": branch, "message": "Change some files", "files": changes}, &made)
	return made.Commit.SHA
}

// Tip is a branch's commit, or empty if there is no such branch.
func (r *Repo) Tip(branch string) string {
	r.Owner.t.Helper()
	var refs []sdk.Reference
	r.Owner.Do("GET", r.API()+"/git/refs", nil, &refs)
	if i := slices.IndexFunc(refs, func(ref sdk.Reference) bool { return ref.Ref == "refs/heads/"+branch }); i >= 0 {
		return refs[i].Object.SHA
	}
	return ""
}

// File is a file's content at a branch or commit.
func (r *Repo) File(ref, path string) string {
	r.Owner.t.Helper()
	var file struct{ Content []byte }
	r.Owner.Do("GET", r.API()+"/contents/"+(&url.URL{Path: path}).EscapedPath()+"?ref="+url.QueryEscape(ref), nil, &file)
	return string(file.Content)
}

// Hook sends signed JSON to an address on loopback, for all that happens to pull requests and for comments.
func (r *Repo) Hook(address, secret string) {
	r.Owner.t.Helper()
	r.HookAs("json", address, secret)
}

// HookAs is [Repo.Hook] with the content type "json" or "form".
func (r *Repo) HookAs(contentType, address, secret string) {
	r.Owner.t.Helper()
	r.Owner.Do("POST", r.API()+"/hooks", Fields{
		"type": "gitea", "active": true, "events": []string{"pull_request", "issue_comment"},
		"config": Fields{"url": address, "content_type": contentType, "secret": secret},
	}, nil)
}

// Statuses lists a commit's, oldest first.
func (r *Repo) Statuses(commit string) []sdk.Status {
	r.Owner.t.Helper()
	return pages[sdk.Status](r.Owner, fmt.Sprintf("%s/statuses/%s?sort=highestindex&", r.API(), commit))
}

// label gives the id of a label, which it makes if need be.
func (r *Repo) label(name string) int64 {
	r.Owner.t.Helper()
	for _, label := range pages[sdk.Label](r.Owner, r.API()+"/labels?") {
		if label.Name == name {
			return label.ID
		}
	}
	var made sdk.Label
	r.Owner.Do("POST", r.API()+"/labels", Fields{"name": name, "color": "#00aa00"}, &made)
	return made.ID
}
