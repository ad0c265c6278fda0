package cli

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/spf13/cobra"

	"assay/internal/audit"
	"assay/internal/config"
	"assay/internal/forge"
	"assay/internal/forge/github"
	"assay/internal/report/render"
	"assay/internal/run"
)

type reviewOptions struct {
	target          run.LocalTarget
	format          render.Format
	dryRun, publish bool
	// server is nil unless a pull request was named.
	server      *url.URL
	pullRequest forge.Event
}

func (a *app) reviewCommand() *cobra.Command {
	var opts reviewOptions
	command := &cobra.Command{
		Use:   "review [PR-URL]",
		Short: "Review a change with the rules and, if one is set, a model",
		Long: `Review a change with the rules and, if one is set, a model.

The change is a GitHub pull request, or else the current branch with its uncommitted
work, from where it left the default branch. Settings and guidance come from the base,
never from the change.

Exit status: 0 done; 1 a finding at or above --fail-on; 2 wrong usage or settings;
3 the review is incomplete.`,
		Example: `  assay review
  assay review --base v1.2.0 --head v1.3.0 --format json
  assay review --dry-run
  assay review https://github.com/OWNER/REPO/pull/12 --publish
  ASSAY_MODEL=qwen3-coder ASSAY_MODEL_URL=http://localhost:11434/v1 assay review`,
		Args: opts.parse,
		RunE: func(command *cobra.Command, _ []string) error { return a.review(command, opts) },
	}
	addTargetFlags(command, &opts.target)
	command.Flags().Var(revision{&opts.target.Head}, "head", "review this commit, leaving out uncommitted work")
	addChoice(command, &opts.format, "format", "text, json, markdown, sarif or rdjsonl", render.Formats()...)
	command.Flags().BoolVar(&opts.dryRun, "dry-run", false, "show what would be sent and its cost, and call nothing")
	command.Flags().BoolVar(&opts.publish, "publish", false, "post the review on the pull request (needs GITHUB_TOKEN)")
	addSettingFlags(command)
	return command
}

// parse reads the pull request's address, if there is one.
func (opts *reviewOptions) parse(_ *cobra.Command, args []string) (err error) {
	switch {
	case len(args) == 0 && opts.publish:
		return errors.New("--publish needs a pull request's address")
	case len(args) == 0:
		return nil
	case len(args) > 1 || !strings.Contains(args[0], "/pull"):
		return fmt.Errorf("unexpected argument %q; give one pull request's address, or name revisions with --base and --head", args[len(args)-1])
	case opts.target != run.LocalTarget{}:
		return errors.New("a pull request's address leaves no use for -C, --base or --head")
	}
	opts.server, opts.pullRequest.Repo, opts.pullRequest.Number, err = github.ParseURL(args[0])
	return err
}

func (a *app) review(command *cobra.Command, opts reviewOptions) error {
	runner, err := a.runner(command, config.LoadHost)
	if err != nil {
		return err
	}
	runner.DryRun = opts.dryRun
	runner.Progress = func(done, total int) { a.console.progress(runner.Host.Model.Name, done, total) }
	if runner.Audit, err = a.openAudit(runner.Host.AuditLog, opts.publish && !opts.dryRun); err != nil {
		return err
	}
	defer runner.Audit.Close()

	result, err := opts.run(command.Context(), runner)
	if result.Report != nil {
		if err := a.console.show(opts.format, result.Report); err != nil {
			return fmt.Errorf("write the report: %w", err)
		}
	}
	if err != nil {
		return err
	}
	return statusOf(result)
}

func (opts reviewOptions) run(ctx context.Context, runner run.Runner) (run.Result, error) {
	if opts.server == nil {
		return runner.Local(ctx, opts.target)
	}
	if err := runner.Host.GitHub.Owns(opts.server); err != nil {
		return run.Result{}, err
	}
	if err := runner.Host.GitHub.RequireToken(); err != nil && opts.publish {
		return run.Result{}, err
	}
	host, err := runner.GitHub(ctx, opts.pullRequest.Repo, opts.publish)
	if err != nil {
		return run.Result{}, err
	}
	return runner.PullRequest(ctx, host, run.Request{Event: opts.pullRequest, Terminal: true, Publish: opts.publish})
}

// openAudit makes sure that a run which publishes has a record.
func (a *app) openAudit(path string, publishing bool) (*audit.Log, error) {
	opts := audit.Options{Path: path, Mask: a.masker.Mask}
	if publishing && opts.Path == "" {
		if opts.Path = a.env.DefaultAuditLog(); opts.Path == "" {
			opts.Mirror = a.console.err
		}
	}
	return audit.Open(opts)
}
