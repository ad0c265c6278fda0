// Package adddocs suggests documentation for what a change defines, and nothing else.
package adddocs

import (
	"context"
	_ "embed"
	"path"
	"strings"

	"assay/internal/command"
	"assay/internal/command/reading"
	"assay/internal/command/suggest"
	"assay/internal/diff"
	"assay/internal/report"
	"assay/internal/safetext"
	"assay/internal/slash"
	"assay/internal/syntax"
)

// Command is /add_docs.
var Command = command.Command{
	Name:    slash.AddDocs,
	Purpose: "Suggests comments and docstrings for definitions that have none.",
	Run:     run,
	Post:    page.Post,
	Text:    page.Text,
}

var (
	//go:embed prompts/system.md
	system string
	//go:embed prompts/answer.json
	schema []byte
)

var page = suggest.Page{
	Heading: safetext.Trusted("## Assay's suggested documentation"),
	Nothing: "The model read the change, and found nothing that lacks documentation.",
	Inline:  func(report.Suggestion) bool { return true },
	Brief:   true,
	Allows:  onlyAdds,
}

func run(ctx context.Context, job command.Job) (*report.Report, error) {
	options := job.Settings.Commands.AddDocs
	task := reading.Task[suggest.Answer]{
		Command: slash.AddDocs, System: system, Schema: schema, Closing: "Give the documentation as one JSON object.",
		Wants: func(file *diff.File) bool {
			return suggest.Editable(file) && syntax.LanguageOf(file.Path) != syntax.Unknown && named(file, options.File)
		},
		Unwanted: "it is not code in a language that Assay parses",
	}
	if options.File != "" {
		task.Unwanted += ", or not the file that was asked for"
	}
	for _, block := range []reading.Block{{Name: "PYTHON_STYLE", Text: options.Style}, {Name: "ONLY", Text: options.Symbol}} {
		if block.Text != "" {
			task.Blocks = append(task.Blocks, block)
		}
	}
	judge := judge{parser: job.Parser, symbol: options.Symbol}
	accept := func(s *report.Suggestion, file *diff.File) error { return judge.accept(ctx, s, file) }
	return suggest.Search{Task: task, Accept: accept}.Run(ctx, job)
}

// named takes a whole path or its end. No name means every file.
func named(file *diff.File, name string) bool {
	return name == "" || strings.HasSuffix("/"+file.Path, path.Clean("/"+strings.ReplaceAll(name, `\`, "/")))
}
