package warrantcmd

import (
	"context"
	"errors"
	"io/fs"

	"github.com/spf13/cobra"

	"assay/internal/warrant/seal"
)

// initOutcome is also init's JSON.
type initOutcome struct {
	Repo        string   `json:"repo"`
	DryRun      bool     `json:"dry_run"`
	Created     []string `json:"created"`
	Overwritten []string `json:"overwritten"`
	Skipped     []string `json:"skipped"`
	Warnings    []string `json:"warnings"`
	NextSteps   []string `json:"next_steps"`
}

func (a *app) initCommand() *cobra.Command {
	var force, dryRun bool
	command := &cobra.Command{
		Use:   "init",
		Short: "Write a first note, its claims and a workflow",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			outcome, err := a.scaffold(command.Context(), force, dryRun)
			if err != nil {
				return err
			}
			if a.json {
				return a.printJSON(outcome)
			}
			a.showInit(outcome)
			return nil
		},
	}
	command.Flags().BoolVar(&force, "force", false, "replace files that are already there")
	command.Flags().BoolVar(&dryRun, "dry-run", false, "say what would be written, and write nothing")
	return command
}

func (a *app) scaffold(ctx context.Context, force, dryRun bool) (initOutcome, error) {
	s, err := a.openForSealing(ctx, noExecution)
	if err != nil {
		return initOutcome{}, err
	}
	defer s.close()
	outcome := initOutcome{
		Repo: s.WorkDir(), DryRun: dryRun, Created: []string{}, Overwritten: []string{}, Skipped: []string{}, Warnings: []string{},
		NextSteps: []string{
			"Put your own claims in " + seal.StarterClaims + ", and say them in " + seal.StarterNote,
			"Seal them: " + seal.StarterCommand,
			"Fill in the Action's address in " + seal.StarterWorkflow,
			"Commit these files and the .warrant sidecar",
		},
	}
	if s.repo.Head == "" {
		outcome.Warnings = append(outcome.Warnings, "make a first commit before sealing")
	}
	var writes []seal.File
	for _, file := range s.repo.Starter() {
		switch _, err := fs.Lstat(s.snapshot.Files, file.Path); {
		case errors.Is(err, fs.ErrNotExist):
			outcome.Created, writes = append(outcome.Created, file.Path), append(writes, file)
		case err != nil:
			return initOutcome{}, err
		case force:
			outcome.Overwritten, writes = append(outcome.Overwritten, file.Path), append(writes, file)
		default:
			outcome.Skipped = append(outcome.Skipped, file.Path)
		}
	}
	if dryRun {
		return outcome, nil
	}
	for _, file := range writes {
		if err := replaceFile(s.WorkDir(), file.Path, []byte(file.Content)); err != nil {
			return initOutcome{}, err
		}
	}
	return outcome, nil
}

func (a *app) showInit(outcome initOutcome) {
	section := func(title string, lines []string) {
		if len(lines) > 0 {
			a.line("%s:", title)
		}
		for _, line := range lines {
			a.line("  %s", line)
		}
	}
	if outcome.DryRun {
		section("Would create", outcome.Created)
		section("Would replace", outcome.Overwritten)
	} else {
		section("Wrote", outcome.Created)
		section("Replaced", outcome.Overwritten)
	}
	section("Skipped, as they exist (--force replaces them)", outcome.Skipped)
	section("Next", outcome.NextSteps)
	for _, warning := range outcome.Warnings {
		a.warn("%s", warning)
	}
}
