package queue

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"slices"

	"github.com/riverqueue/river"

	"assay/internal/forge"
)

// The second cap keeps one pull request from using up its repository's.
const (
	mostStrangersInRepo = 1000
	mostStrangersOnPull = 100
)

// deliveryKey is a row of deliveries.
type deliveryKey struct {
	Forge string `json:"forge"`
	ID    string `json:"id"`
}

// entry is a new row of the backlog.
type entry struct {
	deliveryKey
	Pull     string `json:"pull"`
	Lane     lane   `json:"lane"`
	Place    int64  `json:"place"`
	Repo     string `json:"repo"`
	State    string `json:"state"`
	Received int64  `json:"received"`
	Due      int64  `json:"due"`
	Ticket   int64  `json:"ticket,omitzero"`
	Record   string `json:"record"`
}

// admission is what a batch changes in the backlog.
type admission struct {
	entries items[entry]
	refused items[deliveryKey]
	// pushed has pull requests whose running job must be told, and passed those where a member takes a stranger's lead.
	pushed, passed items[entry]
}

// storeBatch leaves in each arrival what Accept will answer. It takes the same few statements
// for any number of them, since each is a round trip to PostgreSQL.
func (q *Queue) storeBatch(ctx context.Context, tx *sql.Tx, batch []*arrival) error {
	jobs, err := q.remember(ctx, tx, batch)
	if err != nil || len(jobs) == 0 {
		return err
	}
	lines, err := q.survey(ctx, tx, jobs)
	if err != nil {
		return err
	}
	// Members go first, so that none has to pass a stranger who is not stored yet.
	slices.SortStableFunc(jobs, func(a, b *arrival) int { return cmp.Compare(a.lane(), b.lane()) })
	var plan admission
	for _, a := range jobs {
		q.admit(a, lines, &plan)
	}
	shareRefusals(batch)
	return q.storeAdmission(ctx, tx, plan)
}

// remember stores the ids, and returns the fresh arrivals that need a job.
func (q *Queue) remember(ctx context.Context, tx *sql.Tx, batch []*arrival) (jobs []*arrival, err error) {
	var keys items[deliveryKey]
	for _, a := range batch {
		keys = append(keys, deliveryKey{a.Forge, a.ID})
	}
	fresh, err := rowsOf(ctx, tx, func(k *deliveryKey) []any { return []any{&k.Forge, &k.ID} }, `
		INSERT INTO deliveries (forge, id, received_at) SELECT value->>'forge', value->>'id', `+q.db.Now()+` FROM `+q.db.Items()+`
		WHERE true ON CONFLICT DO NOTHING RETURNING forge, id`, keys)
	for i, a := range batch {
		at := slices.Index(fresh, keys[i])
		if a.fresh, a.err = at >= 0, nil; !a.fresh {
			continue
		}
		if fresh = slices.Delete(fresh, at, at+1); a.Event.Kind != forge.Irrelevant {
			jobs = append(jobs, a)
		}
	}
	return jobs, err
}

// admit finds an arrival its place, and counts it in the lines that the next will meet.
func (q *Queue) admit(a *arrival, lines lines, plan *admission) {
	repo, pull := lines.repos[a.repo()], lines.pulls[a.pull()]
	if !a.Member {
		if repo.strangers >= mostStrangersInRepo || pull.strangers >= mostStrangersOnPull {
			a.err = ErrBusy
			plan.refused = append(plan.refused, deliveryKey{a.Forge, a.ID})
			return
		}
		repo.strangers++
		pull.strangers++
	}
	pull.last++
	e := entry{
		deliveryKey: deliveryKey{a.Forge, a.ID}, Pull: a.pull(), Lane: a.lane(), Place: pull.last, Repo: a.repo(),
		State: "behind", Received: lines.now, Due: lines.now, Record: a.record,
	}
	if a.Event.Kind == forge.Changed && a.Event.Action == forge.Pushed {
		e.Due += q.opts.Settle.Milliseconds()
		if pull.running {
			plan.pushed = append(plan.pushed, e)
		}
	}
	// The strangers' lane may be slow, and a member does not wait in it.
	if a.Member && pull.leader == strangers && !pull.running {
		plan.passed, pull.leader = append(plan.passed, e), ""
	}
	if pull.leader == "" {
		e.State, pull.leader = "next", e.Lane
		if repo.inRiver[e.Lane] < q.workersOf(e.Lane) {
			e.State = "released"
			repo.inRiver[e.Lane]++
		}
	}
	plan.entries = append(plan.entries, e)
}

func (q *Queue) storeAdmission(ctx context.Context, tx *sql.Tx, plan admission) error {
	leaders := `state <> 'behind' AND pull IN (SELECT value->>'pull' FROM ` + q.db.Items() + `)`
	if err := plan.pushed.exec(ctx, tx, `UPDATE backlog SET pushes = pushes + 1 WHERE `+leaders); err != nil {
		return err
	}
	if err := plan.passed.exec(ctx, tx, `UPDATE backlog SET state = 'behind', ticket = NULL WHERE `+leaders); err != nil {
		return err
	}
	if err := q.ticketAll(ctx, tx, plan.entries); err != nil {
		return err
	}
	err := plan.entries.exec(ctx, tx, `
		INSERT INTO backlog (forge, id, pull, lane, repo, state, record, place, received_at, due_at, ticket)
		SELECT value->>'forge', value->>'id', value->>'pull', value->>'lane', value->>'repo', value->>'state', value->>'record',
			CAST(value->>'place' AS BIGINT), CAST(value->>'received' AS BIGINT), CAST(value->>'due' AS BIGINT), CAST(value->>'ticket' AS BIGINT)
		FROM `+q.db.Items())
	if err != nil {
		return err
	}
	for _, e := range plan.passed {
		if err := q.release(ctx, tx, e.Repo, strangers); err != nil {
			return err
		}
	}
	return plan.refused.exec(ctx, tx, `DELETE FROM deliveries WHERE (forge, id) IN (SELECT value->>'forge', value->>'id' FROM `+q.db.Items()+`)`)
}

// ticketAll gives the released entries their tickets.
func (q *Queue) ticketAll(ctx context.Context, tx *sql.Tx, entries []entry) error {
	var holders []*entry
	var tickets []river.InsertManyParams
	for i, e := range entries {
		if e.State == "released" {
			holders = append(holders, &entries[i])
			tickets = append(tickets, river.InsertManyParams{Args: ticket{Repo: e.Repo}, InsertOpts: e.Lane.inTurn(e.Due)})
		}
	}
	if len(tickets) == 0 {
		return nil
	}
	inserted, err := q.river.InsertManyTx(ctx, tx, tickets)
	for i, result := range inserted {
		holders[i].Ticket = result.Job.ID
	}
	return err
}

// shareRefusals refuses the copies of a refused arrival, which were taken for redeliveries of a stored one.
func shareRefusals(batch []*arrival) {
	for _, refused := range batch {
		if !refused.fresh || !errors.Is(refused.err, ErrBusy) {
			continue
		}
		for _, a := range batch {
			if a.Forge == refused.Forge && a.ID == refused.ID {
				a.fresh, a.err = false, ErrBusy
			}
		}
	}
}
