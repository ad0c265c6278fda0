package gitea

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	sdk "code.gitea.io/sdk/gitea"

	"assay/internal/forge"
	"assay/internal/forge/rest"
)

// Commit pushes as git does. The API would commit on top of wherever the branch stood by
// then, whereas a push names the commit at which the branch must stand.
func (w writer) Commit(ctx context.Context, commit forge.Commit) (string, error) {
	doing := fmt.Sprintf("commit to %.80q", commit.Branch)
	err := rest.CheckWritable(commit)
	if err == nil && strings.ContainsFunc(commit.Branch, func(r rune) bool { return r <= ' ' }) {
		err = errors.New("that is not a branch's name")
	}
	if err != nil {
		return "", w.failed(doing, writeRepository, err)
	}
	self, err := w.identify(ctx)
	if err != nil {
		return "", err
	}
	objects := newPack(commit.Parent, func(id string) ([]sdk.GitEntry, error) { return w.entriesOf(ctx, id) })
	id, err := objects.addCommit(commit, self, time.Now())
	if err == nil {
		err = w.advance(ctx, commit, id, objects.bytes())
	}
	if err != nil {
		return "", w.failed(doing, writeRepository, err)
	}
	return id, nil
}

// entriesOf lists a tree, or a commit's top one. What it missed, the commit would delete.
func (w writer) entriesOf(ctx context.Context, id string) ([]sdk.GitEntry, error) {
	read := 0
	return rest.Collect(maxPages, rest.Everything, func(page int) ([]sdk.GitEntry, bool, error) {
		tree, err := answer(w.api(ctx).GetTrees(w.repo.owner, w.repo.name, sdk.ListTreeOptions{Ref: id, ListOptions: sdk.ListOptions{Page: page}}))
		if err != nil {
			return nil, false, err
		}
		read += len(tree.Entries)
		if tree.SHA == "" || read > tree.TotalCount || read < tree.TotalCount && len(tree.Entries) == 0 {
			return nil, false, errHoles
		}
		return tree.Entries, read < tree.TotalCount, nil
	})
}

func (w writer) advance(ctx context.Context, commit forge.Commit, id string, pack []byte) error {
	ref, expected := "refs/heads/"+commit.Branch, commit.Parent
	if commit.NewBranch {
		expected = ""
	}
	err := w.push(ctx, ref, cmp.Or(expected, strings.Repeat("0", len(id))), id, pack)
	return rest.Moved(expected, id, err, statusOf(err), func() (string, error) { return w.tip(ctx, ref) })
}

// push speaks git's smart HTTP protocol, for one ref.
func (w writer) push(ctx context.Context, ref, from, to string, pack []byte) error {
	command := fmt.Sprintf("%s %s %s\x00report-status", from, to, ref)
	if len(to) == sha256Length {
		command += " object-format=sha256"
	}
	body := append(fmt.Appendf(nil, "%04x%s0000", len(command)+4, command), pack...)
	req, err := http.NewRequestWithContext(rest.NotJSON.In(ctx), http.MethodPost, w.Remote().URL.String()+"/git-receive-pack", bytes.NewReader(body))
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", "application/x-git-receive-pack-request")
	report, err := answer(w.send(req))
	if err != nil || bytes.Contains(report, []byte("ok "+ref+"\n")) {
		return err
	}
	if _, reason, refused := strings.Cut(string(report), "ng "+ref+" "); refused {
		reason, _, _ = strings.Cut(reason, "\n")
		return &refusal{http.StatusForbidden, reason + "; the branch may be protected"}
	}
	return errors.New("the server did not say whether it took the push")
}

// tip is empty for a branch that does not exist.
func (w writer) tip(ctx context.Context, ref string) (string, error) {
	// Gitea lists every ref that starts with the name.
	refs, err := answer(w.api(ctx).GetRepoRefs(w.repo.owner, w.repo.name, ref))
	if statusOf(err) == http.StatusNotFound {
		return "", nil
	}
	for _, found := range refs {
		if found != nil && found.Ref == ref && found.Object != nil {
			return found.Object.SHA, nil
		}
	}
	return "", err
}
