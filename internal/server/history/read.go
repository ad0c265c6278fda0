package history

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"
	"time"

	"assay/internal/lazy"
	"assay/internal/server/store"
)

// ErrNoRun means that there never was such a run, or that it has been swept.
var ErrNoRun = errors.New("there is no such run")

var (
	idPattern     = fmt.Sprintf(`[a-z2-7]{%d}`, idLength)
	idForm        = lazy.Regexp(`\A` + idPattern + `\z`)
	positionForm  = lazy.Regexp(`\A([0-9]{1,15})-(` + idPattern + `)\z`)
	errNoPosition = errors.New("that is no position in the list of runs")
)

// Position is a place in the list of runs, which later runs do not move. The zero value is the top.
type Position struct {
	at int64
	id string
}

// ParsePosition reads what String wrote.
func ParsePosition(text string) (Position, error) {
	if text == "" {
		return Position{}, nil
	}
	parts := positionForm().FindStringSubmatch(text)
	if parts == nil {
		return Position{}, errNoPosition
	}
	at, err := strconv.ParseInt(parts[1], 10, 64)
	return Position{at, parts[2]}, err
}

func (p Position) String() string {
	if p == (Position{}) {
		return ""
	}
	return fmt.Sprintf("%d-%s", p.at, p.id)
}

// Query asks for the Most runs that come After a position, newest first. An empty Repo means all.
type Query struct {
	Repo  string
	After Position
	Most  int
}

const (
	listAll    = `SELECT id, ended_at, version, summary, '{}' FROM runs WHERE (ended_at, id) < ($1, $2) ORDER BY ended_at DESC, id DESC LIMIT $3`
	listByRepo = `SELECT id, ended_at, version, summary, '{}' FROM runs WHERE (ended_at, id) < ($1, $2) AND repo = $3 ORDER BY ended_at DESC, id DESC LIMIT $4`
)

// List gives runs without their Detail. next is zero when no more follow.
func List(ctx context.Context, db *store.DB, q Query) (runs []Run, next Position, err error) {
	if q.After == (Position{}) {
		q.After.at = math.MaxInt64
	}
	var rows *sql.Rows
	if q.Repo == "" {
		rows, err = db.Reader().QueryContext(ctx, listAll, q.After.at, q.After.id, q.Most+1)
	} else {
		rows, err = db.Reader().QueryContext(ctx, listByRepo, q.After.at, q.After.id, repoKey(q.Repo), q.Most+1)
	}
	if err != nil {
		return nil, Position{}, err
	}
	if runs, err = scan(rows); err != nil || len(runs) <= q.Most || q.Most == 0 {
		return first(runs, q.Most), Position{}, err
	}
	last := runs[q.Most-1]
	return runs[:q.Most], Position{last.At.UnixMilli(), last.ID}, nil
}

// Get gives one whole run.
func Get(ctx context.Context, db *store.DB, id string) (Run, error) {
	if !idForm().MatchString(id) {
		return Run{}, ErrNoRun
	}
	rows, err := db.Reader().QueryContext(ctx, `SELECT id, ended_at, version, summary, detail FROM runs WHERE id = $1`, id)
	if err != nil {
		return Run{}, err
	}
	runs, err := scan(rows)
	if err != nil {
		return Run{}, err
	} else if len(runs) == 0 {
		return Run{}, ErrNoRun
	}
	return runs[0], nil
}

func scan(rows *sql.Rows) (runs []Run, err error) {
	defer rows.Close()
	for rows.Next() {
		var r Run
		var at, stored int64
		var summary, detail []byte
		if err := rows.Scan(&r.ID, &at, &stored, &summary, &detail); err != nil {
			return nil, err
		}
		// During an upgrade, a newer machine's rows must not take the whole list away.
		if r.At = time.UnixMilli(at).UTC(); stored != version {
			r.Ending = Unknown
		} else if err := errors.Join(json.Unmarshal(summary, &r.Summary), json.Unmarshal(detail, &r.Detail)); err != nil {
			return nil, fmt.Errorf("read run %s: %w", r.ID, err)
		}
		runs = append(runs, r)
	}
	return runs, rows.Err()
}
