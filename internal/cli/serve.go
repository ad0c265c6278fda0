package cli

import (
	"log/slog"

	"github.com/spf13/cobra"

	"assay/internal/action"
	"assay/internal/config"
	"assay/internal/server"
)

func (a *app) serveCommand() *cobra.Command {
	var secretsFile string
	command := &cobra.Command{
		Use:   "serve",
		Short: "Take webhooks, and review the pull requests of whole organisations",
		Long: `Take webhooks, and review the pull requests of whole organisations.

It needs ASSAY_WEBHOOK_SECRET, ASSAY_ALLOWED_OWNERS, and one or more forges:

  /webhooks/github   an App (ASSAY_APP_ID and ASSAY_APP_KEY_FILE), or GITHUB_TOKEN
  /webhooks/gitea    GITEA_URL and GITEA_TOKEN, for Forgejo too
  /webhooks/gitlab   GITLAB_URL and GITLAB_TOKEN

It logs JSON lines, and drains on SIGTERM.`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return a.serve(command, secretsFile) },
	}
	flags := command.Flags()
	flags.String("listen", "", "the `address` to listen on (default 127.0.0.1:3000)")
	flags.String("database", "", "a SQLite `file` or a postgres:// address (default ~/.local/state/assay/server.db)")
	for _, name := range []string{"listen", "database"} {
		flags.Lookup(name).Annotations = map[string][]string{settingFlag: nil}
	}
	flags.StringVar(&secretsFile, "pr-agent-secrets", "", "PR-Agent's .secrets.toml `file`, which variables outrank")
	command.AddCommand(a.pauseCommands()...)
	return command
}

func (a *app) serve(command *cobra.Command, secretsFile string) (err error) {
	a.console.structure()
	if secretsFile != "" {
		if a.env, err = a.env.WithSecretsFile(secretsFile); err != nil {
			return err
		}
		a.masker.Add(a.env.Secrets()...)
	}
	runner, err := a.runner(command, config.LoadServerHost)
	if err != nil {
		return err
	}
	return server.Run(command.Context(), server.Options{
		Host: runner.Host, Version: Version(),
		NewLog: func(mask func(string) string) *slog.Logger { return action.NewLog(a.console.err, mask) },
	})
}
