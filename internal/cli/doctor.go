package cli

import (
	"encoding/json"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"assay/internal/config"
	"assay/internal/doctor"
	"assay/internal/forge/all"
	"assay/internal/report/render"
	"assay/internal/run"
	"assay/internal/safetext"
)

func (a *app) doctorCommand() *cobra.Command {
	var options doctor.Options
	var format render.Format
	command := &cobra.Command{
		Use:   "doctor",
		Short: "Check git, the settings, the token, the model, the sandbox and the workflows",
		Long: `Check git, the settings, the token, the model, the sandbox and the workflows.

It only reads from the forge, and makes one tiny call to the model, if one is set.
Exit status: 1 if there is a problem, and otherwise 0.`,
		Args: cobra.NoArgs,
	}
	readAddress := addSiteFlags(command, &options.Dir, &options.Address)
	command.RunE = func(command *cobra.Command, _ []string) error {
		if err := readAddress(); err != nil {
			return err
		}
		// The report holds the host's warnings and errors, so they are not logged too.
		host, hostErr := config.LoadHost(a.hostFile, a.env, a.settingFlags)
		a.masker.Add(host.Secrets...)
		options.Runner, options.HostErr = run.Runner{Host: host, Masker: a.masker, Warn: a.console.log}, hostErr
		report, err := doctor.Examine(command.Context(), options)
		if err == nil {
			err = writeAs(a.console.out, format, report)
		}
		if err == nil && report.Problems > 0 {
			return found
		}
		return err
	}
	addChoice(command, &format, "format", "text or json", render.Text, render.JSON)
	return command
}

// addSiteFlags returns what reads --repo. A flag's own error would repeat its value, which may hold a password.
func addSiteFlags(command *cobra.Command, dir *string, address **all.RepositoryAddress) (readAddress func() error) {
	command.Flags().StringVarP(dir, "directory", "C", "", "work on the repository in `dir`")
	text := command.Flags().String("repo", "", "the repository's `address` on its forge (default: the remote's)")
	return func() (err error) {
		if !command.Flags().Changed("repo") {
			return nil
		}
		if *address, err = all.ParseRepositoryAddress(*text); err != nil {
			return &config.Error{Where: "--repo", Err: err}
		}
		return nil
	}
}

func writeAs(w io.Writer, format render.Format, result interface{ WriteText(io.Writer) error }) error {
	if format != render.JSON {
		return result.WriteText(w)
	}
	encoded, err := json.MarshalIndent(result, "", "  ")
	if err == nil {
		_, err = fmt.Fprintln(w, safetext.JSON(string(encoded)))
	}
	return err
}
