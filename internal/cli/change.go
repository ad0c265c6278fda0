package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"assay/internal/action"
	"assay/internal/audit"
	"assay/internal/config"
	"assay/internal/forge"
	"assay/internal/forge/all"
	"assay/internal/report/render"
	"assay/internal/run"
	"assay/internal/saved"
	"assay/internal/slash"
)

type changeOptions struct {
	order slash.Order
	// takes names the text that the command needs, if any.
	takes           string
	target          run.LocalTarget
	format          render.Format
	dryRun, publish bool
	// address is nil unless a pull request was named.
	address *all.Address
	// plan is set when one is to be published.
	plan *saved.Plan
}

// onChange completes a command that reads a change.
func (a *app) onChange(opts *changeOptions, command *cobra.Command) *cobra.Command {
	command.Aliases, command.Args = opts.order.Name.Aliases(), opts.parse
	if name := string(opts.order.Name); strings.Contains(name, "_") {
		command.Aliases = append(command.Aliases, strings.ReplaceAll(name, "_", "-"))
	}
	command.RunE = func(command *cobra.Command, _ []string) error { return a.runOnChange(command, *opts) }

	addTargetFlags(command, &opts.target)
	flags := command.Flags()
	flags.Var(revision{&opts.target.Head}, "head", "read this commit, leaving out uncommitted work")
	flags.BoolVar(&opts.dryRun, "dry-run", false, "show what would be sent and its cost, and call nothing")
	flags.BoolVar(&opts.publish, "publish", false, "post the result on the pull request (needs GITHUB_TOKEN, GITEA_TOKEN or GITLAB_TOKEN)")
	flags.String("save-plan", "", "post nothing, and save a plan for assay publish in this `file`")
	flags.Lookup("save-plan").Annotations = map[string][]string{settingFlag: nil}
	opts.addWith(command)
	addSettingFlags(command)
	return command
}

func (opts *changeOptions) addWith(command *cobra.Command) {
	command.Flags().Func("with", "give an argument that a comment could, as `key=value`", func(text string) error {
		key, value, _ := strings.Cut(text, "=")
		opts.order.Arguments = append(opts.order.Arguments, slash.Argument{Key: key, Value: value})
		return config.CheckArguments(opts.order)
	})
}

// parse reads the pull request's address, if there is one, and any text after it.
func (opts *changeOptions) parse(_ *cobra.Command, args []string) (err error) {
	if len(args) > 0 && all.IsAddress(args[0]) {
		if opts.address, err = all.ParseAddress(args[0]); err != nil {
			return err
		}
		args = args[1:]
	}
	switch opts.order.Text = strings.TrimSpace(strings.Join(args, " ")); {
	case len(args) > 0 && opts.takes == "":
		return fmt.Errorf("unexpected argument %q; give one pull request's address, or name revisions with --base and --head", args[len(args)-1])
	case opts.order.Text == "" && opts.takes != "" && !strings.HasPrefix(opts.takes, "["):
		return fmt.Errorf("no %s was given", strings.ToLower(opts.takes))
	case opts.address == nil && opts.publish:
		return errors.New("--publish needs a pull request's address")
	case opts.target.Staged && (opts.address != nil || opts.target.Base != "" || opts.target.Head != ""):
		return errors.New("--staged compares the index with HEAD, which leaves no use for --base, --head or a pull request's address")
	case opts.address != nil && opts.target != run.LocalTarget{}:
		return errors.New("a pull request's address leaves no use for -C, --base or --head")
	default:
		return nil
	}
}

func (a *app) runOnChange(command *cobra.Command, opts changeOptions) error {
	runner, err := a.runner(command, config.LoadHost)
	if err != nil {
		return err
	}
	runner.DryRun = opts.dryRun
	runner.Progress = func(done, total int) { a.console.progress(runner.Host.Model.Name, done, total) }
	if runner.Audit, err = a.openAudit(runner.Host.AuditLog, opts.publish && !opts.dryRun); err != nil {
		return err
	}
	defer runner.Audit.Close()

	result, err := opts.run(command.Context(), runner)
	if err := a.console.showResult(opts.format, result); err != nil {
		return fmt.Errorf("write the report: %w", err)
	}
	if err != nil {
		return err
	}
	return statusOf(result)
}

func (opts changeOptions) run(ctx context.Context, runner run.Runner) (run.Result, error) {
	save := runner.Host.SavePlan != "" && opts.plan == nil
	if save && (opts.address == nil || opts.publish || opts.dryRun) {
		return run.Result{}, &config.Error{Where: "save_plan", Err: errors.New("saving a plan needs a pull request's address, and neither --publish nor --dry-run")}
	}
	if opts.address == nil {
		return runner.Local(ctx, opts.target, opts.order)
	}
	host, repo, number, err := opts.address.Resolve(runner.Host)
	if err != nil {
		return run.Result{}, err
	}
	runner.Host = host
	if err := host.RequireToken(); err != nil && (opts.publish || save) {
		return run.Result{}, err
	}
	f, err := all.Connect(ctx, all.Access{Host: host, Writes: opts.publish && !opts.dryRun, Secret: runner.Masker.Add, Warn: runner.Warn}, repo)
	if err != nil {
		return run.Result{}, err
	}
	result, err := runner.PullRequest(ctx, f, run.Request{
		Event: forge.Event{Repo: repo, Number: number}, Terminal: true, Order: opts.order, Publish: opts.publish || save, Save: save, Plan: opts.plan,
	})
	if save {
		err = errors.Join(err, action.SavePlan(runner.Host.SavePlan, result.Plan))
	}
	return result, err
}

// openAudit makes sure that a run which publishes has a record.
func (a *app) openAudit(path string, publishing bool) (*audit.Log, error) {
	opts := audit.Options{Path: path, Mask: a.masker.Mask}
	if publishing && opts.Path == "" {
		if opts.Path = a.env.DefaultAuditLog(); opts.Path == "" {
			opts.Mirror = a.console.err
		}
	}
	return audit.Open(opts)
}
