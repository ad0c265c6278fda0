package queue

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"assay/internal/forge"
)

var (
	// ErrBusy refuses a stranger's delivery, which is then not stored.
	ErrBusy = errors.New("too many deliveries from strangers are waiting")
	// ErrInvalid refuses a delivery that no database could be trusted to keep.
	ErrInvalid = errors.New("the delivery cannot be stored")
)

const (
	longestName   = 512
	largestRecord = 1 << 20
	largestBatch  = 128
)

// intake gathers the deliveries that arrive during one commit into the next, so that they share its wait for the disk.
type intake struct {
	sync.Mutex
	waiting []*arrival
	writing bool
}

type arrival struct {
	Delivery
	record string
	// fresh and err may be read once stored is closed.
	fresh  bool
	err    error
	stored chan struct{}
}

// Accept returns nil only once the delivery and its job are on disk. fresh is false for a redelivery.
func (q *Queue) Accept(ctx context.Context, d Delivery) (fresh bool, err error) {
	a, err := arrive(d)
	if err != nil {
		return false, err
	}
	q.intake.Lock()
	q.intake.waiting = append(q.intake.waiting, a)
	if !q.intake.writing {
		q.intake.writing = true
		go q.storeArrivals(context.WithoutCancel(ctx))
	}
	q.intake.Unlock()

	select {
	case <-a.stored:
		return a.fresh, a.err
	case <-ctx.Done():
		q.intake.Lock()
		defer q.intake.Unlock()
		q.intake.waiting = slices.DeleteFunc(q.intake.waiting, func(other *arrival) bool { return other == a })
		return false, ctx.Err()
	}
}

// arrive refuses what a database would, so that one delivery cannot fail the others in its batch.
func arrive(d Delivery) (*arrival, error) {
	if !storable(d.Forge) || !storable(d.ID) || d.Alias != "" && !storable(d.Alias) {
		return nil, fmt.Errorf("%w: its id must be text of 1 to %d bytes", ErrInvalid, longestName)
	}
	a := &arrival{Delivery: d, stored: make(chan struct{})}
	if d.Event.Kind == forge.Irrelevant {
		return a, nil
	}
	if !storable(d.Event.Repo) || !storable(d.pull()) {
		return nil, fmt.Errorf("%w: its pull request's name must be text of 1 to %d bytes", ErrInvalid, longestName)
	}
	var err error
	if a.record, err = encode(d); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	if len(a.record) > largestRecord {
		return nil, fmt.Errorf("%w: it is over %d bytes", ErrInvalid, largestRecord)
	}
	return a, nil
}

func storable(name string) bool {
	return name != "" && len(name) <= longestName && utf8.ValidString(name) && !strings.Contains(name, "\x00")
}

// nextBatch retires its caller when nothing waits.
func (in *intake) nextBatch() []*arrival {
	in.Lock()
	defer in.Unlock()
	batch := slices.Clone(in.waiting[:min(len(in.waiting), largestBatch)])
	in.waiting, in.writing = slices.Delete(in.waiting, 0, len(batch)), len(batch) > 0
	return batch
}

func (q *Queue) storeArrivals(ctx context.Context) {
	for batch := q.intake.nextBatch(); len(batch) > 0; batch = q.intake.nextBatch() {
		ctx, cancel := context.WithTimeout(ctx, writeTimeout)
		err := q.db.WriteFirst(ctx, func(tx *sql.Tx) error { return q.storeBatch(ctx, tx, batch) })
		cancel()
		for _, a := range batch {
			if err != nil {
				a.fresh, a.err = false, fmt.Errorf("storing a delivery: %w", err)
			}
			close(a.stored)
		}
	}
}

// Has reports whether a delivery has been stored.
func (q *Queue) Has(ctx context.Context, forge, id string) (stored bool, err error) {
	err = q.db.Reader().QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM deliveries WHERE forge = $1 AND id = $2)`, forge, id).Scan(&stored)
	return stored, err
}
