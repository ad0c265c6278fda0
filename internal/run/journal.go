package run

import "context"

// Journal keeps one job's progress where the job's next attempt, on any machine, will find it.
type Journal interface {
	// Load gives nil if nothing has been saved.
	Load(ctx context.Context) ([]byte, error)
	// Save replaces what is kept, which is on disk when it returns nil.
	Save(ctx context.Context, progress []byte) error
}
