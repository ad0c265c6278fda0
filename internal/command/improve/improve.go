// Package improve suggests edits to a change, ranked by how much they matter.
package improve

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"

	"assay/internal/command"
	"assay/internal/command/reading"
	"assay/internal/command/suggest"
	"assay/internal/config"
	"assay/internal/diff"
	"assay/internal/report"
	"assay/internal/slash"
)

// Command is /improve.
var Command = command.Command{
	Name:    slash.Improve,
	Purpose: "Suggests edits that apply exactly, the most important first.",
	Run:     run,
	Post:    post,
	Text:    func(r *report.Report, view command.View) string { return page(view.Settings.Commands).Text(r, view) },
}

var (
	//go:embed prompts/system.md
	system string
	//go:embed prompts/problems.md
	problemsOnly string
	//go:embed prompts/upkeep.md
	upkeepToo string
	//go:embed prompts/answer.json
	schema []byte
)

const (
	readability = "readability"
	other       = "other"
)

var categories = []string{"security", "bug", "robustness", "performance", readability, other}

var (
	errLowScore  = errors.New("scored too low")
	errNoProblem = errors.New("about readability, and only problems were asked for")
)

func run(ctx context.Context, job command.Job) (*report.Report, error) {
	options := job.Settings.Commands.Improve
	scope := upkeepToo
	if options.ProblemsOnly {
		scope = problemsOnly
	}
	closing := "Give your suggestions as one JSON object."
	if options.PerCall > 0 {
		closing = fmt.Sprintf("Give your suggestions, %d at most, as one JSON object.", options.PerCall)
	}
	return suggest.Search{
		Task: reading.Task[suggest.Answer]{
			Command: slash.Improve, System: system + "\n" + scope, Schema: schema, Closing: closing, Context: true,
			Wants: suggest.Editable, Unwanted: "it has no lines to edit",
		},
		Accept:  func(s *report.Suggestion, _ *diff.File) error { return accept(s, options) },
		PerCall: options.PerCall,
	}.Run(ctx, job)
}

// accept keeps a suggestion that has no score, since it is not known to be below any.
func accept(s *report.Suggestion, options config.ImproveOptions) error {
	s.Category = category(*s)
	if score, given := suggest.Score(*s); given && score < max(options.LeastScore, 1) {
		return errLowScore
	}
	if options.ProblemsOnly && s.Category == readability {
		return errNoProblem
	}
	return nil
}

func category(s report.Suggestion) string {
	if name := strings.ToLower(s.Category); slices.Contains(categories, name) {
		return name
	}
	return other
}
