package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"assay/internal/command/draft"
	"assay/internal/config"
	"assay/internal/git"
	"assay/internal/run"
	"assay/internal/secret"
)

// draftJob gives `warrant draft` the host's model, under the ceiling that a review in dir has.
func (a *app) draftJob(command *cobra.Command, dir string) (draft.Job, error) {
	runner, err := a.runner(command, config.LoadHost)
	if err != nil {
		return draft.Job{}, err
	}
	settings, err := runner.LocalSettings(command.Context(), run.LocalTarget{Dir: dir})
	if _, noBase := errors.AsType[git.UsageError](err); noBase {
		settings, err = config.Combine(runner.Host, config.Repo{})
	}
	switch m := settings.Model; {
	case err != nil:
		return draft.Job{}, err
	case settings.RulesOnly:
		return draft.Job{}, errors.New("drafting needs a model, but the settings allow only the rules")
	case m.Name == "":
		return draft.Job{}, errors.New("drafting needs a model; set ASSAY_MODEL")
	case m.MissingKey != "":
		return draft.Job{}, errors.New("the model has no key; set " + m.MissingKey)
	}
	return draft.Job{Model: runner.ModelClient(settings), Settings: settings, Secrets: secret.NewScanner(a.masker)}, nil
}
