package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"assay/internal/command/all"
	"assay/internal/config"
	"assay/internal/slash"
)

// program is the root command, or the one that PR-Agent's form of the command line names:
// `--pr_url=URL COMMAND [text] [--section.key=value ...]`, which publishes.
func (a *app) program(args []string) *cobra.Command {
	root := a.root()
	at := slices.IndexFunc(args, func(arg string) bool {
		name, _, _ := strings.Cut(arg, "=")
		return name == "--pr_url" || name == "--pr-url"
	})
	if at < 0 {
		return root
	}
	if slices.Contains(args, "--help") {
		root.SetArgs([]string{"--help"})
		return root
	}

	_, address, joined := strings.Cut(args[at], "=")
	rest := slices.Delete(slices.Clone(args), at, at+1)
	if !joined && at < len(rest) {
		address = rest[at]
		rest = slices.Delete(rest, at, at+1)
	}
	rest = slices.DeleteFunc(rest, a.takeSetting)
	chosen, err := a.named(rest)
	if err != nil {
		chosen, rest = &cobra.Command{DisableFlagParsing: true, RunE: func(*cobra.Command, []string) error { return err }}, []string{""}
	} else {
		chosen.PersistentPreRun = root.PersistentPreRun
		chosen.PersistentFlags().AddFlagSet(root.PersistentFlags())
	}
	chosen.Use, chosen.SilenceErrors, chosen.SilenceUsage = root.Use, true, true
	chosen.SetArgs(append([]string{address, "--publish"}, rest[1:]...))
	return chosen
}

// takeSetting takes `--section.key=value` as the host's word, since whoever types it is the host.
func (a *app) takeSetting(arg string) bool {
	name, value, hasValue := strings.Cut(arg, "=")
	if name == "--extra_config_url" {
		name = "--config.extra_config_url"
	}
	name, isFlag := strings.CutPrefix(name, "--")
	if !isFlag || !hasValue || !strings.Contains(name, ".") && !strings.Contains(name, "__") {
		return false
	}
	a.settingFlags = append(a.settingFlags, config.Flag{Name: name, Value: value})
	return true
}

func (a *app) named(args []string) (*cobra.Command, error) {
	if len(args) == 0 || strings.HasPrefix(args[0], "-") {
		return nil, errors.New("give a command, such as review, straight after --pr_url=URL")
	}
	name := slash.Lookup(strings.TrimPrefix(args[0], "/"))
	if name == slash.Review {
		return a.reviewCommand(), nil
	}
	if c, found := all.Find(name); found {
		return a.otherCommand(c), nil
	}
	return nil, fmt.Errorf("the command %.40q is not offered", args[0])
}
