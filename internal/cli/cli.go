// Package cli is the terminal entry: flags in, a report and an exit status out.
package cli

import (
	"context"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"assay/internal/check/data"
	"assay/internal/cli/warrantcmd"
	"assay/internal/command/all"
	"assay/internal/config"
	"assay/internal/run"
	"assay/internal/sandbox"
	"assay/internal/secret"
	"assay/internal/syntax"
)

// version is set by a release build.
var version string

// app is what the commands share.
type app struct {
	env     config.Env
	masker  *secret.Masker
	console *console
	// hostFile is the --config flag.
	hostFile string
	// settingFlags are settings given in PR-Agent's form.
	settingFlags []config.Flag
	// started is set once the command line has been accepted.
	started bool
}

// Main runs the process's command line, and returns its exit status.
func Main() int {
	syntax.ServeIfChild()
	sandbox.ServeIfChild()
	data.ServeIfChild()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// A second signal then ends the process without waiting for clean-up.
	context.AfterFunc(ctx, stop)

	a := &app{env: config.ParseEnv(os.Environ()), masker: secret.NewMasker()}
	a.console = newConsole(a.env, a.masker)
	command, err := a.program(os.Args[1:]).ExecuteContextC(ctx)
	return int(a.conclude(ctx, command, err))
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "assay",
		Short: "Review a change, and report only what the evidence bears out",
		Example: `  assay review                 review this branch and its uncommitted work
  assay review --base HEAD~1   review the last commit
  assay describe               describe this branch
  assay config                 show each setting and where it came from`,
		Version:       Version(),
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRun: func(*cobra.Command, []string) {
			if a.started = true; a.hostFile != "" {
				a.env[config.FileVariable] = a.hostFile
			}
		},
	}
	root.SetVersionTemplate("assay {{.Version}}\n")
	root.SetFlagErrorFunc(suggestFlag)
	root.PersistentFlags().StringVar(&a.hostFile, "config", "", "the host's settings `file` (default ~/.config/assay/config.toml)")
	root.AddCommand(a.initCommand(), a.doctorCommand(), a.reviewCommand(), a.actionCommand(), a.serveCommand(), a.publishCommand(), a.configCommand(), a.auditCommand(), a.evalCommand())
	for _, c := range all.Commands() {
		// The terminal has a config and a help of its own.
		if !c.Free {
			root.AddCommand(a.otherCommand(c))
		}
	}
	a.masker.Add(a.env.Secrets()...)
	root.AddCommand(warrantcmd.New(warrantcmd.Options{
		Env: a.env, Out: a.console.out, Err: a.console.err, In: os.Stdin, Mask: a.masker.Mask, Version: Version(), Draft: a.draftJob,
	}))
	return root
}

// Version is the release's, or else what the Go toolchain recorded.
func Version() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "dev"
}

// settingFlag annotates the flags that give a host setting.
const settingFlag = "setting"

func addSettingFlags(command *cobra.Command) {
	flags := command.Flags()
	flags.String("model", "", "the `name` of the model to ask (or ASSAY_MODEL)")
	flags.String("mode", "", "the `depth` of review: deep (default), or quick for one pass with no tools")
	flags.Bool("rules-only", false, "call no model, even if one is set")
	flags.String("fail-on", "", "the least `severity` that exits 1: blocker (default), concern or never")
	flags.String("checker-trust", "", "the `side` whose sealed claims are checked: base or head")
	flags.Bool("allow-exec", false, "run the claims' tests and shell checkers, in a sandbox")
	for _, name := range []string{"model", "mode", "rules-only", "fail-on", "checker-trust", "allow-exec"} {
		flags.Lookup(name).Annotations = map[string][]string{settingFlag: nil}
	}
	offer(command, "checker-trust", config.TrustBase, config.TrustHead)
	offer(command, "mode", config.Deep, config.Quick)
	offer(command, "fail-on", config.FailOnBlocker, config.FailOnConcern, config.FailNever)
}

type hostLoader func(file string, env config.Env, flags []config.Flag) (config.Host, error)

// runner loads the host's settings, and masks its credentials from then on.
func (a *app) runner(command *cobra.Command, load hostLoader) (run.Runner, error) {
	flags := a.settingFlags
	command.Flags().Visit(func(flag *pflag.Flag) {
		if _, isSetting := flag.Annotations[settingFlag]; isSetting {
			flags = append(flags, config.Flag{Name: flag.Name, Value: flag.Value.String()})
		}
	})
	host, err := load(a.hostFile, a.env, flags)
	if err != nil {
		return run.Runner{}, err
	}
	a.masker.Add(host.Secrets...)
	for _, warning := range host.Warnings {
		a.console.log(warning)
	}
	return run.Runner{Host: host, Masker: a.masker, Warn: a.console.log}, nil
}
