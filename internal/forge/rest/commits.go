package rest

import (
	"cmp"
	"errors"
	"net/http"

	"assay/internal/forge"
)

// CheckWritable refuses a commit that no forge should be sent.
func CheckWritable(commit forge.Commit) error {
	err := cmp.Or(CheckBranch(commit.Branch), CheckCommit(commit.Parent))
	if err == nil && (len(commit.Files) == 0 || commit.Message.String() == "") {
		return errors.New("a commit needs a file and a message")
	}
	return err
}

// Moved gives the outcome of a request to move a branch, from the error and status that answered it. Only
// the branch's tip can tell a lost answer from a lost request, or a race from a protection.
func Moved(from, to string, err error, status int, readTip func() (string, error)) error {
	if err == nil {
		return nil
	}
	refused := http.StatusBadRequest <= status && status < http.StatusInternalServerError
	switch tip, unread := readTip(); {
	case unread == nil && !refused && tip == to:
		return nil
	case unread == nil && refused && tip != from:
		return forge.ErrMoved
	}
	return err
}
