// Package describe is the command that writes a change's description, beside its author's own.
package describe

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"assay/internal/command"
	"assay/internal/command/labels"
	"assay/internal/command/reading"
	"assay/internal/config"
	"assay/internal/report"
	"assay/internal/slash"
)

// Command is /describe.
var Command = command.Command{
	Name: slash.Describe, Purpose: "Adds the change's type, a summary, a diagram and a walkthrough to its description.",
	Light: true, Run: run, Post: post, Text: text,
}

var (
	//go:embed prompts/system.md
	system string
	//go:embed prompts/merge.md
	mergeSystem string
	//go:embed prompts/fields.md
	fields string
	//go:embed prompts/answer.json
	schema []byte
)

func run(ctx context.Context, job command.Job) (*report.Report, error) {
	s, err := reading.Begin(ctx, job, slash.Describe)
	if err != nil {
		return nil, err
	}
	settings := job.Settings.Commands
	parts, err := reading.Read(ctx, s, task(system, settings))
	if err != nil {
		return nil, err
	}
	if len(parts) == 0 {
		// Files that were all skipped on purpose, such as lock files, can still be listed.
		if len(s.Report.Coverage) > 0 && s.Report.Complete() && !job.DryRun {
			s.Report.Description = &report.Description{}
		}
		return s.Finish()
	}

	var accounts []account
	var notes []report.FileNote
	for _, part := range parts {
		accounts = append(accounts, part.Answer.account(s))
		notes = append(notes, part.Answer.notes(s, part.Files)...)
	}
	whole, err := merge(ctx, s, settings, accounts)
	if err != nil {
		return nil, err
	}
	whole.Files = notes
	s.Report.Description = &whole.Description
	if settings.Describe.Labels {
		labels.Record(s, settings.Labels, whole.labels)
	}
	return s.Finish()
}

// task asks only for what the settings would show.
func task(role string, settings config.Commands) reading.Task[answer] {
	t := reading.Task[answer]{
		Command: slash.Describe, System: role + fields, Schema: schema, Closing: "Describe this change.", Check: (*answer).check,
	}
	options := settings.Describe
	if options.Labels {
		t.System += labels.Field
		t.Blocks = append(t.Blocks, labels.Menu(settings.Labels))
	}
	for _, field := range []struct {
		name   string
		wanted bool
	}{{"diagram", options.Diagram}, {"files", options.Walkthrough}, {"labels", options.Labels}} {
		if !field.wanted {
			t.System += fmt.Sprintf("\nThis time, leave `%s` empty.", field.name)
		}
	}
	return t
}

// merge makes one account from those of a large change's parts.
func merge(ctx context.Context, s *reading.Session, settings config.Commands, parts []account) (account, error) {
	if len(parts) == 1 {
		return parts[0], nil
	}
	// The files' notes are kept as they are.
	settings.Describe.Walkthrough = false
	t := task(mergeSystem, settings)
	t.Blocks = append(t.Blocks, reading.Block{Name: "PARTS", Text: retell(parts)})
	merged, ok, err := reading.Once(ctx, s, t)
	if err != nil {
		return account{}, err
	}
	joined := join(parts)
	if !ok {
		s.Report.Note(fmt.Sprintf("the model did not merge the descriptions of %d parts, so the summary takes their first points in turn", len(parts)))
		return joined, nil
	}
	whole := merged.account(s)
	whole.Title = cmp.Or(whole.Title, joined.Title)
	if len(whole.Types) == 0 {
		whole.Types = joined.Types
	}
	if len(whole.labels) == 0 {
		whole.labels = joined.labels
	}
	return whole, nil
}

func retell(parts []account) string {
	var out strings.Builder
	for i, part := range parts {
		fmt.Fprintf(&out, "Part %d: %s\nTypes: %s\n", i+1, part.Title, strings.Join(part.Types, ", "))
		for _, point := range part.Summary {
			fmt.Fprintf(&out, "- %s\n", point)
		}
		for _, edge := range part.Diagram {
			fmt.Fprintf(&out, "Arrow: %s\n", edgeText(edge))
		}
		out.WriteString("\n")
	}
	return out.String()
}

// join merges without a model. Taking points in turn lets every part be heard before any
// is heard twice. The title and the diagram are those of the riskiest part that has one.
func join(parts []account) account {
	var whole account
	for turn := range mostPoints {
		for _, part := range parts {
			if turn < len(part.Summary) && len(whole.Summary) < mostPoints && !slices.Contains(whole.Summary, part.Summary[turn]) {
				whole.Summary = append(whole.Summary, part.Summary[turn])
			}
		}
	}
	for _, part := range parts {
		whole.Title = cmp.Or(whole.Title, part.Title)
		whole.Types, whole.labels = append(whole.Types, part.Types...), append(whole.labels, part.labels...)
		if len(whole.Diagram) == 0 {
			whole.Diagram = part.Diagram
		}
	}
	whole.Types = knownTypes(whole.Types)
	return whole
}
