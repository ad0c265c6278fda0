package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"assay/internal/action"
	"assay/internal/command/all"
	"assay/internal/report/render"
	"assay/internal/slash"
)

func (a *app) publishCommand() *cobra.Command {
	opts := &changeOptions{order: slash.Order{Name: slash.Review}, publish: true, format: render.Text}
	command := &cobra.Command{
		Use:   "publish PLAN [PR-URL [COMMAND [TEXT]]]",
		Short: "Post a saved plan, after checking it again",
		Long: `Post a saved plan, after checking it again. No model is called.

The plan is not trusted. What is asked for, and where, comes from the arguments or else from
the runner's event. COMMAND is review unless it is given.
Exit status: as for review; 2 also for a file that is no plan, and 3 for another request's plan.`,
		Example: `  assay review https://github.com/OWNER/REPO/pull/12 --save-plan plan.json
  assay publish plan.json https://github.com/OWNER/REPO/pull/12`,
		Args: opts.parsePublish,
		RunE: func(command *cobra.Command, args []string) (err error) {
			if opts.address == nil {
				return a.runAction(command, args[0])
			}
			if opts.plan, err = action.OpenPlan(args[0]); err != nil {
				return err
			}
			return a.runOnChange(command, *opts)
		},
	}
	opts.addWith(command)
	addSettingFlags(command)
	return command
}

func (opts *changeOptions) parsePublish(command *cobra.Command, args []string) error {
	switch {
	case len(args) == 0 || args[0] == "":
		return errors.New("name the plan's file")
	case len(args) == 1:
		return nil
	case len(args) == 2:
		return opts.parse(command, args[1:])
	}
	if name := slash.Name(args[2]); name != slash.Review {
		chosen, found := all.Find(name)
		if !found {
			return fmt.Errorf("there is no command %q", args[2])
		}
		opts.order.Name, opts.takes = name, chosen.Takes
	}
	return opts.parse(command, append([]string{args[1]}, args[3:]...))
}
