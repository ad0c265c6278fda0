package queue

import (
	"encoding/json"
	"fmt"
	"time"

	"assay/internal/forge"
)

const recordVersion = 1

// record is a delivery as it is stored. Every later release must read it.
type record struct {
	Version int    `json:"version"`
	Forge   string `json:"forge"`
	ID      string `json:"id"`
	Member  bool   `json:"member,omitzero"`

	Kind       forge.EventKind `json:"kind"`
	Name       string          `json:"name"`
	Action     forge.Action    `json:"action,omitzero"`
	Repo       string          `json:"repo"`
	Number     int             `json:"number,omitzero"`
	Sender     user            `json:"sender"`
	Privileged bool            `json:"privileged,omitzero"`
	Head       string          `json:"head,omitzero"`
	Base       string          `json:"base,omitzero"`
	Source     branch          `json:"source,omitzero"`
	Fork       bool            `json:"fork,omitzero"`
	Label      string          `json:"label,omitzero"`
	Comment    forge.CommentID `json:"comment,omitzero"`
	HeadLater  bool            `json:"head_later,omitzero"`
	ReplyTo    forge.CommentID `json:"reply_to,omitzero"`
	Body       string          `json:"body,omitzero"`
	At         time.Time       `json:"at,omitzero"`
	On         place           `json:"on,omitzero"`
}

type user struct {
	Login       string `json:"login"`
	Person      bool   `json:"person,omitzero"`
	Association string `json:"association,omitzero"`
}

type branch struct {
	Repo string `json:"repo"`
	Name string `json:"name"`
}

type place struct {
	Path    string `json:"path"`
	Commit  string `json:"commit"`
	Removed bool   `json:"removed,omitzero"`
	Line    int    `json:"line,omitzero"`
	EndLine int    `json:"end_line,omitzero"`
}

func encode(d Delivery) (string, error) {
	e := d.Event
	text, err := json.Marshal(record{
		Version: recordVersion, Forge: d.Forge, ID: d.ID, Member: d.Member,
		Kind: e.Kind, Name: e.Name, Action: e.Action, Repo: e.Repo, Number: e.Number,
		Sender: user(e.Sender), Privileged: e.Privileged, HeadLater: e.HeadLater,
		Head: e.Head, Base: e.Base, Source: branch(e.Source), Fork: e.Fork, Label: e.Label,
		Comment: e.Comment, ReplyTo: e.ReplyTo, Body: e.Body, At: e.At, On: place(e.On),
	})
	return string(text), err
}

func decode(text string) (Delivery, error) {
	var r record
	if err := json.Unmarshal([]byte(text), &r); err != nil {
		return Delivery{}, fmt.Errorf("reading a stored delivery: %w", err)
	}
	if r.Version != recordVersion {
		return Delivery{}, fmt.Errorf("a stored delivery has version %d, and this release reads %d", r.Version, recordVersion)
	}
	return Delivery{Forge: r.Forge, ID: r.ID, Member: r.Member, Event: forge.Event{
		Kind: r.Kind, Name: r.Name, Action: r.Action, Repo: r.Repo, Number: r.Number,
		Sender: forge.User(r.Sender), Privileged: r.Privileged, HeadLater: r.HeadLater,
		Head: r.Head, Base: r.Base, Source: forge.Branch(r.Source), Fork: r.Fork, Label: r.Label,
		Comment: r.Comment, ReplyTo: r.ReplyTo, Body: r.Body, At: r.At, On: forge.Place(r.On),
	}}, nil
}
