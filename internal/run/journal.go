package run

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"time"

	"assay/internal/forge"
	"assay/internal/publish"
	"assay/internal/report"
	"assay/internal/slash"
	"assay/internal/state"
	"assay/internal/trust"
	"assay/internal/wait"
)

// Journal keeps one job's progress where the job's next attempt, on any machine, will find it.
type Journal interface {
	// Load gives nil if nothing has been saved.
	Load(ctx context.Context) ([]byte, error)
	// Save replaces what is kept, which is on disk when it returns nil.
	Save(ctx context.Context, progress []byte) error
}

const journalVersion = 1

// progress is what a journal holds, as gob. The next attempt may be another release's, so a
// field may be added, but none may be renamed or change its type. A test lists them.
type progress struct {
	Version int
	Writes  publish.Progress
	// Admitted is set once all that is left is to write.
	Admitted *admission
	// Head is the commit on which an outage cut some commands short, and Finished the others.
	Head     string
	Finished []slash.Name
	Done     bool
}

// admission is what the gate went by, and what came of it.
type admission struct {
	Facts       trust.Facts
	Grant       []string
	PullRequest forge.PullRequest
	CheckName   string
	Commands    []slash.Name

	Last     state.Review
	Accepted state.Accepted
	// Reports is JSON, and only for the result.
	Reports []byte
	// Unreported is spend that no attempt's result has told of.
	Unreported report.Usage
	// Outage is why the job is to be tried again once this is published, if it is.
	Outage   string
	Wait     time.Duration
	Finished []slash.Name
}

const (
	saveTime = 10 * time.Second
	// landingTime is how long GitHub works on a request at most.
	landingTime = 10 * time.Second
)

// load also waits for a write that was on its way when the earlier attempt ended.
func (r *pullRequestRun) load(ctx context.Context) error {
	stored, err := r.Journal.Load(ctx)
	if err != nil {
		return &forge.OutageError{Err: fmt.Errorf("read the job's progress: %w", err)}
	}
	if len(stored) > 0 {
		if err := gob.NewDecoder(bytes.NewReader(stored)).Decode(&r.progress); err != nil {
			return fmt.Errorf("the job's progress is damaged, so it could post twice: %w", err)
		}
	}
	if r.progress.Version > journalVersion {
		return &forge.OutageError{Err: errors.New("a newer release of Assay began this job; upgrade this machine")}
	}
	// A host that shortens the lease says that a silent machine is done with sooner.
	landing := min(landingTime, r.Host.Server.Lease)
	return wait.For(ctx, min(time.Until(r.progress.Writes.Sent.Add(landing)), landing))
}

// keep outlasts a stop, since that is when the progress is needed.
func (r *pullRequestRun) keep(ctx context.Context) error {
	var stored bytes.Buffer
	r.progress.Version = journalVersion
	if err := gob.NewEncoder(&stored).Encode(r.progress); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), saveTime)
	defer cancel()
	if err := r.Journal.Save(ctx, stored.Bytes()); err != nil {
		return &forge.OutageError{Err: fmt.Errorf("save the job's progress: %w", err)}
	}
	return nil
}
