package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"

	"github.com/spf13/cobra"

	"assay/internal/audit"
	"assay/internal/config"
	"assay/internal/server/ledger"
	"assay/internal/server/store"
)

// pauseCommands are `serve pause` and `serve resume`.
func (a *app) pauseCommands() []*cobra.Command {
	return []*cobra.Command{
		a.switchCommand("pause", "Stop all spending, on every machine that shares the database", true),
		a.switchCommand("resume", "Let spending go on after a pause", false),
	}
}

func (a *app) switchCommand(name, short string, paused bool) *cobra.Command {
	command := &cobra.Command{
		Use: name, Short: short, Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return a.turnSwitch(command, paused) },
	}
	command.Flags().String("database", "", "the server's SQLite `file` or postgres:// address (or ASSAY_DATABASE)")
	command.Flags().Lookup("database").Annotations = map[string][]string{settingFlag: nil}
	return command
}

// turnSwitch lets a pause take effect even when the audit log cannot be written, and a resumption only when it can.
func (a *app) turnSwitch(command *cobra.Command, paused bool) error {
	ctx := command.Context()
	runner, err := a.runner(command, config.LoadHost)
	if err != nil {
		return err
	}
	db, err := store.OpenBeside(ctx, runner.Host.Server.Database)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return &config.Error{Where: "--database", Err: fmt.Errorf("%w; name the one that the server uses", err)}
	case errors.Is(err, store.ErrAddress):
		return &config.Error{Where: "--database", Err: err}
	case err != nil:
		return err
	}
	defer db.Close()

	record := func() error { return a.recordSwitch(runner.Host.AuditLog, command.Name()) }
	if !paused {
		if err := record(); err != nil {
			return err
		}
	}
	if err := ledger.New(db, runner.Host).Pause(ctx, paused); err != nil {
		return fmt.Errorf("%s spending: %w", command.Name(), err)
	}
	if !paused {
		_, err = fmt.Fprintln(a.console.out, "spending is resumed")
		return err
	}
	_, err = fmt.Fprintln(a.console.out, "spending is paused; calls in flight will finish")
	return errors.Join(err, record())
}

func (a *app) recordSwitch(path, decision string) error {
	log, err := a.openAudit(path, a.env.DefaultAuditLog() != "")
	if err != nil {
		return err
	}
	defer log.Close()
	return log.Append(audit.Record{
		Kind: audit.Decided, Event: "terminal", Command: "serve " + decision, Decision: decision,
		Requester: cmp.Or(a.env["SUDO_USER"], a.env["USER"], a.env["USERNAME"]),
	})
}
