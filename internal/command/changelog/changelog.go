// Package changelog is the command that writes a changelog's entry for a change.
package changelog

import (
	"context"
	_ "embed" // The prompts are files.
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"assay/internal/command"
	"assay/internal/command/reading"
	"assay/internal/patch"
	"assay/internal/report"
	"assay/internal/safetext"
	"assay/internal/slash"
)

var (
	//go:embed prompts/system.md
	systemPrompt string
	//go:embed prompts/answer.json
	answerSchema []byte
)

// entryBytes leaves room within an edit for a reference and blank lines.
const entryBytes = patch.MaxText - 100

// Command is /update_changelog. Its report's Summary is the entry.
var Command = command.Command{
	Name: slash.Changelog, Purpose: "Writes an entry for the changelog, in its own style.",
	Light: true, Run: run, Post: post, Text: func(r *report.Report, _ command.View) string { return r.Summary },
}

type answer struct {
	Entry string `json:"entry"`
	// After is optional, so it may be anything.
	After json.RawMessage `json:"after"`
}

func (a *answer) check() error {
	if a.Entry = strings.Trim(strings.ReplaceAll(a.Entry, "\r\n", "\n"), "\n"); strings.TrimSpace(a.Entry) == "" || len(a.Entry) > entryBytes {
		return fmt.Errorf(`"entry" must have from 1 to %d bytes`, entryBytes)
	}
	return nil
}

func run(ctx context.Context, job command.Job) (*report.Report, error) {
	s, err := reading.Begin(ctx, job, slash.Changelog)
	if err != nil {
		return nil, err
	}
	guard := patch.Guard{Head: job.Head.Files, Repo: job.Settings.Repo, Secrets: job.Secrets}
	log, unusable := find(guard)
	if unusable != nil {
		s.Report.Note("the changelog was not used: " + s.Clean(unusable.Error(), entryBytes))
	}
	got, ok, err := write(ctx, s, log.top(s))
	if err != nil {
		return nil, err
	}
	if !ok {
		return s.Finish()
	}

	options := job.Settings.Commands.Changelog
	if s.Report.Summary = s.Clean(got.Entry, entryBytes); options.Link && job.Request.Reference != "" {
		s.Report.Summary += " (" + job.Request.Reference + ")"
	}
	if options.Commit {
		var after string
		_ = json.Unmarshal(got.After, &after) // Anything but text is no place.
		proposed := log.adding(s.Report.Summary, after)
		switch {
		case unusable != nil:
			err = errors.New("the changelog cannot be changed")
		case job.Degraded || !s.Report.Complete():
			err = errors.New("the run was limited or incomplete")
		default:
			_, err = guard.Check(ctx, patch.Changelog, proposed)
		}
		if err != nil {
			s.Report.Note("the entry is not offered as a commit: " + s.Clean(err.Error(), entryBytes))
		} else {
			s.Report.Patches = []report.Patch{proposed}
		}
	}
	return s.Finish()
}

// write gives one entry, however many calls the change takes.
func write(ctx context.Context, s *reading.Session, top string) (_ answer, ok bool, _ error) {
	task := reading.Task[answer]{
		Command: slash.Changelog, System: systemPrompt, Schema: answerSchema, Check: (*answer).check,
		Closing: "Write the entry, and answer with the JSON object.",
	}
	if top != "" {
		task.Blocks = []reading.Block{{Name: "CHANGELOG", Text: top}}
	}
	parts, err := reading.Read(ctx, s, task)
	switch len(parts) {
	case 0:
		return answer{}, false, err
	case 1:
		return parts[0].Answer, true, err
	}
	var entries []string
	for _, part := range parts {
		task.Blocks, entries = append(task.Blocks, reading.Block{Name: "PART", Text: part.Answer.Entry}), append(entries, part.Answer.Entry)
	}
	merged, ok, err := reading.Once(ctx, s, task)
	if !ok {
		merged = answer{Entry: strings.Join(entries, "\n")}
	}
	return merged, true, err
}

func post(r *report.Report, view command.View) command.Post {
	entry := safetext.Trusted("Assay has no entry to propose.")
	if r.Summary != "" {
		entry = safetext.CodeBlock("text", safetext.Clip(r.Summary, patch.MaxText))
	}
	return command.Post{Comment: safetext.Join(safetext.Heading(2, safetext.Text("Changelog entry")), entry, view.Footer)}
}
