package forge

import "time"

// EventKind says what happened on a forge.
type EventKind string

// The kinds of event.
const (
	// Irrelevant is anything that asks nothing of Assay, such as a comment's edit.
	Irrelevant EventKind = ""
	// Changed is a pull request that was opened, reopened, pushed to, made ready,
	// labelled, sent for review, or given a new title, description or target.
	Changed EventKind = "pull request"
	// Commented is a new comment on a pull request or its diff.
	Commented EventKind = "comment"
	// Relayed is the end of a pull request's unprivileged run. Nothing that that run
	// made or concluded is in the event.
	Relayed EventKind = "relay"
	// Dispatched is a run that someone started by hand.
	Dispatched EventKind = "dispatch"
	// Queued is a merge queue's trial commit.
	Queued EventKind = "merge queue"
)

// Event is what a forge says happened. All but its Body is the forge's own word.
type Event struct {
	Kind EventKind
	// Name is the forge's, with the action: "issue_comment.edited".
	Name string
	// Repo is like "owner/name".
	Repo string
	// Number is 0 for Relayed, and for a dispatch that names none.
	Number int
	// Sender pushed, labelled, commented, dispatched, or caused the relayed run.
	Sender User
	// Privileged is set when a run has secrets even for a fork's pull request.
	Privileged bool

	// Head is the commit that the event is about. For Commented it is empty, and for
	// Dispatched it is what the sender typed, if anything.
	Head string
	// HeadLater is set when Head was read some time after Sender acted, and so may be another's push.
	HeadLater bool
	// Source is set for Relayed. Fork is set when the event shows the head to be a fork's.
	Source Branch
	Fork   bool
	// Label is the one that was added, if that is what happened.
	Label string
	// Body and At are a comment's text and time.
	Body string
	At   time.Time
	// ReplyTo is a comment of the thread on the diff that this one is in. After [Reader.Locate] it is the first.
	ReplyTo CommentID
	// Comment is the comment itself, and On its place if it is on the diff.
	Comment CommentID
	On      Place
	// Action says how a pull request changed.
	Action Action
	// Base is the commit that a Queued commit was built on.
	Base string
}

// Webhook is a delivery's content.
type Webhook struct {
	// ID is the forge's own, and the same in a redelivery.
	ID    string
	Event Event
	// Member is set when the payload shows the sender to belong to the repository. It orders the queue, and earns no trust.
	Member bool
}

// Action is a way in which a pull request changes.
type Action string

// The actions. The zero value is one that the event does not tell.
const (
	Opened          Action = "opened"
	Reopened        Action = "reopened"
	Pushed          Action = "synchronize"
	MadeReady       Action = "ready_for_review"
	ReviewRequested Action = "review_requested"
	Labelled        Action = "labeled"
	// Edited is a new title or description, and Retargeted a new target, with or without those.
	Edited     Action = "edited"
	Retargeted Action = "retargeted"
)

// Place is where on the diff a comment sits. The zero value is the conversation.
type Place struct {
	Path string
	// Commit is the head whose diff the lines count in: an earlier one, if the comment is
	// outdated. They are equal for one line, and 0 for a whole file.
	Commit string
	// Removed is set when the lines count in the base.
	Removed       bool
	Line, EndLine int
}
