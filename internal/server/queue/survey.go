package queue

import (
	"context"
	"database/sql"
)

// lines is the part of the backlog that a batch joins.
type lines struct {
	now   int64
	repos map[string]*repoLine
	pulls map[string]*pullLine
}

type repoLine struct {
	strangers int
	inRiver   map[lane]int
}

type pullLine struct {
	strangers int
	// last is the highest place taken.
	last int64
	// leader is empty when nothing waits or runs.
	leader  lane
	running bool
}

type named struct {
	Name string `json:"name"`
}

// survey locks the arrivals' repositories, and reads their lines.
func (q *Queue) survey(ctx context.Context, tx *sql.Tx, arrivals []*arrival) (lines, error) {
	found := lines{repos: map[string]*repoLine{}, pulls: map[string]*pullLine{}}
	var repos, pulls items[named]
	var locks []string
	for _, a := range arrivals {
		if found.repos[a.repo()] == nil {
			found.repos[a.repo()] = new(repoLine)
			repos, locks = append(repos, named{a.repo()}), append(locks, lockOf(a.repo()))
		}
		if found.pulls[a.pull()] == nil {
			found.pulls[a.pull()] = new(pullLine)
			pulls = append(pulls, named{a.pull()})
		}
	}
	if err := q.db.LockAll(ctx, tx, locks); err != nil {
		return lines{}, err
	}
	if err := q.surveyRepos(ctx, tx, repos, &found); err != nil {
		return lines{}, err
	}
	return found, q.surveyPulls(ctx, tx, pulls, &found)
}

func (q *Queue) surveyRepos(ctx context.Context, tx *sql.Tx, repos items[named], found *lines) error {
	type row struct {
		name                                        string
		strangers, membersInRiver, strangersInRiver int
	}
	const count = `(SELECT count(*) FROM backlog WHERE repo = value->>'name' AND lane = `
	rows, err := rowsOf(ctx, tx, func(r *row) []any {
		return []any{&r.name, &found.now, &r.strangers, &r.membersInRiver, &r.strangersInRiver}
	}, `
		SELECT value->>'name', `+q.db.Now()+`, `+count+`'strangers'),
			`+count+`'members' AND `+q.inRiver()+`), `+count+`'strangers' AND `+q.inRiver()+`)
		FROM `+q.db.Items(), repos)
	for _, r := range rows {
		*found.repos[r.name] = repoLine{strangers: r.strangers, inRiver: map[lane]int{members: r.membersInRiver, strangers: r.strangersInRiver}}
	}
	return err
}

func (q *Queue) surveyPulls(ctx context.Context, tx *sql.Tx, pulls items[named], found *lines) error {
	type row struct {
		pullLine
		name                     string
		lastMember, lastStranger int64
	}
	const on = ` FROM backlog WHERE pull = value->>'name' AND `
	columns := func(r *row) []any {
		return []any{&r.name, &r.strangers, &r.lastMember, &r.lastStranger, &r.leader, &r.running}
	}
	rows, err := rowsOf(ctx, tx, columns, `
		SELECT value->>'name', (SELECT count(*)`+on+`lane = 'strangers'),
			(SELECT coalesce(max(place), 0)`+on+`lane = 'members'), (SELECT coalesce(max(place), 0)`+on+`lane = 'strangers'),
			coalesce((SELECT lane`+on+`state <> 'behind'), ''), coalesce((SELECT state = 'running'`+on+`state <> 'behind'), false)
		FROM `+q.db.Items(), pulls)
	for _, r := range rows {
		r.last = max(r.lastMember, r.lastStranger)
		*found.pulls[r.name] = r.pullLine
	}
	return err
}
