package gitlab

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	gl "gitlab.com/gitlab-org/api/client-go/v3"

	"assay/internal/forge"
	"assay/internal/forge/rest"
	"assay/internal/safetext"
)

// notes lists a merge request's notes of every kind, oldest first.
func (c *Client) notes(ctx context.Context, number int, keep func(*gl.Note) bool) ([]*gl.Note, error) {
	notes, err := collect(maxPages, keep, func(page gl.ListOptions) ([]*gl.Note, *gl.Response, error) {
		return c.api.Notes.ListMergeRequestNotes(c.repo, int64(number), &gl.ListMergeRequestNotesOptions{Sort: new("asc"), ListOptions: page}, gl.WithContext(ctx))
	})
	return inOrder(notes), err
}

// inOrder goes by id, as an owner can give a note any date. A list that grows while it is read can show an entry twice.
func inOrder(notes []*gl.Note) []*gl.Note {
	slices.SortFunc(notes, func(a, b *gl.Note) int { return cmp.Compare(a.ID, b.ID) })
	return slices.CompactFunc(notes, func(a, b *gl.Note) bool { return a.ID == b.ID })
}

// isSaid is true of what someone wrote for all who can see the page. GitLab's own notes bear the
// name of whoever caused them, and an internal note must not reach an answer that is public.
func isSaid(note *gl.Note) bool {
	return note != nil && !note.System && !note.Internal && !note.Confidential //nolint:staticcheck // Older versions have only the older name.
}

func isOnDiff(note *gl.Note) bool { return note.Type == gl.DiffNote || note.Type == gl.LegacyDiffNote }

func postsOf(notes []*gl.Note) []forge.Post {
	var posts []forge.Post
	for _, note := range notes {
		if isSaid(note) {
			posts = append(posts, forge.Post{Author: userOf(note.Author.Username), Body: note.Body})
		}
	}
	return posts
}

// OwnComments implements [forge.Reader].
func (c *Client) OwnComments(ctx context.Context, number int, markers ...string) ([]forge.Comment, error) {
	return c.ownComments(ctx, number, markers, func(note *gl.Note) bool { return !isOnDiff(note) })
}

// OwnInlineComments implements [forge.Reader].
func (c *Client) OwnInlineComments(ctx context.Context, number int, markers ...string) ([]forge.Comment, error) {
	return c.ownComments(ctx, number, markers, isOnDiff)
}

func (c *Client) ownComments(ctx context.Context, number int, markers []string, keep func(*gl.Note) bool) ([]forge.Comment, error) {
	self, err := c.ownID(ctx)
	if err != nil || c.token == "" {
		return nil, err
	}
	notes, err := c.notes(ctx, number, func(note *gl.Note) bool { return isOwn(note, self, markers...) && keep(note) })
	var comments []forge.Comment
	for _, note := range notes {
		comments = append(comments, forge.Comment{ID: forge.CommentID(note.ID), Number: number, Body: note.Body})
	}
	return comments, c.failed("read the comments", toRead, err)
}

func isOwn(note *gl.Note, self int64, markers ...string) bool {
	return isSaid(note) && note.Author.ID == self && slices.ContainsFunc(markers, func(marker string) bool { return strings.HasPrefix(note.Body, marker) })
}

const (
	// maxRecentMergeRequests bounds the requests, as GitLab has no list of a project's notes.
	maxRecentMergeRequests = 200
	// touchLag is how long after one change GitLab leaves a merge request's date alone.
	touchLag = time.Minute
)

// OwnCommentsSince implements [forge.Reader]. Writing or editing a note updates its merge request.
func (c *Client) OwnCommentsSince(ctx context.Context, since time.Time, markers ...string) ([]forge.Comment, error) {
	recent, err := collect(maxRecentMergeRequests/pageSize, rest.Everything, func(page gl.ListOptions) ([]*gl.BasicMergeRequest, *gl.Response, error) {
		// In this order, one that is updated meanwhile pushes no other off a page.
		return c.api.MergeRequests.ListProjectMergeRequests(c.repo, &gl.ListProjectMergeRequestsOptions{
			UpdatedAfter: new(since.Add(-touchLag).UTC()), OrderBy: new("created_at"), Sort: new("asc"), ListOptions: page,
		}, gl.WithContext(ctx))
	})
	if err != nil {
		return nil, c.failed("list the merge requests that changed lately", toRead, err)
	}
	isRecent := func(note *gl.Note) bool {
		return !isOnDiff(note) && (note.UpdatedAt == nil || !note.UpdatedAt.Before(since))
	}
	var comments []forge.Comment
	for _, mr := range recent {
		found, err := c.ownComments(ctx, int(mr.IID), markers, isRecent)
		if err != nil {
			return nil, err
		}
		comments = append(comments, found...)
	}
	slices.SortFunc(comments, func(a, b forge.Comment) int { return cmp.Compare(a.ID, b.ID) })
	return slices.Compact(comments), nil
}

func (w writer) CreateComment(ctx context.Context, number int, body safetext.Markdown) (forge.CommentID, error) {
	note, _, err := w.api.Notes.CreateMergeRequestNote(w.repo, int64(number), &gl.CreateMergeRequestNoteOptions{Body: new(body.String())}, gl.WithContext(ctx))
	if err != nil {
		return 0, w.failed("post the comment", toNote, err)
	}
	return forge.CommentID(note.ID), nil
}

func (w writer) EditComment(ctx context.Context, number int, id forge.CommentID, body safetext.Markdown) error {
	_, _, err := w.api.Notes.UpdateMergeRequestNote(w.repo, int64(number), int64(id), &gl.UpdateMergeRequestNoteOptions{Body: new(body.String())}, gl.WithContext(ctx))
	return w.failed("edit the comment", toNote, err)
}

func (w writer) React(ctx context.Context, number int, comment forge.CommentID, _ bool) error {
	const eyes = "eyes"
	_, _, err := w.api.AwardEmoji.CreateMergeRequestAwardEmojiOnNote(w.repo, int64(number), int64(comment),
		&gl.CreateAwardEmojiOptions{Name: eyes}, gl.WithContext(rest.Harmless.In(ctx)))
	if isNotFound(err) {
		// GitLab also says this of a reaction that is already there.
		given, _, unread := w.api.AwardEmoji.ListMergeRequestAwardEmojiOnNote(w.repo, int64(number), int64(comment), nil, gl.WithContext(ctx))
		if unread == nil && slices.ContainsFunc(given, func(award *gl.AwardEmoji) bool { return award != nil && award.Name == eyes }) {
			return nil
		}
	}
	return w.failed(fmt.Sprint("react to comment ", comment), toNote, err)
}
