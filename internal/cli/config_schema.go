package cli

import (
	"github.com/spf13/cobra"

	"assay/internal/config"
)

func (a *app) schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "schema",
		Short:   "Print the JSON Schema of .assay.toml, for an editor",
		Example: "  assay config schema > assay.schema.json",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			schema, err := config.Schema()
			if err == nil {
				_, err = a.console.out.Write(schema)
			}
			return err
		},
	}
}
