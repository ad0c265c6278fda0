// Package labels is the command that labels a change, from the configured labels alone.
package labels

import (
	"context"
	_ "embed"
	"errors"

	"assay/internal/command"
	"assay/internal/command/reading"
	"assay/internal/evidence"
	"assay/internal/report"
	"assay/internal/safetext"
	"assay/internal/slash"
)

// Command is /generate_labels.
var Command = command.Command{
	Name: slash.Labels, Purpose: "Labels the change, choosing from the configured labels.",
	Run: run, Post: post, Text: Text,
}

var (
	//go:embed prompts/system.md
	system string
	//go:embed prompts/answer.json
	schema []byte
)

type answer struct {
	Labels *evidence.Optional[string] `json:"labels"`
}

func (a *answer) check() error {
	if a.Labels == nil {
		return errors.New(`the answer has no "labels" list`)
	}
	return nil
}

func run(ctx context.Context, job command.Job) (*report.Report, error) {
	s, err := reading.Begin(ctx, job, slash.Labels)
	if err != nil {
		return nil, err
	}
	allowed := job.Settings.Commands.Labels
	if len(allowed) == 0 {
		s.Report.Fail("there are no labels to choose from: list some in the settings")
		return s.Finish()
	}
	parts, err := reading.Read(ctx, s, reading.Task[answer]{
		Command: slash.Labels, System: system + Field, Schema: schema, Closing: "Choose the labels for this change.",
		Blocks: []reading.Block{Menu(allowed)}, Check: (*answer).check,
	})
	if err != nil {
		return nil, err
	}
	var asked []string
	for _, part := range parts {
		asked = append(asked, *part.Answer.Labels...)
	}
	Record(s, allowed, asked)
	return s.Finish()
}

// post lets the labels speak for themselves, unless there are none or something is missing.
func post(r *report.Report, view command.View) command.Post {
	labelling, remark := Apply(r, view)
	var outcome safetext.Markdown
	switch set := len(labelling.Chosen) > 0; {
	case set && r.Complete() && len(r.Dropped) == 0 && remark.Len() == 0:
		return command.Post{Labels: labelling}
	case set:
		outcome = safetext.Paragraph(append([]safetext.Inline{safetext.Text("Chosen: ")}, listed(labelling.Chosen)...)...)
	case remark.Len() == 0:
		outcome = safetext.Trusted("No label was chosen, so the labels are as they were.")
	}
	return command.Post{Labels: labelling, Comment: safetext.Join(safetext.Trusted("### Labels"), outcome, remark, view.Footer), Persistent: true}
}
