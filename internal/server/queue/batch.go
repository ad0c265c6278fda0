package queue

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"time"

	"github.com/riverqueue/river"

	"assay/internal/forge"
)

// The second cap keeps one pull request from using up its repository's.
// Machines that store at the same moment may each add a batch.
const (
	mostStrangersInRepo = 1000
	mostStrangersOnPull = 100
)

type deliveryKey struct {
	Forge string `json:"forge"`
	ID    string `json:"id"`
}

// entry is a new row of deliveries. One that is only remembered has nothing but its key.
type entry struct {
	deliveryKey
	Repo string `json:"repo,omitzero"`
	Pull string `json:"pull,omitzero"`
	Lane lane   `json:"lane,omitzero"`
	Push bool   `json:"push,omitzero"`
	Job  int64  `json:"job,omitzero"`
}

func (d Delivery) entry() entry {
	e := entry{deliveryKey: deliveryKey{d.Forge, d.ID}}
	if d.Event.Kind != forge.Irrelevant {
		e.Repo, e.Pull, e.Lane = d.repo(), d.pull(), d.lane()
		e.Push = d.Event.Kind == forge.Changed && d.Event.Action == forge.Pushed
	}
	return e
}

// aliases holds the row that remembers the second id, if there is one.
func (d Delivery) aliases() []entry {
	if d.Alias == "" || d.Alias == d.ID {
		return nil
	}
	return []entry{{deliveryKey: deliveryKey{d.Forge, d.Alias}}}
}

// crowd is what an arrival meets in its lane.
type crowd struct {
	deliveryKey
	copies, inRepo, onPull int
	now                    int64
}

// storeBatch leaves in each arrival what Accept will answer. It takes the same few statements
// for any number of them, since each is a round trip to PostgreSQL.
func (q *Queue) storeBatch(ctx context.Context, tx *sql.Tx, batch []*arrival) error {
	crowds, err := q.survey(ctx, tx, batch)
	if err != nil {
		return err
	}
	var admitted items[entry]
	var jobs []river.InsertManyParams
	meets := func(e entry) crowd {
		return crowds[slices.IndexFunc(crowds, func(c crowd) bool { return c.deliveryKey == e.deliveryKey })].with(admitted, e)
	}
	for _, a := range batch {
		a.fresh, a.err = false, nil
		if slices.ContainsFunc(a.aliases(), func(alias entry) bool { return meets(alias).copies > 0 }) {
			continue
		}
		e := a.entry()
		c := meets(e)
		if c.copies > 0 {
			admitted = append(admitted, a.aliases()...)
			continue
		}
		if e.Lane == strangers && (c.inRepo >= mostStrangersInRepo || c.onPull >= mostStrangersOnPull) {
			a.err = ErrBusy
			continue
		}
		a.fresh, admitted = true, append(append(admitted, e), a.aliases()...)
		if e.Lane == "" {
			continue
		}
		opts := &river.InsertOpts{Queue: string(e.Lane), Priority: q.priority(e.Lane, c.inRepo), MaxAttempts: q.opts.Attempts}
		if e.Push {
			opts.ScheduledAt = time.UnixMilli(c.now).Add(q.opts.Settle)
		}
		jobs = append(jobs, river.InsertManyParams{Args: task{Record: a.record}, InsertOpts: opts})
	}
	stored, err := q.insert(ctx, tx, admitted, jobs)
	for _, a := range batch {
		a.fresh = a.fresh && slices.Contains(stored, deliveryKey{a.Forge, a.ID})
	}
	return err
}

// survey counts no further than makes a difference.
func (q *Queue) survey(ctx context.Context, tx *sql.Tx, batch []*arrival) ([]crowd, error) {
	var entries items[entry]
	for _, a := range batch {
		entries = append(append(entries, a.entry()), a.aliases()...)
	}
	count := func(column string, l lane, most int) string {
		return fmt.Sprintf(`(SELECT count(*) FROM (SELECT 1 FROM deliveries WHERE %s = value->>'%[1]s' AND lane = '%s' LIMIT %d) AS found)`, column, l, most)
	}
	return rowsOf(ctx, tx, func(c *crowd) []any { return []any{&c.Forge, &c.ID, &c.now, &c.copies, &c.inRepo, &c.onPull} }, `
		SELECT value->>'forge', value->>'id', `+q.db.Now()+`,
			(SELECT count(*) FROM deliveries WHERE forge = value->>'forge' AND deliveries.id = value->>'id'),
			CASE value->>'lane' WHEN 'members' THEN `+count("repo", members, manyRounds*q.opts.Workers)+`
				WHEN 'strangers' THEN `+count("repo", strangers, mostStrangersInRepo)+` ELSE 0 END,
			CASE value->>'lane' WHEN 'strangers' THEN `+count("pull", strangers, mostStrangersOnPull)+` ELSE 0 END
		FROM `+q.db.Items(), entries)
}

// with adds those that are ahead of e in its own batch.
func (c crowd) with(ahead []entry, e entry) crowd {
	for _, other := range ahead {
		if other.deliveryKey == e.deliveryKey {
			c.copies++
		}
		if other.Lane == e.Lane && other.Repo == e.Repo {
			c.inRepo++
		}
		if other.Lane == e.Lane && other.Pull == e.Pull {
			c.onPull++
		}
	}
	return c
}

// insert leaves out an entry that another machine has just stored. Its job then finds no row, and ends.
// All machines write in one order, or two with the same entries could deadlock.
func (q *Queue) insert(ctx context.Context, tx *sql.Tx, entries items[entry], jobs []river.InsertManyParams) ([]deliveryKey, error) {
	if len(entries) == 0 {
		return nil, nil
	}
	if len(jobs) > 0 {
		inserted, err := q.river.InsertManyTx(ctx, tx, jobs)
		if err != nil {
			return nil, err
		}
		for i, e := range entries {
			if e.Lane != "" {
				entries[i].Job, inserted = inserted[0].Job.ID, inserted[1:]
			}
		}
	}
	return rowsOf(ctx, tx, func(k *deliveryKey) []any { return []any{&k.Forge, &k.ID} }, `
		INSERT INTO deliveries (forge, id, received_at, repo, pull, lane, push, job_id, place)
		SELECT value->>'forge', value->>'id', `+q.db.Now()+`, value->>'repo', value->>'pull', value->>'lane', value->>'push' IS NOT NULL,
			CAST(value->>'job' AS BIGINT), CAST(value->>'job' AS BIGINT)
		FROM `+q.db.Items()+` WHERE true ORDER BY 1, 2 ON CONFLICT DO NOTHING RETURNING forge, id`, entries)
}
