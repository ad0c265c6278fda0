package forge

import "time"

// User is an account.
type User struct {
	Login string
	// Person is false for a bot, an app and an account of unknown kind.
	Person bool
	// Association is the forge's word for the account's tie to the repository, where
	// it gave one. It is no permission.
	Association string
}

// Permission is what an account may do in the repository.
type Permission int

// The zero value is a permission that could not be looked up.
const (
	UnknownPermission Permission = iota
	// CannotWrite includes triage, which can apply labels.
	CannotWrite
	CanWrite
)

// Branch is a branch of some repository, such as "owner/name".
type Branch struct{ Repo, Name string }

// PullRequest is a pull request as it stands.
type PullRequest struct {
	Number             int
	Title, Description string
	Author             User
	Open, Draft        bool
	Labels             []string

	// Head is a full commit id. Source.Repo is empty when the fork was deleted.
	Head   string
	Source Branch
	// SameRepo is set only when the head is known to be in the repository itself.
	SameRepo bool
	// Target and DefaultBranch are bare branch names.
	Target, DefaultBranch string
	// Private is set only when the repository is known not to be public.
	Private bool
}

// Labelling is the adding of a label.
type Labelling struct {
	Label string
	By    User
	At    time.Time
}

// CommentID names a comment.
type CommentID int64

// Comment is text that a maintainer or another workflow may have edited.
type Comment struct {
	ID CommentID
	// Number is its pull request's.
	Number int
	Body   string
}
