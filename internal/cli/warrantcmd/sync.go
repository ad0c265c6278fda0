package warrantcmd

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"assay/internal/warrant"
	"assay/internal/warrant/index"
	"assay/internal/warrant/recheck"
)

func (a *app) syncCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "sync",
		Short: "Read every sidecar, and forget the warrants that are gone",
		Args:  cobra.NoArgs,
		RunE: a.withCatalogue(func(c *catalogue, _ []string) error {
			// A sidecar that cannot be read now may be restored, with its history.
			if len(c.faults) == 0 {
				ids := make(map[string]bool, len(c.sidecars))
				for _, sidecar := range c.sidecars {
					ids[sidecar.Warrant.ID] = true
				}
				if err := c.index.Keep(ids); err != nil {
					return err
				}
			}
			a.line("indexed %d warrant(s)", len(c.sidecars))
			return exit(a.reportFaults(c, OK))
		}),
	}
}

// catalogue is a work tree's warrants, and what is remembered of them.
type catalogue struct {
	*workspace
	index  *index.Index
	memory map[string]recheck.Memory
	// sidecars all hold a warrant, and faults stand for those that do not.
	sidecars []recheck.Sidecar
	faults   []error
	byID     map[string]*warrant.Warrant
}

func (a *app) withCatalogue(run func(c *catalogue, args []string) error) runFunc {
	return func(command *cobra.Command, args []string) error {
		ctx := command.Context()
		w, err := a.open(ctx)
		if err != nil {
			return err
		}
		defer w.close()
		memory, state, err := a.remembered(ctx, w)
		if err != nil {
			return err
		}
		paths, _, err := a.walk(ctx, w)
		if err != nil {
			return err
		}
		c := &catalogue{workspace: w, index: memory, memory: state.Warrants, byID: map[string]*warrant.Warrant{}}
		for _, sidecar := range recheck.Load(ctx, w.snapshot.Files, paths, recheck.Limits{}) {
			if sidecar.Err != nil {
				c.faults = append(c.faults, sidecar.Err)
			} else {
				c.sidecars, c.byID[sidecar.Warrant.ID] = append(c.sidecars, sidecar), sidecar.Warrant
			}
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		return run(c, args)
	}
}

// standing is Unknown for a warrant that is not here.
func (c *catalogue) standing(id string) recheck.Standing {
	w := c.byID[id]
	if w == nil {
		return recheck.Unknown
	}
	standing, _ := c.memory[id].Fold(w)
	return standing
}

// reportFaults names each sidecar that was left out, and makes the status say so.
func (a *app) reportFaults(c *catalogue, status Status) Status {
	for _, fault := range c.faults {
		if a.warn("%v", fault); errors.Is(fault, recheck.ErrCorrupt) {
			status = Revoked
		} else if status != Revoked {
			status = Unknown
		}
	}
	return status
}

// walk lists the files on disk, ignored ones too, as dorian seeks sidecars. It follows no symlink.
func (a *app) walk(ctx context.Context, w *workspace) (paths, links []string, err error) {
	err = fs.WalkDir(os.DirFS(w.WorkDir()), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			a.warn("no sidecar was sought in %s: %v", name, err)
		case !entry.IsDir():
			if paths = append(paths, name); entry.Type() == fs.ModeSymlink {
				links = append(links, name)
			}
		case recheck.Skipped(entry.Name()):
			return fs.SkipDir
		}
		return ctx.Err()
	})
	return paths, links, err
}
