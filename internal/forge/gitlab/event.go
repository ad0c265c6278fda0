package gitlab

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	gl "gitlab.com/gitlab-org/api/client-go/v3"

	"assay/internal/forge"
	"assay/internal/forge/rest"
	"assay/internal/lazy"
)

// maxPayloadBytes is the most that gitlab.com sends.
const maxPayloadBytes = 25 << 20

// envelope is what any event may hold.
type envelope struct {
	Kind    string `json:"object_kind"`
	Project struct {
		Path string `json:"path_with_namespace"`
	} `json:"project"`
}

// subject is the merge request that an event is about.
type subject struct {
	Number     int   `json:"iid"`
	AuthorID   int64 `json:"author_id"`
	SourceID   int64 `json:"source_project_id"`
	TargetID   int64 `json:"target_project_id"`
	LastCommit struct {
		ID string `json:"id"`
	} `json:"last_commit"`
}

func (s subject) isFork() bool { return s.SourceID == 0 || s.SourceID != s.TargetID }

func (s subject) check() error {
	if s.Number <= 0 {
		return errors.New("it names no merge request")
	}
	return nil
}

type sender struct {
	Username string `json:"username"`
}

var namePattern = lazy.Regexp(`^\w{0,60}$`)

func readPayload(body []byte) (forge.Webhook, error) {
	if len(body) > maxPayloadBytes {
		return forge.Webhook{}, errors.New("it is over 25 MB")
	}
	body = bytes.TrimPrefix(body, []byte("\uFEFF"))
	var e envelope
	if err := json.Unmarshal(body, &e); err != nil {
		return forge.Webhook{}, fmt.Errorf("it is not GitLab's JSON: %w", err)
	}
	var p payload
	switch e.Kind {
	case "merge_request":
		p = new(changePayload)
	case "note":
		p = new(notePayload)
	default:
		return e.named("", forge.Webhook{})
	}
	if err := json.Unmarshal(body, p); err != nil {
		return forge.Webhook{}, fmt.Errorf("it is not GitLab's JSON: %w", err)
	}
	action, hook, err := p.read()
	if err == nil && hook.Event.Kind != forge.Irrelevant {
		err = checkProject(e.Project.Path)
	}
	if err != nil {
		return forge.Webhook{}, err
	}
	return e.named(action, hook)
}

// A payload is the parts of one kind of event that Assay reads.
type payload interface {
	read() (action string, hook forge.Webhook, err error)
}

func (e envelope) named(action string, hook forge.Webhook) (forge.Webhook, error) {
	if !namePattern().MatchString(e.Kind) || !namePattern().MatchString(action) {
		return forge.Webhook{}, errors.New("its kind or its action is malformed")
	}
	if hook.Event.Name = strings.TrimSuffix(cmp.Or(e.Kind, "other")+"."+action, "."); checkProject(e.Project.Path) == nil {
		hook.Event.Repo = e.Project.Path
	}
	return hook, nil
}

type change[T any] struct{ Previous, Current T }

type label struct{ Title string }

type changePayload struct {
	User       sender `json:"user"`
	Attributes struct {
		subject
		Action string `json:"action"`
		OldRev string `json:"oldrev"`
	} `json:"object_attributes"`
	Changes struct {
		Target      *struct{}        `json:"target_branch"`
		Description *struct{}        `json:"description"`
		Title       *change[string]  `json:"title"`
		Draft       change[bool]     `json:"draft"`
		Labels      change[[]label]  `json:"labels"`
		Reviewers   change[[]sender] `json:"reviewers"`
	} `json:"changes"`
}

func (p *changePayload) read() (string, forge.Webhook, error) {
	mr := p.Attributes
	event := forge.Event{Kind: forge.Changed, Number: mr.Number, Sender: userOf(p.User.Username), Head: mr.LastCommit.ID, Fork: mr.isFork()}
	switch mr.Action {
	case "open":
		event.Action = forge.Opened
	case "reopen":
		event.Action = forge.Reopened
	case "update":
		event.Action, event.Label = p.update()
	}
	// The Test button sends no action.
	if event.Action == "" {
		return mr.Action, forge.Webhook{}, nil
	}
	// GitLab reads last_commit when it builds the payload, which for a push is in a queue. For any
	// other deed that is no worse than a push just before the click, but a label is a vouch.
	event.HeadLater = event.Action == forge.Pushed || event.Action == forge.Labelled
	// It takes a right in the project to label, or to have a branch there.
	member := event.Action == forge.Labelled && event.Sender.Person || !event.Fork && (event.Action == forge.Pushed || event.Action == forge.Opened)
	return mr.Action, forge.Webhook{Event: event, Member: member}, cmp.Or(mr.check(), rest.CheckCommit(event.Head))
}

// update picks the weightiest of what one event may hold.
func (p *changePayload) update() (action forge.Action, added string) {
	c := p.Changes
	labels := gained(c.Labels)
	switch {
	case p.Attributes.OldRev != "":
		return forge.Pushed, ""
	case c.Target != nil:
		return forge.Retargeted, ""
	case c.Draft.Previous && !c.Draft.Current, c.Title != nil && marksDraft(c.Title.Previous) && !marksDraft(c.Title.Current):
		return forge.MadeReady, ""
	case len(labels) > 0:
		return forge.Labelled, labels[0].Title
	case c.Title != nil || c.Description != nil:
		return forge.Edited, ""
	case len(gained(c.Reviewers)) > 0:
		return forge.ReviewRequested, ""
	}
	return "", ""
}

func gained[T comparable](c change[[]T]) []T {
	had := map[T]bool{}
	for _, item := range c.Previous {
		had[item] = true
	}
	return slices.DeleteFunc(c.Current, func(item T) bool { return had[item] })
}

type notePayload struct {
	User         sender  `json:"user"`
	EventType    string  `json:"event_type"`
	MergeRequest subject `json:"merge_request"`
	Note         struct {
		ID        forge.CommentID  `json:"id"`
		AuthorID  int64            `json:"author_id"`
		Action    string           `json:"action"`
		On        string           `json:"noteable_type"` //nolint:misspell // GitLab's spelling.
		Type      gl.NoteTypeValue `json:"type"`
		Body      string           `json:"note"`
		CreatedAt string           `json:"created_at"`
		System    bool             `json:"system"`
		Internal  bool             `json:"internal"`
		Position  *gl.NotePosition `json:"position"`
	} `json:"object_attributes"`
}

func (p *notePayload) read() (string, forge.Webhook, error) {
	note, mr := p.Note, p.MergeRequest
	// Versions that name no action send nothing for an edit.
	action := cmp.Or(note.Action, "create")
	if note.On == "" {
		return action, forge.Webhook{}, errors.New("it does not say what the note is on")
	}
	// An answer to an internal note would repeat it in public.
	if action != "create" || note.On != "MergeRequest" || note.System || note.Internal || p.EventType == "confidential_note" {
		return action, forge.Webhook{}, nil
	}
	at, err := parseTime(note.CreatedAt)
	if err != nil || note.ID <= 0 {
		return action, forge.Webhook{}, errors.New("it holds no dated note")
	}
	event := forge.Event{
		Kind: forge.Commented, Number: mr.Number, Sender: userOf(p.User.Username), Fork: mr.isFork(),
		Body: note.Body, At: at, Comment: note.ID,
	}
	if note.Type == gl.DiffNote {
		// The payload does not tell which note began the thread.
		event.ReplyTo = note.ID
		event.On, err = placeOf(note.Position)
	}
	return action, forge.Webhook{Event: event, Member: !event.Fork && note.AuthorID != 0 && note.AuthorID == mr.AuthorID}, cmp.Or(mr.check(), err)
}

// parseTime takes each spelling that GitLab has used. An abbreviation other than UTC would be a guess.
func parseTime(text string) (at time.Time, err error) {
	for _, layout := range []string{time.RFC3339, "2006-01-02 15:04:05 UTC", "2006-01-02 15:04:05 -0700"} {
		if at, err = time.Parse(layout, text); err == nil {
			break
		}
	}
	return at.UTC(), err
}
