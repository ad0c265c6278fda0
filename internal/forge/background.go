package forge

import (
	"context"
	"errors"
)

// ErrNoIssue means that the repository has no issue of that number.
var ErrNoIssue = errors.New("this repository has no such issue")

// BackgroundReader supplies what was said and logged about a change. Anyone may have written it.
type BackgroundReader interface {
	// Issue never gives another repository's, even when it was moved there.
	Issue(ctx context.Context, number int) (Issue, error)
	// Conversation lists everyone's comments on a pull request, or else on an issue, oldest first.
	Conversation(ctx context.Context, number int, ofIssue bool) ([]Post, error)
	// CheckRuns lists the newest run of each name on a commit, by name.
	CheckRuns(ctx context.Context, commit string) ([]CheckRun, error)
	// JobLog is a run's log as plain text, up to its last error.
	JobLog(ctx context.Context, id CheckID) (string, error)
}

// Issue is an issue, or the opening of a pull request.
type Issue struct {
	Title, Body       string
	Author            User
	Open, PullRequest bool
	Comments          int
}

// Post is anyone's comment.
type Post struct {
	Author User
	Body   string
}

// CheckRun is anyone's check on a commit.
type CheckRun struct {
	ID   CheckID
	Name string
	// With neither set, it is still running or gave no verdict.
	Passed, Failed bool
	// HasLog is set for a job of the forge's own CI. Any other has only its Summary.
	HasLog  bool
	Summary string
}
