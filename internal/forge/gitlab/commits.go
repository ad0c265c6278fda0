package gitlab

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"slices"

	gl "gitlab.com/gitlab-org/api/client-go/v3"

	"assay/internal/forge"
	"assay/internal/forge/rest"
)

func (w writer) Commit(ctx context.Context, commit forge.Commit) (string, error) {
	id, err := w.commit(ctx, commit)
	return id, w.failed(fmt.Sprintf("commit to %.80q", commit.Branch), toWrite+", with the right to push to that branch", err)
}

// commit cannot name the parent on a branch that exists, as GitLab takes that only with force. So the
// tip is read at the last moment, and each file names the commit that last changed it: a push in
// between is never overwritten, though the commit may land on top of one that changed other files.
func (w writer) commit(ctx context.Context, commit forge.Commit) (string, error) {
	if err := rest.CheckWritable(commit); err != nil {
		return "", err
	}
	request := &gl.CreateCommitOptions{Branch: &commit.Branch, CommitMessage: new(commit.Message.String())}
	expected := commit.Parent
	if commit.NewBranch {
		request.StartSHA, expected = &commit.Parent, ""
	}
	for _, file := range commit.Files {
		action, err := w.actionFor(ctx, commit, file)
		if err != nil {
			return "", err
		}
		request.Actions = append(request.Actions, action)
	}
	if tip, err := w.tip(ctx, commit.Branch); err != nil || tip != expected {
		return "", cmp.Or(err, forge.ErrMoved)
	}

	made, _, err := w.api.Commits.CreateCommit(w.repo, request, gl.WithContext(rest.NowOrNever.In(ctx)))
	switch {
	case isRefusal(err, http.StatusBadRequest, "not allowed to push"):
		return "", &forge.RightError{Right: "the right to push to that branch"}
	case gl.HasStatusCode(err, http.StatusBadRequest):
		if tip, unread := w.tip(ctx, commit.Branch); unread == nil && tip != expected {
			return "", forge.ErrMoved
		}
		return "", err
	case err != nil:
		return "", err
	case !slices.Equal(made.ParentIDs, []string{commit.Parent}):
		return "", fmt.Errorf("someone pushed at the same moment, so commit %.12s is on top of their work; check it, and revert it if need be", made.ID)
	}
	return made.ID, rest.CheckCommit(made.ID)
}

// actionFor leaves the mode of a file that exists to GitLab, which keeps it.
func (w writer) actionFor(ctx context.Context, commit forge.Commit, file forge.File) (*gl.CommitActionOptions, error) {
	// JSON cannot carry every byte as text.
	action := &gl.CommitActionOptions{
		Action: new(gl.FileUpdate), FilePath: &file.Path, Encoding: new("base64"), Content: new(base64.StdEncoding.EncodeToString([]byte(file.Content))),
	}
	switch {
	case file.New:
		action.Action, action.ExecuteFilemode = new(gl.FileCreate), &file.Executable
	case !commit.NewBranch:
		was, _, err := w.api.RepositoryFiles.GetFile(w.repo, file.Path, &gl.GetFileOptions{Ref: &commit.Parent}, gl.WithContext(ctx))
		if err != nil {
			return nil, err
		}
		action.LastCommitID = &was.LastCommitID
		return action, rest.CheckCommit(was.LastCommitID)
	}
	return action, nil
}

// tip is empty for a branch that does not exist.
func (w writer) tip(ctx context.Context, name string) (string, error) {
	branch, _, err := w.api.Branches.GetBranch(w.repo, name, gl.WithContext(ctx))
	switch {
	case isNotFound(err):
		return "", nil
	case err != nil:
		return "", err
	case branch.Commit == nil:
		return "", errors.New("GitLab's answer lacks the branch's commit")
	}
	return branch.Commit.ID, rest.CheckCommit(branch.Commit.ID)
}
