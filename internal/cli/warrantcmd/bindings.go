package warrantcmd

import (
	"strings"

	"github.com/spf13/cobra"

	"assay/internal/warrant/seal"
)

func (a *app) bindingsCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "bindings ARTIFACT",
		Short: "Show which sealed claims a change could slip past",
		Args:  oneArtifact,
		RunE: func(command *cobra.Command, args []string) error {
			s, err := a.openForSealing(command.Context(), noExecution)
			if err != nil {
				return err
			}
			defer s.close()
			w, err := s.sealed(args[0])
			if err != nil {
				return err
			}
			diagnoses, err := s.repo.Diagnose(command.Context(), w)
			if err != nil {
				return err
			}
			if a.json {
				return a.printJSON(struct {
					Artifact string           `json:"artifact_uri"`
					Claims   []seal.Diagnosis `json:"claims"`
				}{w.Artifact.URI, diagnoses})
			}
			a.showDiagnoses(diagnoses)
			return nil
		},
	}
}

func (a *app) showDiagnoses(diagnoses []seal.Diagnosis) {
	flagged := 0
	for _, d := range diagnoses {
		if len(d.Flags) > 0 {
			flagged++
		}
		a.line("%s  flags: %s", d.ClaimID, d.JoinFlags(", "))
		for _, mention := range d.Mentions {
			a.line("  %s -> unwatched: %s", mention.Token, strings.Join(mention.Files, ", "))
		}
		reasons := ""
		if len(d.Backing.Reasons) > 0 {
			reasons = " (" + strings.Join(d.Backing.Reasons, ", ") + ")"
		}
		a.line("  strength: %s  risk: %s%s", d.Backing.Strength, d.Backing.Risk, reasons)
		for _, note := range d.Backing.Adequacy {
			a.line("  %s", note)
		}
	}
	a.line("%d claim(s), %d flagged", len(diagnoses), flagged)
}
