// Package warrantcmd is `assay warrant`: dorian's subcommands, flags and exit statuses.
package warrantcmd

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"assay/internal/command/draft"
	"assay/internal/config"
	"assay/internal/sandbox"
)

// Options is what the commands take from their process.
type Options struct {
	Env      config.Env
	Out, Err io.Writer
	In       io.Reader
	// Mask hides the credentials that the host holds. Others are found by scanning.
	Mask    func(string) string
	Version string
	// Sandbox is asked only by a command that may execute. When nil, Env chooses one.
	Sandbox func() (*sandbox.Sandbox, error)
	// Draft gives the model, settings and scanner for drafting in a repository. It may be nil.
	Draft func(command *cobra.Command, dir string) (draft.Job, error)
}

// Status is one of dorian's exit statuses.
type Status int

// The statuses. Usage also stands for whatever stopped a command from starting its work.
const (
	OK       Status = 0
	Usage    Status = 2
	Degraded Status = 3
	// Revoked also stands for a corrupt sidecar and a refused seal.
	Revoked Status = 4
	Unknown Status = 5
	Scope   Status = 6
)

// ExitError ends a command with a status. Err is nil when the output has said why.
type ExitError struct {
	Status Status
	Err    error
}

func (e *ExitError) Error() string {
	if e.Err == nil {
		return fmt.Sprintf("exit status %d", e.Status)
	}
	return e.Err.Error()
}

func (e *ExitError) Unwrap() error { return e.Err }

// exit ends a command whose output has said why.
func exit(status Status) error {
	if status == OK {
		return nil
	}
	return &ExitError{Status: status}
}

// app is what the subcommands share.
type app struct {
	Options
	// repo and json are the global flags.
	repo string
	json bool
	// settings is loaded before any subcommand runs.
	settings config.WarrantEnv
	// redact hides credentials of either sort in one text. It is set along with settings.
	redact func(string) string
}

// New returns the command. A subcommand's every error is an [*ExitError].
func New(options Options) *cobra.Command {
	a := &app{Options: options}
	root := &cobra.Command{
		Use:   "warrant",
		Short: "Seal claims about code, and recheck them as it changes",
		Example: `  assay warrant init                                   write a first note and its claims
  assay warrant verify notes.md --claims claims.json   check the claims, and seal them
  assay warrant revalidate --since main                recheck those that a change touches`,
		Args:                       noSuchCommand,
		SuggestionsMinimumDistance: 2,
		RunE: func(*cobra.Command, []string) error {
			return errors.New("name what to do; `assay warrant --help` lists the commands")
		},
	}
	flags := root.PersistentFlags()
	flags.StringVar(&a.repo, "repo", ".", "work on the repository in `dir`")
	flags.BoolVar(&a.json, "json", false, "print JSON, where a command has that form")
	flags.Bool("version", false, "print the version")

	root.AddCommand(a.initCommand(), a.draftCommand(), a.captureCommand(), a.sealCommand(), a.verifyCommand(), a.bindingsCommand(), a.rebindCommand())
	root.AddCommand(a.revalidateCommand(), a.statusCommand(), a.syncCommand(), a.blastCommand(), a.reportCommand())
	root.AddCommand(notOffered()...)
	for _, command := range append(root.Commands(), root) {
		command.Version = a.Version
		command.RunE = a.guarded(command.RunE)
	}
	return root
}

type runFunc = func(*cobra.Command, []string) error

// guarded loads the settings first, and gives an error with no status of its own Usage.
func (a *app) guarded(run runFunc) runFunc {
	return func(command *cobra.Command, args []string) (err error) {
		a.redact = redactor(command.Context(), a.Mask)
		if a.settings, err = config.LoadWarrantEnv(a.Env); err == nil {
			err = run(command, args)
		}
		if err == nil {
			return nil
		}
		status := Usage
		if ended, hasStatus := errors.AsType[*ExitError](err); hasStatus {
			status = ended.Status
		} else {
			err = &ExitError{status, err}
		}
		if shown := a.redact(err.Error()); shown != err.Error() {
			return &ExitError{status, errors.New(shown)}
		}
		return err
	}
}

func noSuchCommand(command *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	if near := command.SuggestionsFor(args[0]); len(near) > 0 {
		return fmt.Errorf("unknown command %.40q; did you mean %q?", args[0], near[0])
	}
	return fmt.Errorf("unknown command %.40q", args[0])
}

// notOffered answers for the commands that only dorian has, whatever flags follow.
func notOffered() (commands []*cobra.Command) {
	for _, name := range []string{
		"bench", "bind-suggest", "claude-code", "export", "gate", "goal", "governance", "loop", "suggest-claims", "suggest-data-checks",
	} {
		commands = append(commands, &cobra.Command{
			Use: name, Hidden: true, DisableFlagParsing: true,
			RunE: func(*cobra.Command, []string) error { return errNotOffered(name) },
		})
	}
	return commands
}

func errNotOffered(what string) error {
	return fmt.Errorf("dorian's `%s` is not offered by Assay; `assay warrant --help` lists what is", what)
}
