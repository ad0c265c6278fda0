package gitea

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	sdk "code.gitea.io/sdk/gitea"

	"assay/internal/forge"
	"assay/internal/forge/rest"
)

const maxPayloadBytes = 25 << 20

// changes holds the actions that ask for something. Some runners use GitHub's spelling of a push.
var changes = map[string]forge.Action{
	"opened": forge.Opened, "reopened": forge.Reopened, "synchronized": forge.Pushed, "synchronize": forge.Pushed,
	"review_requested": forge.ReviewRequested, "label_updated": forge.Labelled, "edited": forge.Edited,
}

// triggers lacks reviews: their events hold neither their comments nor a time.
var triggers = map[string]func(payload) (forge.Event, error){
	"pull_request": payload.change, "pull_request_target": payload.change,
	"issue_comment": payload.comment, "workflow_dispatch": payload.dispatch,
}

// envelope is what any event may hold.
type envelope struct {
	Action     string `json:"action"`
	Repository struct {
		FullName string `json:"full_name"`
		// Permissions are a comment's author's, and with any other event not the sender's for certain.
		Permissions struct{ Push bool } `json:"permissions"`
	} `json:"repository"`
}

// payload is the parts of the triggers' payloads that Assay reads.
type payload struct {
	envelope
	Sender      *sdk.User        `json:"sender"`
	PullRequest *sdk.PullRequest `json:"pull_request"`
	Issue       *sdk.Issue       `json:"issue"`
	Comment     sdk.Comment      `json:"comment"`
	Changes     struct {
		Ref   *struct{}              `json:"ref"`
		Title *struct{ From string } `json:"title"`
	} `json:"changes"`
	Inputs rest.Inputs `json:"inputs"`
}

// ParseEvent reads an Actions job's event file. A payload that lacks what its event should
// hold is an error, and never [forge.Irrelevant].
func ParseEvent(name string, data []byte) (forge.Event, error) {
	event, _, err := parseEvent(name, data)
	// Even a comment's job gets no secrets when the pull request is a fork's.
	event.Privileged = event.Kind != forge.Irrelevant && (name == "pull_request_target" || name != "pull_request" && !event.Fork)
	return event, err
}

func parseEvent(name string, data []byte) (forge.Event, payload, error) {
	var p payload
	event, err := p.read(name, data)
	if err != nil {
		return forge.Event{}, payload{}, fmt.Errorf("cannot read the %.60q event: %w", name, err)
	}
	event.Name, event.Repo = strings.TrimSuffix(name+"."+p.Action, "."), p.Repository.FullName
	return event, p, nil
}

func (p *payload) read(name string, data []byte) (event forge.Event, err error) {
	if len(data) > maxPayloadBytes {
		return event, errors.New("it is over the limit of 25 MiB")
	}
	data = bytes.TrimPrefix(data, []byte("\uFEFF"))
	trigger, known := triggers[name]
	// Only an event that asks for something must have the shape of one.
	if known {
		err = json.Unmarshal(data, p)
	} else {
		err = json.Unmarshal(data, &p.envelope)
	}
	switch {
	case err != nil:
		return event, fmt.Errorf("it is not Gitea's JSON: %w", err)
	case !known:
		return event, nil
	case p.Action == "" && name != "workflow_dispatch":
		return event, errors.New("it names no action")
	}
	if _, err := parseRepository(p.Repository.FullName); err != nil {
		return event, err
	}
	return trigger(*p)
}

var errNoNumber = errors.New("it names no pull request")

// change never names a label. A webhook does not say which one changed, or how, and a job's
// event lists as added those that were there already. The timeline tells.
func (p payload) change() (forge.Event, error) {
	action, asks := changes[p.Action]
	pr := p.PullRequest
	switch {
	case !asks:
		return forge.Event{}, nil
	case pr == nil || pr.Index <= 0 || pr.Head == nil:
		return forge.Event{}, errNoNumber
	case action == forge.Labelled && len(pr.Labels) == 0:
		return forge.Event{}, nil
	case action == forge.Edited && p.Changes.Ref != nil:
		action = forge.Retargeted
	case action == forge.Edited && p.Changes.Title != nil && isDraftTitle(p.Changes.Title.From) && !pr.Draft:
		action = forge.MadeReady
	}
	return forge.Event{
		Kind: forge.Changed, Number: int(pr.Index), Sender: userOf(p.Sender), Head: pr.Head.Sha, Fork: !isSameRepo(pr), Action: action,
	}, rest.CheckCommit(pr.Head.Sha)
}

// isDraftTitle knows the prefixes that an instance has unless it sets its own.
func isDraftTitle(title string) bool {
	title = strings.ToUpper(title)
	return strings.HasPrefix(title, "WIP:") || strings.HasPrefix(title, "[WIP]")
}

// comment also reads a reply on the diff, which the payload does not tell from one in the conversation.
func (p payload) comment() (forge.Event, error) {
	switch {
	case p.Action != "created", p.Issue != nil && p.Issue.PullRequest == nil:
		return forge.Event{}, nil
	case p.Issue == nil || p.Issue.Index <= 0:
		return forge.Event{}, errNoNumber
	case p.Comment.Created.IsZero():
		return forge.Event{}, errors.New("it holds no dated comment")
	}
	return forge.Event{
		Kind: forge.Commented, Number: int(p.Issue.Index), Sender: userOf(p.Comment.Poster), Fork: !isSameRepo(p.PullRequest),
		Comment: forge.CommentID(p.Comment.ID), Body: p.Comment.Body, At: p.Comment.Created,
	}, nil
}

func (p payload) dispatch() (forge.Event, error) { return p.Inputs.Event(userOf(p.Sender)) }
