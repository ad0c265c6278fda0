package queue

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"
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
	// The second cap keeps one pull request from using up its repository's.
	mostStrangersInRepo = 1000
	mostStrangersOnPull = 100

	longestName   = 512
	largestRecord = 1 << 20
	largestBatch  = 64
)

// intake gathers the deliveries that arrive during one commit into the next, so that they share its wait for the disk.
type intake struct {
	sync.Mutex
	waiting []*arrival
	writers int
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
	mostWriters := 1
	if q.db.Shared() {
		mostWriters = 4
	}
	q.intake.Lock()
	q.intake.waiting = append(q.intake.waiting, a)
	if q.intake.writers < mostWriters {
		q.intake.writers++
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
	if !storable(d.Forge) || !storable(d.ID) {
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

// nextBatch retires its caller as a writer when nothing waits.
func (in *intake) nextBatch() []*arrival {
	in.Lock()
	defer in.Unlock()
	batch := slices.Clone(in.waiting[:min(len(in.waiting), largestBatch)])
	if in.waiting = slices.Delete(in.waiting, 0, len(batch)); len(batch) == 0 {
		in.writers--
	}
	return batch
}

func (q *Queue) storeArrivals(ctx context.Context) {
	for batch := q.intake.nextBatch(); len(batch) > 0; batch = q.intake.nextBatch() {
		err := q.write(ctx, func(ctx context.Context, tx *sql.Tx) error { return q.storeBatch(ctx, tx, batch) })
		for _, a := range batch {
			if err != nil {
				a.fresh, a.err = false, fmt.Errorf("storing a delivery: %w", err)
			}
			close(a.stored)
		}
	}
}

func (q *Queue) storeBatch(ctx context.Context, tx *sql.Tx, batch []*arrival) error {
	// moved has each repository's lanes in which a delivery may now be released.
	moved := map[string][]lane{}
	for _, a := range batch {
		if a.Event.Kind != forge.Irrelevant {
			moved[a.repo()] = nil
		}
	}
	// Locks taken in one order cannot deadlock.
	for _, repo := range slices.Sorted(maps.Keys(moved)) {
		if err := q.lock(ctx, tx, repo); err != nil {
			return err
		}
	}
	for _, a := range batch {
		if err := q.admit(ctx, tx, a); err != nil {
			return err
		}
		if !a.fresh || a.Event.Kind == forge.Irrelevant {
			continue
		}
		lanes, err := q.joinBacklog(ctx, tx, a)
		if err != nil {
			return err
		}
		moved[a.repo()] = append(moved[a.repo()], lanes...)
	}
	for repo, lanes := range moved {
		slices.Sort(lanes)
		if err := q.release(ctx, tx, repo, slices.Compact(lanes)...); err != nil {
			return err
		}
	}
	return nil
}

// admit remembers an arrival's id, and leaves in it what Accept will answer.
func (q *Queue) admit(ctx context.Context, tx *sql.Tx, a *arrival) (err error) {
	a.fresh, a.err = false, nil
	if !a.Member && a.Event.Kind != forge.Irrelevant {
		var inRepo, onPull int
		var known bool
		err := tx.QueryRowContext(ctx, `SELECT
			(SELECT count(*) FROM backlog WHERE repo = $1 AND lane = $3),
			(SELECT count(*) FROM backlog WHERE pull = $2 AND lane = $3),
			EXISTS (SELECT 1 FROM deliveries WHERE forge = $4 AND id = $5)`,
			a.repo(), a.pull(), strangers, a.Forge, a.ID).Scan(&inRepo, &onPull, &known)
		if err != nil || known {
			return err
		}
		if inRepo >= mostStrangersInRepo || onPull >= mostStrangersOnPull {
			a.err = ErrBusy
			return nil
		}
	}
	a.fresh, err = changes(ctx, tx, `
		INSERT INTO deliveries (forge, id, received_at) VALUES ($1, $2, `+q.db.Now()+`) ON CONFLICT DO NOTHING`, a.Forge, a.ID)
	return err
}

// joinBacklog puts an arrival in its pull request's line, and says which lanes that has moved.
func (q *Queue) joinBacklog(ctx context.Context, tx *sql.Tx, a *arrival) (moved []lane, err error) {
	var leader struct {
		lane  lane
		state string
	}
	err = tx.QueryRowContext(ctx, `SELECT lane, state FROM backlog WHERE pull = $1 AND state <> 'behind'`, a.pull()).
		Scan(&leader.lane, &leader.state)
	pushed := a.Event.Kind == forge.Changed && a.Event.Action == forge.Pushed
	state := "behind"
	switch {
	case errors.Is(err, sql.ErrNoRows):
		state, moved, err = "next", []lane{a.lane()}, nil
	case err != nil:
	case leader.state == "running" && pushed:
		_, err = tx.ExecContext(ctx, `UPDATE backlog SET pushes = pushes + 1 WHERE pull = $1 AND state <> 'behind'`, a.pull())
	case leader.state != "running" && leader.lane == strangers && a.Member:
		// The strangers' lane may be slow, and a member does not wait in it.
		state, moved = "next", []lane{members, strangers}
		_, err = tx.ExecContext(ctx, `UPDATE backlog SET state = 'behind', ticket = NULL WHERE pull = $1 AND state <> 'behind'`, a.pull())
	}
	if err != nil {
		return nil, err
	}
	var wait time.Duration
	if pushed {
		wait = q.opts.Settle
	}
	_, err = tx.ExecContext(ctx, `
		INSERT INTO backlog (pull, lane, place, repo, forge, id, state, record, received_at, due_at)
		VALUES ($1, $2, (SELECT coalesce(max(place), 0) + 1 FROM backlog WHERE pull = $1 AND lane = $2),
			$3, $4, $5, $6, $7, `+q.db.Now()+`, `+q.db.Now()+` + $8)`,
		a.pull(), a.lane(), a.repo(), a.Forge, a.ID, state, a.record, wait.Milliseconds())
	return moved, err
}

// Has reports whether a delivery has been stored.
func (q *Queue) Has(ctx context.Context, forge, id string) (stored bool, err error) {
	err = q.db.Reader().QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM deliveries WHERE forge = $1 AND id = $2)`, forge, id).Scan(&stored)
	return stored, err
}
