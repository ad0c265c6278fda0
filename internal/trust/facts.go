package trust

import (
	"time"

	"assay/internal/budget"
	"assay/internal/forge"
	"assay/internal/slash"
)

// Trigger says how a run came about.
type Trigger int

// The triggers. The zero value is none, and is ignored.
const (
	_ Trigger = iota
	// Automatic follows a change to a pull request.
	Automatic
	// Relayed follows an unprivileged run, which anyone can cause again and again.
	Relayed
	// Commanded is a comment or a dispatch.
	Commanded
	// Terminal is the host in person, who vouches for whatever head is reviewed.
	Terminal
	// Queued is a merge queue's commit, which the forge made for someone who may merge.
	Queued
)

// Facts are what is known of one request. What could not be looked up stays zero.
type Facts struct {
	Trigger Trigger
	// Head is the pull request's head now. EventHead is the one that an automatic or
	// relayed event was about.
	Head, EventHead string
	// HeadSince is when the forge saw this head arrive.
	HeadSince               time.Time
	Open, SameRepo, Private bool

	Author, Requester Account
	// Late is set when a command is taken up again, or an event was told late, so that a fork's head may be Pusher's doing and not the requester's.
	Late   bool
	Pusher Account
	// Command is the requester's own approval; Label and Override are those of the
	// labels that the pull request now bears.
	Command, Label, Override Approval
	// Accepting is set when the command accepts claims, and Acceptable when they can be kept.
	Accepting, Acceptable bool
	// Dismissing is set when the command dismisses findings, and Dismissable when each is
	// a model's, and known. Such a command is no approval, so Command stays zero.
	Dismissing, Dismissable bool
	// Applying is set when the command approves a patch. It is no vouch, so Command stays zero.
	Applying    bool
	Application Application
	// Other is the command that is asked for, if no review is. Costless is set when it calls no model.
	Other    slash.Name
	Costless bool
	// Malformed says why a command cannot be run as it was typed, and Skipped why the
	// settings start nothing on this event. Quiet is set when they let nothing be posted.
	Malformed, Skipped string
	Quiet              bool
	// Rereading is set when the command asks that everything be read again.
	Rereading bool

	// Earlier is the last review of this same head.
	Earlier Earlier
	// CheckTaken is set when the commit has a verdict, or will soon, perhaps from another pull request.
	CheckTaken bool
	// Retargeted is set when the last review was of this head, against another branch.
	Retargeted bool
	// Spent is nil when it could not be counted.
	Spent *Spent
}

// Account is a user and what they may do.
type Account struct {
	forge.User
	Permission forge.Permission
}

// Approval is someone's act that may cover a head commit.
type Approval struct {
	By Account
	// At is the forge's timestamp. Commit is the id, or the start of one, that was named.
	At     time.Time
	Commit string
}

// Earlier is a review that has been published, if Reviewed is set.
type Earlier struct {
	Reviewed, Complete bool
	// Approved is the time of the newest approval that the review knew of.
	Approved time.Time
}

// Spent counts only the runs that called a model.
type Spent struct {
	RunsThisHour, AuthorRunsThisHour int
	// Tokens and USD are this pull request's.
	Tokens int64
	USD    float64
	// Refusal is set when the server's ledger would allow no call.
	Refusal *budget.Refusal
}
