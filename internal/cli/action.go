package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"assay/internal/action"
	"assay/internal/audit"
	"assay/internal/config"
	"assay/internal/run"
)

func (a *app) actionCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "action",
		Short: "Handle a CI job's event: gate it, review, and publish",
		Long: `Handle a CI job's event: gate it, review, and publish.

In GitHub's, Gitea's or Forgejo's Actions it reads the runner's GITHUB_* variables and the
event's file, and in GitLab CI the CI_* variables. It needs no checkout.
Exit status: as for review; an event that asks for nothing gives 0.`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return a.runAction(command, "") },
	}
	addSettingFlags(command)
	return command
}

// runAction publishes the plan in planFile, if one is named.
func (a *app) runAction(command *cobra.Command, planFile string) error {
	a.console.structure()
	var result run.Result
	ci, err := config.LoadCI(a.env)
	if err == nil {
		result, err = a.action(command, ci, planFile)
	}
	// cora's statuses would pass a pipeline whatever the review found.
	if a.env.Cora() && ci.Forge != config.OnGitLab {
		return a.coraStatus(err)
	}
	if err != nil {
		return err
	}
	return statusOf(result)
}

func (a *app) action(command *cobra.Command, ci config.CI, planFile string) (run.Result, error) {
	runner, err := a.runner(command, ci.LoadHost)
	if err != nil {
		return run.Result{}, err
	}
	runner.Unattended = true
	if runner.Audit, err = audit.Open(audit.Options{Path: runner.Host.AuditLog, Mirror: a.console.err, Mask: a.masker.Mask}); err != nil {
		return run.Result{}, err
	}
	defer runner.Audit.Close()

	job := action.Job{CI: ci, Runner: runner, Log: a.console.structured, Out: a.console.out, Version: Version()}
	if planFile != "" {
		if job.Plan, err = action.OpenPlan(planFile); err != nil {
			return run.Result{}, err
		}
	}
	result, err := job.Run(command.Context())
	if job.Saves() {
		return run.Result{}, err // The verdict, and so the exit status, is the next job's.
	}
	return result, err
}

// coraStatus is 0 for every run that finished, since cora's users gate on the check.
func (a *app) coraStatus(err error) error {
	if err == nil || errors.Is(err, run.ErrStale) {
		return nil
	}
	a.console.fail(err.Error())
	if errors.Is(err, config.ErrNoTarget) {
		return wrongUsage
	}
	return status(1)
}
