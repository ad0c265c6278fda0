package forge

import (
	"context"
	"errors"

	"assay/internal/safetext"
)

// ErrMoved means that a branch is not where a commit needs it: it has moved, or it exists already.
var ErrMoved = errors.New("the branch is not where the commit needs it")

// Committer writes code. It is for what a person has approved.
type Committer interface {
	// Commit returns the new commit's id. It never forces a branch.
	Commit(ctx context.Context, commit Commit) (string, error)
	// OpenDraft returns the number of a pull request that is a draft, and fails where there can be none.
	OpenDraft(ctx context.Context, draft Draft) (int, error)
}

// Commit is one commit on a branch of the repository itself.
type Commit struct {
	// Branch must stand at Parent, or with NewBranch must not exist.
	Branch, Parent string
	NewBranch      bool
	Message        safetext.Title
	Files          []File
}

// File is a regular file's whole new content. Executable is its mode at the parent.
type File struct {
	Path, Content   string
	New, Executable bool
}

// Draft proposes one branch of the repository for another.
type Draft struct {
	Source, Target string
	Title          safetext.Title
	Body           safetext.Markdown
}
