package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"assay/internal/audit"
	"assay/internal/safetext"
)

func (a *app) auditCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "audit",
		Short: "Check the record of what Assay decided, spent and wrote",
		// Without these two, a mistyped subcommand would exit 0, as an intact log does.
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			a.console.log("name what to do, as in `assay audit verify FILE`")
			return wrongUsage
		},
	}
	command.AddCommand(&cobra.Command{
		Use:   "verify FILE",
		Short: "Check that no record of an audit log or a CI job's log was edited, removed or moved",
		Example: `  assay audit verify ~/.local/state/assay/audit.jsonl
  gh run view RUN --log | assay audit verify -`,
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			summary, err := verifyAudit(args[0], command.InOrStdin())
			if broken, ok := errors.AsType[*audit.BrokenError](err); ok {
				fmt.Fprintln(a.console.out, "broken:", broken)
				return found
			}
			if err != nil {
				a.console.log("cannot read the log: " + err.Error())
				return wrongUsage
			}
			_, err = io.WriteString(a.console.out, describeAudit(summary))
			return err
		},
	})
	return command
}

func verifyAudit(name string, stdin io.Reader) (audit.Summary, error) {
	if name == "-" {
		return audit.Verify(stdin)
	}
	file, err := os.Open(name)
	if err != nil {
		return audit.Summary{}, err
	}
	defer file.Close()
	return audit.Verify(file)
}

func describeAudit(summary audit.Summary) string {
	var text strings.Builder
	fmt.Fprintf(&text, "intact\nrecords: %d\nruns: %d\nlast hash: %s\n", summary.Records, summary.Runs, summary.LastHash)
	for _, at := range summary.Resumed {
		fmt.Fprintf(&text, "line %d starts mid-way, at record %d: the records up to hash %.64s are not here, and were not checked\n",
			at.Line, at.Seq, safetext.TerminalLine(at.Prev))
	}
	return text.String()
}
