package action

import (
	"fmt"
	"os"

	"assay/internal/config"
	"assay/internal/run"
	"assay/internal/safetext"
	"assay/internal/saved"
)

// SavePlan writes a plan's file.
func SavePlan(name string, plan saved.Plan) error {
	encoded, err := plan.Encode()
	if err == nil {
		err = os.WriteFile(name, encoded, 0o600)
	}
	if err != nil {
		return fmt.Errorf("save the plan: %w", err)
	}
	return nil
}

// OpenPlan reads a plan's file. One that is missing or malformed is wrong usage.
func OpenPlan(name string) (*saved.Plan, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, &config.Error{Where: "the plan", Err: err}
	}
	defer file.Close()
	plan, err := saved.Read(file)
	if err != nil {
		return nil, &config.Error{Where: name, Err: err}
	}
	return &plan, nil
}

// Saves reports whether the job leaves its writes to another.
func (j Job) Saves() bool { return j.Plan == nil && j.Runner.Host.SavePlan != "" }

// save leaves a file whatever came of the run, and tells whoever approves the next job what it would do.
func (j Job) save(result run.Result) error {
	if !j.Saves() {
		return nil
	}
	text := safetext.Trusted("# Saved plan\n\nNothing has been posted. The job that publishes this plan decides again what to write.")
	if reason := result.Decision.Reason; reason != "" {
		text = safetext.Join(text, safetext.Paragraph(safetext.Text("As things stand, "+reason+".")))
	}
	if err := SavePlan(j.Runner.Host.SavePlan, result.Plan); err != nil {
		return err
	}
	return appendTo(j.CI.SummaryFile, safetext.Join(text, result.Pending).String()+"\n\n")
}
