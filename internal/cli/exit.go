package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"assay/internal/cli/warrantcmd"
	"assay/internal/config"
	"assay/internal/forge"
	"assay/internal/git"
	"assay/internal/report"
	"assay/internal/run"
	"assay/internal/secret"
)

// status is an exit status. As an error it needs no message, because the report
// has said why.
type status int

const (
	done        status = 0
	found       status = 1
	wrongUsage  status = 2
	incomplete  status = 3
	interrupted status = 130
)

func (s status) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// statusOf lets a finding outrank anything unfinished, as the verdict does.
func statusOf(result run.Result) error {
	unfinished := func(r *report.Report) bool { return !r.Complete() && !r.Previewed() }
	switch r := result.Report; {
	case r == nil, result.Conclusion == forge.Success, result.Tolerated():
	case result.Settings.FailOn.Fails(r):
		return found
	case result.Intolerable(), unfinished(r):
		return incomplete
	}
	if slices.ContainsFunc(result.Outputs, func(output run.Output) bool { return unfinished(output.Report) }) {
		return incomplete
	}
	return nil
}

// conclude explains an error. One that it does not know gives incomplete, never done.
func (a *app) conclude(ctx context.Context, command *cobra.Command, err error) status {
	a.console.endProgress()
	s, isStatus := errors.AsType[status](err)
	_, badSetting := errors.AsType[*config.Error](err)
	_, badTarget := errors.AsType[git.UsageError](err)
	warrantExit, isWarrant := errors.AsType[*warrantcmd.ExitError](err)
	switch {
	case err == nil:
		return done
	case isStatus:
		return s
	case ctx.Err() != nil:
		a.console.fail("interrupted")
		return interrupted
	case isWarrant:
		if warrantExit.Err != nil {
			a.console.fail(err.Error())
		}
		return status(warrantExit.Status)
	case !a.started:
		a.console.logLines(fmt.Sprintf("%v\nRun `%s --help` for usage.", err, command.CommandPath()))
		return wrongUsage
	case badSetting, badTarget:
		// The message quotes the wrong value, which may be a credential that was pasted in the wrong place.
		a.console.fail(secret.OrWithheld(ctx, secret.NewScanner(a.masker).Redact)(err.Error()))
		return wrongUsage
	default:
		a.console.fail(err.Error())
		return incomplete
	}
}
