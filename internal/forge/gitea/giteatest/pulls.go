package giteatest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	sdk "code.gitea.io/sdk/gitea"
)

// PullRequest is one of a repository's. Its owner does the reading.
type PullRequest struct {
	Repo   *Repo
	Number int
}

// API is the pull request's path for [User.Do].
func (p *PullRequest) API() string { return fmt.Sprint(p.Repo.API(), "/pulls/", p.Number) }

func (p *PullRequest) issue() string { return fmt.Sprint(p.Repo.API(), "/issues/", p.Number) }

// URL is its page, which needs no signing in.
func (p *PullRequest) URL() string {
	return fmt.Sprint(p.Repo.Owner.server.URL, "/", p.Repo.Name, "/pulls/", p.Number)
}

// Open proposes a branch of source, which is repo itself or a fork, for repo's main.
func (u *User) Open(repo, source *Repo, branch, title, description string) *PullRequest {
	u.t.Helper()
	if source.Name != repo.Name {
		branch = source.Owner.Login + ":" + branch
	}
	var made sdk.PullRequest
	u.Do("POST", repo.API()+"/pulls", Fields{"head": branch, "base": "main", "title": title, "body": description}, &made)
	return &PullRequest{Repo: repo, Number: int(made.Index)}
}

// Edit changes such fields as "title", "body", "base" and "state".
func (u *User) Edit(p *PullRequest, fields Fields) {
	u.t.Helper()
	u.Do("PATCH", p.API(), fields, nil)
}

// Comment writes in the conversation, and returns the comment's id.
func (u *User) Comment(p *PullRequest, body string) int64 {
	u.t.Helper()
	var made sdk.Comment
	u.Do("POST", p.issue()+"/comments", Fields{"body": body}, &made)
	return made.ID
}

// CommentOnLine posts a review of one comment, on a line of the head, and returns the comment's id.
func (u *User) CommentOnLine(p *PullRequest, path string, line int, body string) int64 {
	u.t.Helper()
	var review sdk.PullReview
	u.Do("POST", p.API()+"/reviews", Fields{"event": "COMMENT", "comments": []Fields{{"path": path, "new_position": line, "body": body}}}, &review)
	return p.commentsOf(review)[0].ID
}

// Label adds a label, which the repository's owner makes if need be.
func (u *User) Label(p *PullRequest, name string) {
	u.t.Helper()
	u.Do("POST", p.issue()+"/labels", Fields{"labels": []int64{p.Repo.label(name)}}, nil)
}

// Unlabel takes a label off.
func (u *User) Unlabel(p *PullRequest, name string) {
	u.t.Helper()
	u.Do("DELETE", fmt.Sprint(p.issue(), "/labels/", p.Repo.label(name)), nil, nil)
}

// AwaitPush returns once the timeline shows the push of a commit.
func (p *PullRequest) AwaitPush(commit string) {
	p.Repo.Owner.t.Helper()
	Await(p.Repo.Owner.t, "the push to be recorded", func() bool {
		var timeline []struct{ Type, Body string }
		p.Repo.Owner.Do("GET", p.issue()+"/timeline", nil, &timeline)
		for _, entry := range slices.Backward(timeline) {
			if entry.Type == "pull_push" {
				return strings.HasSuffix(entry.Body, commit+`"]}`)
			}
		}
		return false
	})
}

// Get is the pull request as it stands.
func (p *PullRequest) Get() (pr sdk.PullRequest) {
	p.Repo.Owner.t.Helper()
	p.Repo.Owner.Do("GET", p.API(), nil, &pr)
	return pr
}

// Labels names those that it bears.
func (p *PullRequest) Labels() (names []string) {
	p.Repo.Owner.t.Helper()
	for _, label := range p.Get().Labels {
		names = append(names, label.Name)
	}
	return names
}

// Comments lists the conversation, oldest first.
func (p *PullRequest) Comments() (comments []sdk.Comment) {
	p.Repo.Owner.t.Helper()
	p.Repo.Owner.Do("GET", p.issue()+"/comments", nil, &comments)
	return comments
}

// Reviews lists everyone's, oldest first, with those that are pending.
func (p *PullRequest) Reviews() (reviews []sdk.PullReview) {
	p.Repo.Owner.t.Helper()
	p.admin().Do("GET", p.API()+"/reviews", nil, &reviews)
	return reviews
}

// InlineComments lists the comments of all its reviews, oldest first.
func (p *PullRequest) InlineComments() (comments []sdk.PullReviewComment) {
	p.Repo.Owner.t.Helper()
	for _, review := range p.Reviews() {
		comments = append(comments, p.commentsOf(review)...)
	}
	slices.SortFunc(comments, func(a, b sdk.PullReviewComment) int { return cmp.Compare(a.ID, b.ID) })
	return comments
}

func (p *PullRequest) commentsOf(review sdk.PullReview) (comments []sdk.PullReviewComment) {
	p.Repo.Owner.t.Helper()
	p.admin().Do("GET", fmt.Sprintf("%s/reviews/%d/comments", p.API(), review.ID), nil, &comments)
	return comments
}

func (p *PullRequest) admin() *User { return p.Repo.Owner.server.Admin(p.Repo.Owner.t) }
