// Package help lists what a comment can ask for.
package help

import (
	"context"
	"fmt"
	"strings"

	"assay/internal/command"
	"assay/internal/report"
	"assay/internal/safetext"
	"assay/internal/slash"
)

const (
	closing = "Some commands take `--key=value` arguments; a wrong one gets a reply that lists those allowed. " +
		"The manual is in the `docs` folder of Assay's source; start with `docs/commands.md`."
	noQuestion = "`/help` answers no questions. To ask about this change, use `/ask`."
)

// entry is one thing that can be typed.
type entry struct{ usage, purpose string }

// decisions are the comments by which a person decides, and which make no report.
var decisions = []entry{
	{"/dismiss ID [REASON]", "Stops a model's finding from counting. In the finding's own thread it needs no id."},
	{"/accept-claim ID SHA", "Accepts, for that commit, that a sealed claim no longer holds."},
	{"/apply ID", "Approves an edit that Assay proposed."},
}

// New returns /help, which lists commands and itself.
func New(commands []command.Command) command.Command {
	help := command.Command{Name: slash.Help, Purpose: "Shows this list.", Free: true, Run: run}
	var entries []entry
	for _, c := range commands {
		if c.Name != help.Name {
			entries = append(entries, entryOf(c))
		}
	}
	list := listing(append(append(entries, entryOf(help)), decisions...))
	help.Post, help.Text = list.post, list.text
	return help
}

func entryOf(c command.Command) entry {
	return entry{usage: strings.TrimSpace("/" + string(c.Name) + " " + c.Takes), purpose: c.Purpose}
}

// run keeps nothing of a question, which nothing here could mask.
func run(_ context.Context, job command.Job) (*report.Report, error) {
	r := &report.Report{Command: slash.Help, Subject: job.Subject}
	if strings.TrimSpace(job.Request.Text) != "" {
		r.Answer = &report.Answer{Text: noQuestion}
	}
	r.Conclude()
	return r, nil
}

type listing []entry

func (l listing) post(r *report.Report, view command.View) command.Post {
	var rows [][]safetext.Inline
	for _, e := range l {
		rows = append(rows, []safetext.Inline{safetext.Code(e.usage), safetext.Text(e.purpose)})
	}
	return command.Post{Comment: safetext.Join(
		safetext.Trusted("## Assay's commands"),
		safetext.Paragraph(safetext.Text(opening(r))),
		safetext.Table([]safetext.Inline{safetext.Text("Comment"), safetext.Text("What it does")}, rows...),
		safetext.Paragraph(safetext.Text(closing)),
		view.Footer,
	)}
}

func (l listing) text(r *report.Report, _ command.View) string {
	var out strings.Builder
	out.WriteString(opening(r) + "\n\n")
	for _, e := range l {
		fmt.Fprintf(&out, "  %-22s %s\n", e.usage, e.purpose)
	}
	return out.String() + "\n" + closing + "\n"
}

func opening(r *report.Report) string {
	const how = "Start a comment with one of these. `/assay review` is the same as `/review`."
	if r.Answer != nil {
		return noQuestion + " " + how
	}
	return how
}
