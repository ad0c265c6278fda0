package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"assay/internal/config"
	"assay/internal/git"
	"assay/internal/report/render"
	"assay/internal/run"
	"assay/internal/safetext"
)

func (a *app) configCommand() *cobra.Command {
	var target run.LocalTarget
	var format render.Format
	command := &cobra.Command{
		Use:   "config",
		Short: "Show each effective setting and where it came from",
		Example: `  assay config
  assay config --base HEAD   check the .assay.toml that you just committed`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			settings, err := a.settings(command, target)
			if err != nil {
				return err
			}
			for _, note := range settings.Notes {
				a.console.log(note)
			}
			return writeSettings(a.console.out, format, settings.Effective())
		},
	}
	addTargetFlags(command, &target)
	addChoice(command, &format, "format", "text or json", render.Text, render.JSON)
	addSettingFlags(command)
	command.AddCommand(a.explainCommand(), a.schemaCommand(), a.migrateCommand())
	return command
}

// settings falls back on the host's alone where no repository was named or found.
func (a *app) settings(command *cobra.Command, target run.LocalTarget) (config.Settings, error) {
	runner, err := a.runner(command, config.LoadHost)
	if err != nil {
		return config.Settings{}, err
	}
	settings, err := runner.LocalSettings(command.Context(), target)
	if _, noBase := errors.AsType[git.UsageError](err); noBase && target.Base == "" {
		a.console.log("showing no repository's settings: " + err.Error())
		return config.Combine(runner.Host, config.Repo{})
	}
	return settings, err
}

func writeSettings(w io.Writer, format render.Format, rows []config.Effective) error {
	if format == render.JSON {
		encoded, err := json.MarshalIndent(rows, "", "  ")
		if err == nil {
			_, err = fmt.Fprintln(w, safetext.JSON(string(encoded)))
		}
		return err
	}
	const widestValue = 60
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "SETTING\tVALUE\tFROM")
	for _, row := range rows {
		value := safetext.Clip(safetext.TerminalLine(cmp.Or(row.Value, "(unset)")), widestValue)
		fmt.Fprintf(table, "%s\t%s\t%s\n", safetext.TerminalLine(row.Key), value, safetext.TerminalLine(row.Source))
	}
	return table.Flush()
}
