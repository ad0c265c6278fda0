package github

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"

	gh "github.com/google/go-github/v93/github"

	"assay/internal/forge"
	"assay/internal/forge/rest"
)

func (w writer) Commit(ctx context.Context, commit forge.Commit) (string, error) {
	write := task{fmt.Sprintf("commit to %.80q", commit.Branch), writeContents}
	err := rest.CheckWritable(commit)
	if err != nil {
		return "", write.failed(err, w.token)
	}
	if w, err = w.allowedTo(ctx, write, &gh.InstallationPermissions{Contents: new("write")}); err != nil {
		return "", err
	}
	id, err := w.store(ctx, commit)
	if err == nil {
		err = w.advance(ctx, commit, id)
	}
	if err != nil {
		return "", write.failed(err, w.token)
	}
	return id, nil
}

// store makes the commit's objects, which do nothing until a branch points at them.
func (w writer) store(ctx context.Context, commit forge.Commit) (string, error) {
	ctx, owner, name := rest.Harmless.In(ctx), w.repo.owner, w.repo.name
	parent, _, err := w.api.Git.GetCommit(ctx, owner, name, commit.Parent)
	// A tree without a base would delete every other file.
	if err != nil || parent.GetTree().GetSHA() == "" {
		return "", cmp.Or(err, errors.New("GitHub's answer lacks the parent's tree"))
	}
	var entries []*gh.TreeEntry
	for _, file := range commit.Files {
		// JSON cannot carry every byte as text.
		blob, _, err := w.api.Git.CreateBlob(ctx, owner, name, gh.Blob{Content: base64.StdEncoding.EncodeToString([]byte(file.Content)), Encoding: new("base64")})
		// An entry without an id would delete the file.
		if err != nil || blob.GetSHA() == "" {
			return "", cmp.Or(err, errors.New("GitHub's answer lacks the file's id"))
		}
		mode := "100644"
		if file.Executable {
			mode = "100755"
		}
		entries = append(entries, &gh.TreeEntry{Path: &file.Path, Mode: &mode, Type: new("blob"), SHA: blob.SHA})
	}
	tree, _, err := w.api.Git.CreateTree(ctx, owner, name, parent.GetTree().GetSHA(), entries)
	if err != nil {
		return "", err
	}
	made, _, err := w.api.Git.CreateCommit(ctx, owner, name,
		gh.Commit{Message: new(commit.Message.String()), Tree: tree, Parents: []*gh.Commit{{SHA: &commit.Parent}}}, nil)
	if err != nil {
		return "", err
	}
	return made.GetSHA(), rest.CheckCommit(made.GetSHA())
}

// advance points the branch at id. GitHub itself refuses a branch that has gone on, but would
// fast-forward one that was reset backwards. So the tip is read at the last moment.
func (w writer) advance(ctx context.Context, commit forge.Commit, id string) error {
	ref, expected := "refs/heads/"+commit.Branch, commit.Parent
	if commit.NewBranch {
		expected = ""
	}
	tip, err := w.tip(ctx, ref)
	if err != nil || tip != expected {
		return cmp.Or(err, forge.ErrMoved)
	}
	if commit.NewBranch {
		_, _, err = w.api.Git.CreateRef(ctx, w.repo.owner, w.repo.name, gh.CreateRef{Ref: ref, SHA: id})
	} else {
		_, _, err = w.api.Git.UpdateRef(rest.NowOrNever.In(ctx), w.repo.owner, w.repo.name, ref, gh.UpdateRef{SHA: id, Force: new(false)})
	}
	return rest.Moved(expected, id, err, statusOf(err), func() (string, error) { return w.tip(ctx, ref) })
}

// tip is empty for a branch that does not exist.
func (w writer) tip(ctx context.Context, ref string) (string, error) {
	found, _, err := w.api.Git.GetRef(ctx, w.repo.owner, w.repo.name, ref)
	if statusOf(err) == http.StatusNotFound {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	return found.GetObject().GetSHA(), rest.CheckCommit(found.GetObject().GetSHA())
}
