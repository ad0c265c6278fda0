package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"assay/internal/config"
	"assay/internal/eval"
)

type evalOptions struct {
	repos, dir, format string
	dryRun             bool
}

func (a *app) evalCommand() *cobra.Command {
	var opts evalOptions
	command := &cobra.Command{
		Use:   "eval CASES.json",
		Short: "Replay known regressions, and measure how many a model finds",
		Long: `Replay known regressions, and measure how many a model finds.

With no model, or with --dry-run, it measures how much of the code that each case
needs is in the first prompt. You supply the clones. One ceiling covers all the cases.

Exit status: 0 every case ran; 2 wrong usage, settings or cases; 3 a case could not run.`,
		Example: `  assay eval cases.json --model qwen3-coder
  assay eval cases.json --repos ~/src --dry-run --format json`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("name one file of cases")
			}
			if opts.repos != "" && opts.dir != "" {
				return errors.New("give --repos or -C, not both")
			}
			return nil
		},
		RunE: func(command *cobra.Command, args []string) error { return a.eval(command, args[0], opts) },
	}
	flags := command.Flags()
	flags.StringVar(&opts.repos, "repos", "", "a `dir` of clones, each named owner/name, owner+name or name")
	flags.StringVarP(&opts.dir, "directory", "C", "", "the one repository, in `dir`, that holds every case")
	flags.BoolVar(&opts.dryRun, "dry-run", false, "measure context, and call no model")
	addChoice(command, &opts.format, "format", "text or json", "text", "json")
	flags.String("model", "", "the `name` of the model to measure (or ASSAY_MODEL)")
	flags.String("mode", "", "the `depth` of review: deep (default) or quick")
	for _, name := range []string{"model", "mode"} {
		flags.Lookup(name).Annotations = map[string][]string{settingFlag: nil}
	}
	offer(command, "mode", config.Deep, config.Quick)
	return command
}

func (a *app) eval(command *cobra.Command, path string, opts evalOptions) error {
	cases, err := readCases(path)
	if err != nil {
		return &config.Error{Where: path, Err: err}
	}
	clones := eval.Clones{Dir: cmp.Or(opts.repos, opts.dir, ".")}
	if info, err := os.Stat(clones.Dir); err != nil || !info.IsDir() {
		return &config.Error{Where: clones.Dir, Err: errors.New("it is not a folder that can be opened; check --repos or -C")}
	}
	if opts.repos != "" {
		clones.Folder = os.DirFS(opts.repos)
	}
	runner, err := a.runner(command, config.LoadHost)
	if err != nil {
		return err
	}
	runner.DryRun = opts.dryRun
	if runner.Audit, err = a.openAudit(runner.Host.AuditLog, false); err != nil {
		return err
	}
	defer runner.Audit.Close()

	results, err := eval.Run(command.Context(), runner, clones, cases, func(done int) {
		if runner.Host.UsesModel() && !opts.dryRun {
			a.console.log(fmt.Sprintf("case %d of %d: %s", done+1, len(cases), cases[done].ID))
		}
	})
	if err != nil {
		return err
	}
	write := results.WriteText
	if opts.format == "json" {
		write = results.WriteJSON
	}
	if err := write(a.console.out); err != nil {
		return fmt.Errorf("write the results: %w", err)
	}
	if results.Total.Errors > 0 {
		return incomplete
	}
	return nil
}

func readCases(path string) ([]eval.Case, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return eval.ReadCases(file)
}
