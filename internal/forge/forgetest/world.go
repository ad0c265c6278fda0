// Package forgetest is the contract of [forge.Forge], as one suite that every adapter passes.
package forgetest

import (
	"assay/internal/forge"
	"assay/internal/forge/rest"
	"assay/internal/git/gittest"
)

// Role names one of a world's four accounts.
type Role string

// The roles.
const (
	// Maintainer may do anything to the repository.
	Maintainer Role = "maintainer"
	// Reader is a member who may read and comment, but not push.
	Reader Role = "reader"
	// Stranger is no member.
	Stranger Role = "stranger"
	// Bot has all the rights that Assay can use.
	Bot Role = "bot"
)

// World is a public repository whose default branch is "main", and what people do to it.
// Its methods go round the adapter, return once the forge shows their effect, and fail
// the test on error. The suite calls them one at a time.
type World interface {
	Login(Role) string
	// Options reach the repository with an account's token.
	Options(Role) rest.Options
	// Connect is the adapter's New. The suite may have changed any of the options.
	Connect(rest.Options) (forge.Forge, error)

	// Open pushes one commit to a new branch off "main", and proposes it for "main".
	Open(by Role, change Change) PullRequest
	OpenIssue(by Role, title, body string) (number int)
	// Neighbour makes a private repository that Maintainer and Bot can read, and Stranger cannot.
	// Bot may list who can. Its default branch is "main".
	Neighbour() (name string)
}

// Change is a pull request to open. Its commit is dated long ago, as gittest's are.
type Change struct {
	Title, Description string
	Branch             string
	// Fork puts the branch in the author's fork.
	Fork bool
	// Files are written and Removed are deleted. Together they can make a rename.
	Files   gittest.Files
	Removed []string
}

// PullRequest is one that a world opened.
type PullRequest interface {
	Number() int
	// Push adds a commit, dated long ago.
	Push(by Role, files gittest.Files)
	// Label adds a label that it lacks, which the repository may lack too.
	Label(by Role, label string)
	Comment(by Role, body string) forge.CommentID
	// CommentOnLine begins a thread on a line that the change adds.
	CommentOnLine(by Role, path string, line int, body string) forge.CommentID
	// Reply adds to the thread that a comment began.
	Reply(by Role, first forge.CommentID, body string)
	// Retarget, Close and Reopen are done by Maintainer. The branch exists.
	Retarget(branch string)
	Close()
	Reopen()

	Shown() Shown
}

// Shown is what the forge shows of a pull request.
type Shown struct {
	Head, Title, Description string
	Open                     bool
	Labels                   []string
	// Comments are people's and bots', on the conversation or the diff, and none of the forge's own notes.
	// A review's body is a comment on the conversation. Those of one thread are in order.
	Comments []Comment
	// Approved is set if anyone has approved, Pending if Bot has a review or a note that is not
	// yet published, and ChangesRequested if Bot has asked for changes.
	Approved, Pending, ChangesRequested bool
}

// Comment is a comment as it is shown.
type Comment struct {
	// Author is a login.
	Author, Body string
	// Path is the file's name in the head, and empty on the conversation. Line is the last that
	// the comment sits on. It counts in the base if Removed is set, which it is not for a line that stays.
	Path    string
	Line    int
	Removed bool
	// Resolved is set on the first comment of a resolved thread, and Reacted on one with any reaction.
	Resolved, Reacted bool
}
