package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"assay/internal/config"
	"assay/internal/git"
	"assay/internal/safetext"
	"assay/internal/setup"
)

func (a *app) initCommand() *cobra.Command {
	request := setup.Request{ReleasedAction: ActionAddress}
	var dir string
	var dryRun bool
	command := &cobra.Command{
		Use:   "init",
		Short: "Write this repository's CI jobs and a short .assay.toml",
		Long: `Write this repository's CI jobs and a short .assay.toml.

The jobs have the least permissions and caps on spending, and at first they only report.
Nothing is asked, sent or overwritten.
Exit status: 0 done, or nothing to do; 2 wrong usage or settings; 3 a file could not be written.`,
		Example: `  assay init
  assay init --forge gitlab --dry-run`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			runner, err := a.runner(command, config.LoadHost)
			if err != nil {
				return err
			}
			request.Host = runner.Host
			return a.setUp(command.Context(), cmp.Or(dir, "."), request, dryRun)
		},
	}
	flags := command.Flags()
	flags.StringVarP(&dir, "directory", "C", "", "work on the repository in `dir`")
	flags.Var(choice[setup.Forge]{&request.Forge, setup.Forges}, "forge", "github, gitea, forgejo or gitlab (default: by the remote, or else the folders)")
	flags.StringVar(&request.Action, "action", "", "the Action's `address`, as OWNER/NAME@COMMIT; on Gitea, with https://SERVER/ before it")
	flags.StringVar(&request.Image, "image", "", "on GitLab, the image's `address`, as REGISTRY/NAME@sha256:DIGEST")
	flags.BoolVar(&dryRun, "dry-run", false, "print the files, and write nothing")
	offer(command, "forge", setup.Forges...)
	return command
}

func (a *app) setUp(ctx context.Context, dir string, request setup.Request, dryRun bool) error {
	repo, err := git.Open(ctx, dir)
	if err != nil {
		return err
	}
	defer repo.Close()
	if request.Tracked, _, err = repo.WorkPaths(ctx); err != nil {
		return err
	}
	if request.Remotes, err = repo.RemoteAddresses(ctx); err != nil {
		return err
	}
	root, err := os.OpenRoot(repo.WorkDir())
	if err != nil {
		return err
	}
	defer root.Close()

	plan, err := setup.Prepare(root, request)
	if err == nil && !dryRun {
		err = plan.Write(root)
	}
	if err == nil {
		_, err = io.WriteString(a.console.out, safetext.Terminal(describeSetup(plan, dryRun)))
	}
	return err
}

func describeSetup(plan setup.Plan, dryRun bool) string {
	var text strings.Builder
	fmt.Fprintf(&text, "The forge is %s, going by %s.\n\n", plan.Forge, plan.Reason)
	anyNew := false
	for _, file := range plan.Files {
		switch anyNew = anyNew || !file.Exists; {
		case file.Exists:
			fmt.Fprintf(&text, "Left %s alone: it is already there.\n", file.Path)
		case dryRun:
			fmt.Fprintf(&text, "Would write %s:\n\n%s\n", file.Path, file.Content)
		default:
			fmt.Fprintf(&text, "Wrote %s\n", file.Path)
		}
	}
	if !anyNew {
		text.WriteString("There is nothing to write. `assay doctor` checks the set-up.\n")
	}
	for _, note := range plan.Notes {
		fmt.Fprintf(&text, "\n%s\n", note)
	}
	if len(plan.Steps) > 0 {
		text.WriteString("\nNext:\n")
	}
	for i, step := range plan.Steps {
		fmt.Fprintf(&text, "%d. %s\n", i+1, strings.ReplaceAll(step, "\n", "\n     "))
	}
	return text.String()
}
