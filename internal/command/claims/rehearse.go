package claims

import (
	"context"
	"slices"
	"sync"

	"assay/internal/check"
	"assay/internal/warrant/recheck"
)

// namedFiles rehearses a run with checkers that only note which files they would read.
func namedFiles(ctx context.Context, in recheck.Input) ([]string, error) {
	var list fileList
	in.Checkers.Forms = slices.Clone(in.Checkers.Forms)
	for i, form := range in.Checkers.Forms {
		in.Checkers.Forms[i].Parse = func(operand string, spec check.Spec) (check.Program, error) {
			program, err := form.Parse(operand, spec)
			return rehearsal{program, &list}, err
		}
	}
	_, err := recheck.Run(ctx, in)
	return list.names, err
}

type fileList struct {
	mu    sync.Mutex
	names []string
}

type rehearsal struct {
	check.Program
	list *fileList
}

func (r rehearsal) Run(context.Context, *check.Snapshot) check.Result {
	r.list.mu.Lock()
	defer r.list.mu.Unlock()
	for _, name := range r.Paths() {
		if clean, err := check.CleanPath(name); err == nil {
			r.list.names = append(r.list.names, clean)
		}
	}
	return check.Errored("rehearsal")
}
