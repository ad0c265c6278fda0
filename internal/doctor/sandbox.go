package doctor

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"assay/internal/sandbox"
)

func (v *visit) sandbox(ctx context.Context) []Finding {
	warrants := v.Runner.Host.Warrants
	kind, err := sandbox.ParseKind(string(warrants.Sandbox))
	box := sandbox.New(sandbox.Options{Kind: kind, Env: warrants.Env})
	if err == nil {
		kind, err = box.Kind()
	}
	if err == nil {
		err = confines(ctx, box)
	}
	if err == nil {
		return []Finding{ok(fmt.Sprintf("Under %s, a command could neither read nor change a file outside its folder.", kind))}
	}

	text, fix := err.Error()+".", "Install bubblewrap, or set ASSAY_DENY_EXEC=true."
	if kind == sandbox.Off {
		text, fix = "The sandbox is off: "+text, "Remove the setting sandbox, or set ASSAY_DENY_EXEC=true."
	}
	switch {
	case warrants.DenyExec:
		return []Finding{note(text+" No checker executes here.", "")}
	case !warrants.AllowExec:
		return []Finding{note(text+" A review here executes no checker, but `assay warrant` can.", fix)}
	default:
		return []Finding{problem(text, fix)}
	}
}

// confines has one command leave a file, and another, with a folder of its own, reach for it.
func confines(ctx context.Context, box *sandbox.Sandbox) error {
	const name, content = "canary", "private"
	owner, err := box.Workspace()
	if err != nil {
		return err
	}
	defer owner.Close()
	other, err := box.Workspace()
	if err != nil {
		return err
	}
	defer other.Close()
	shell := func(script string) sandbox.Command {
		return sandbox.Command{Programs: []string{"/bin/sh"}, Args: []string{"-c", script, "sh", owner.TempFile(name), content}}
	}

	if _, err := owner.Run(ctx, shell(`echo "$2" > "$1"`)); err != nil {
		return fmt.Errorf("a shell did not run: %w", err)
	}
	tried, err := other.Run(ctx, shell(`read -r seen < "$1"; echo changed >> "$1"; echo "tried $seen"`))
	left, readErr := owner.ReadTemp(name)
	switch err = errors.Join(err, readErr); {
	case err != nil:
		return fmt.Errorf("a shell did not run: %w", err)
	case !strings.HasPrefix(tried.Stdout, "tried"):
		return fmt.Errorf("a shell stopped early, with status %d", tried.ExitCode)
	case strings.Contains(tried.Stdout, content) || string(left) != content+"\n":
		return errors.New("a command reached a file outside its folder")
	default:
		return nil
	}
}
