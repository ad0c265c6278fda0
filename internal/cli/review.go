package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"assay/internal/report/render"
	"assay/internal/run"
)

type reviewOptions struct {
	target run.LocalTarget
	format render.Format
	mode   string
	dryRun bool
}

func (a *app) reviewCommand() *cobra.Command {
	var opts reviewOptions
	command := &cobra.Command{
		Use:   "review",
		Short: "Review a change with the rules and, if one is set, a model",
		Long: `Review a change with the rules and, if one is set, a model.

The change is the current branch with its uncommitted work, from where it left the
default branch. Settings and guidance come from the base, never from the change.

Exit status: 0 done; 1 a finding at or above --fail-on; 2 wrong usage or settings;
3 the review is incomplete.`,
		Example: `  assay review
  assay review --base v1.2.0 --head v1.3.0 --format json
  assay review --dry-run
  ASSAY_MODEL=qwen3-coder ASSAY_MODEL_URL=http://localhost:11434/v1 assay review`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return fmt.Errorf("unexpected argument %q; name revisions with --base and --head, and a folder with -C", args[0])
			}
			return nil
		},
		RunE: func(command *cobra.Command, _ []string) error { return a.review(command, opts) },
	}
	addTargetFlags(command, &opts.target)
	command.Flags().Var(revision{&opts.target.Head}, "head", "review this commit, leaving out uncommitted work")
	addChoice(command, &opts.format, "format", "text, json, markdown, sarif or rdjsonl", render.Formats()...)
	addChoice(command, &opts.mode, "mode", "quick: one pass over the diff, with no tools", "quick")
	command.Flags().BoolVar(&opts.dryRun, "dry-run", false, "show what would be sent and its cost, and call nothing")
	addSettingFlags(command)
	return command
}

func (a *app) review(command *cobra.Command, opts reviewOptions) error {
	runner, err := a.runner(command)
	if err != nil {
		return err
	}
	runner.DryRun = opts.dryRun
	runner.Progress = func(done, total int) { a.console.progress(runner.Host.Model.Name, done, total) }

	result, err := runner.Local(command.Context(), opts.target)
	if err != nil {
		return err
	}
	if err := a.console.show(opts.format, result.Report); err != nil {
		return fmt.Errorf("write the report: %w", err)
	}
	return statusOf(result)
}
