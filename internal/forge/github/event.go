package github

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	gh "github.com/google/go-github/v93/github"

	"assay/internal/forge"
	"assay/internal/forge/rest"
	"assay/internal/lazy"
)

// maxPayloadBytes is the most that GitHub sends.
const maxPayloadBytes = 25 << 20

// A trigger is an event that may ask something of Assay.
type trigger struct {
	actions    []string
	privileged bool
	read       func(payload) (forge.Event, error)
}

// changes are spelt as [forge.Action] spells them.
var changes = []string{"opened", "reopened", "synchronize", "ready_for_review", "review_requested", "labeled", "edited"}

var triggers = map[string]trigger{
	"pull_request":                {changes, false, payload.change},
	"pull_request_target":         {changes, true, payload.change},
	"issue_comment":               {[]string{"created"}, true, payload.issueComment},
	"pull_request_review_comment": {[]string{"created"}, false, payload.diffComment},
	"workflow_run":                {[]string{"completed"}, true, payload.relay},
	"workflow_dispatch":           {[]string{""}, true, payload.dispatch},
	"merge_group":                 {[]string{"checks_requested"}, false, payload.queue},
}

// envelope is what any event may hold.
type envelope struct {
	Action     string `json:"action"`
	Repository struct {
		FullName string `json:"full_name"`
	} `json:"repository"`
}

// payload is the parts of the triggers' payloads that Assay reads.
type payload struct {
	envelope
	Sender      *gh.User        `json:"sender"`
	PullRequest *gh.PullRequest `json:"pull_request"`
	Label       *gh.Label       `json:"label"`
	Issue       *gh.Issue       `json:"issue"`
	Comment     anyComment      `json:"comment"`
	WorkflowRun *gh.WorkflowRun `json:"workflow_run"`
	MergeGroup  *gh.MergeGroup  `json:"merge_group"`
	Changes     struct {
		Base *struct{} `json:"base"`
	} `json:"changes"`
	Inputs rest.Inputs `json:"inputs"`
}

// anyComment is a comment on the conversation or the diff.
type anyComment struct {
	gh.IssueComment
	InReplyTo forge.CommentID `json:"in_reply_to_id"`
	position
}

// ParseEvent reads the payload of the event called name. A payload that lacks what its
// event should hold is an error, and never [forge.Irrelevant].
func ParseEvent(name string, data []byte) (forge.Event, error) {
	event, err := parseEvent(name, data)
	if err != nil {
		return forge.Event{}, fmt.Errorf("cannot read the %.60q event: %w", name, err)
	}
	return event, nil
}

func parseEvent(name string, data []byte) (event forge.Event, err error) {
	if len(data) > maxPayloadBytes {
		return event, errors.New("it is over 25 MB, which GitHub never sends")
	}
	data = bytes.TrimPrefix(data, []byte("\uFEFF"))
	var p payload
	// Only an event that asks for something must have the shape of one.
	shapeErr := json.Unmarshal(data, &p)
	if shapeErr != nil {
		if err := json.Unmarshal(data, &p.envelope); err != nil {
			return event, fmt.Errorf("it is not GitHub's JSON: %w", err)
		}
	}
	trigger, known := triggers[name]
	if known {
		if _, err := parseRepository(p.Repository.FullName); err != nil {
			return event, err
		}
		if p.Action == "" && !slices.Contains(trigger.actions, "") {
			return event, errors.New("it names no action")
		}
	}
	if slices.Contains(trigger.actions, p.Action) {
		if shapeErr != nil {
			return event, fmt.Errorf("it is not GitHub's JSON: %w", shapeErr)
		}
		event, err = trigger.read(p)
	}
	event.Name, event.Repo = strings.TrimSuffix(name+"."+p.Action, "."), p.Repository.FullName
	event.Privileged = trigger.privileged && event.Kind != forge.Irrelevant
	return event, err
}

func checkNumber(number int) error {
	if number <= 0 {
		return errors.New("it names no pull request")
	}
	return nil
}

func (p payload) change() (forge.Event, error) {
	event := forge.Event{
		Kind: forge.Changed, Number: p.PullRequest.GetNumber(), Sender: userOf(p.Sender, ""),
		Head: p.PullRequest.GetHead().GetSHA(), Fork: !isSameRepo(p.PullRequest), Action: forge.Action(p.Action),
	}
	switch {
	case event.Action == forge.Labelled:
		event.Label = p.Label.GetName()
	case event.Action == forge.Edited && p.Changes.Base != nil:
		event.Action = forge.Retargeted
	}
	return event, cmp.Or(checkNumber(event.Number), rest.CheckCommit(event.Head))
}

func (p payload) issueComment() (forge.Event, error) {
	if p.Issue != nil && !p.Issue.IsPullRequest() {
		return forge.Event{}, nil
	}
	return p.comment(p.Issue.GetNumber())
}

func (p payload) diffComment() (forge.Event, error) {
	event, err := p.comment(p.PullRequest.GetNumber())
	event.Fork, event.ReplyTo = !isSameRepo(p.PullRequest), p.Comment.InReplyTo
	if err == nil {
		event.On, err = p.Comment.place()
	}
	return event, err
}

func (p payload) comment(number int) (forge.Event, error) {
	event := forge.Event{
		Kind: forge.Commented, Number: number, Body: p.Comment.GetBody(), At: p.Comment.GetCreatedAt().Time,
		Sender: userOf(p.Comment.GetUser(), p.Comment.GetAuthorAssociation()), Comment: forge.CommentID(p.Comment.GetID()),
	}
	if event.At.IsZero() {
		return event, errors.New("it holds no dated comment")
	}
	return event, checkNumber(number)
}

// relay takes nothing that the first run could have chosen, such as its name or conclusion.
func (p payload) relay() (forge.Event, error) {
	run := p.WorkflowRun
	if run.GetEvent() == "" {
		return forge.Event{}, errors.New("it does not say what started the run")
	}
	if run.GetEvent() != "pull_request" {
		return forge.Event{}, nil
	}
	source := forge.Branch{Repo: run.GetHeadRepository().GetFullName(), Name: run.GetHeadBranch()}
	return forge.Event{
		Kind: forge.Relayed, Sender: userOf(run.GetActor(), ""), Head: run.GetHeadSHA(),
		Source: source, Fork: !strings.EqualFold(source.Repo, p.Repository.FullName),
	}, rest.CheckCommit(run.GetHeadSHA())
}

func (p payload) dispatch() (forge.Event, error) { return p.Inputs.Event(userOf(p.Sender, "")) }

var queueRefPattern = lazy.Regexp(`^(?:refs/heads/)?gh-readonly-queue/.+/pr-(\d+)-[0-9a-f]+$`)

func (p payload) queue() (forge.Event, error) {
	group := p.MergeGroup
	event := forge.Event{Kind: forge.Queued, Sender: userOf(p.Sender, ""), Head: group.GetHeadSHA(), Base: group.GetBaseSHA()}
	if match := queueRefPattern().FindStringSubmatch(group.GetHeadRef()); match != nil {
		if number, ok := rest.ParseNumber(match[1]); ok {
			event.Number = number
		}
	}
	return event, cmp.Or(checkNumber(event.Number), rest.CheckCommit(event.Head), rest.CheckCommit(event.Base))
}
