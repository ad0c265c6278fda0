// Package showconfig shows the settings that anyone who can read a pull request may see.
package showconfig

import (
	"context"
	"fmt"
	"strings"

	"assay/internal/command"
	"assay/internal/report"
	"assay/internal/safetext"
	"assay/internal/slash"
)

// Command is /config.
var Command = command.Command{
	Name:    slash.Config,
	Purpose: "Shows the settings in force, apart from the host's private ones.",
	Free:    true,
	Run:     run,
	Post:    post,
	Text:    text,
}

const withheld = "Credentials, addresses, the host's paths and tools, and who may ask are never shown here. `assay config` lists them on the host."

// run puts no setting in the report, which may be saved or printed.
func run(_ context.Context, job command.Job) (*report.Report, error) {
	r := &report.Report{Command: slash.Config, Subject: job.Subject}
	r.Conclude()
	return r, nil
}

func post(r *report.Report, view command.View) command.Post {
	if !r.Complete() {
		return command.Post{Comment: safetext.Join(safetext.Trusted("### The settings could not be read"), view.Footer)}
	}
	shown := publicOf(view.Settings)
	for most := mostRows; ; most /= 2 {
		set := safetext.Trusted("Every setting that can be shown is at its default.")
		if len(shown.set) > 0 {
			set = table(shown.set, most)
		}
		comment := safetext.Join(
			safetext.Trusted("## Assay's settings"), set, noteList(shown.notes, most),
			safetext.Details("At their defaults", len(shown.defaults), table(shown.defaults, most)),
			safetext.Paragraph(safetext.Text(withheld)), view.Footer,
		)
		if comment.Len() <= command.Room || most == 0 {
			return command.Post{Comment: comment}
		}
	}
}

// mostRows bounds each list, since a repository's file can make many.
const mostRows = 256

func table(rows []row, most int) safetext.Markdown {
	if len(rows) == 0 {
		return safetext.Markdown{}
	}
	var cells [][]safetext.Inline
	for _, r := range rows[:min(len(rows), most)] {
		cells = append(cells, []safetext.Inline{safetext.Code(r.key), safetext.Code(r.value), safetext.Text(r.from)})
	}
	header := []safetext.Inline{safetext.Text("Setting"), safetext.Text("Value"), safetext.Text("Set by")}
	return safetext.Join(safetext.Table(header, cells...), more(len(rows)-most))
}

func noteList(notes []string, most int) safetext.Markdown {
	if len(notes) == 0 {
		return safetext.Markdown{}
	}
	var items [][]safetext.Inline
	for _, note := range notes[:min(len(notes), most)] {
		items = append(items, []safetext.Inline{safetext.Text(note)})
	}
	return safetext.Join(safetext.Trusted("### Notes"), safetext.List(items...), more(len(notes)-most))
}

func more(n int) safetext.Markdown {
	if n <= 0 {
		return safetext.Markdown{}
	}
	return safetext.Paragraph(safetext.Text(fmt.Sprintf("Shortened to fit: %d more left out.", n)))
}

func text(r *report.Report, view command.View) string {
	if !r.Complete() {
		return "The settings could not be read.\n"
	}
	shown := publicOf(view.Settings)
	var out strings.Builder
	for _, r := range append(shown.set, shown.defaults...) {
		fmt.Fprintf(&out, "%s = %s (%s)\n", r.key, safetext.TerminalLine(r.value), r.from)
	}
	for _, note := range shown.notes {
		out.WriteString("note: " + note + "\n")
	}
	return out.String() + "\n" + withheld + "\n"
}
