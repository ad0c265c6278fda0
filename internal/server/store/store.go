// Package store is the server's database: a SQLite file, or PostgreSQL. One set of SQL
// serves both, with $1 for arguments and times as Unix milliseconds.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"hash/fnv"
	"strings"

	"github.com/riverqueue/river/riverdriver"
)

// ErrAddress marks an address that is wrong as written.
var ErrAddress = errors.New("the database must be a file's path or a postgres:// address")

// DB is safe for concurrent use.
type DB struct {
	writer, reader *sql.DB
	// turns holds a token for each Write under way. Those who wait on a channel are
	// served in order, where those who wait on a pool are served at random.
	turns chan struct{}
	river riverdriver.Driver[*sql.Tx]
	// release gives up a SQLite file. It is nil for PostgreSQL.
	release func() error
}

// Open takes a file's path or a postgres:// address, and brings the schema up to date.
func Open(ctx context.Context, address string) (*DB, error) {
	db, err := connect(address, func(path string) (*DB, error) { return openSQLite(path, claim) })
	if err != nil {
		return nil, err
	}
	if err := db.migrate(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("opening the database: %w", err), db.Close())
	}
	return db, nil
}

// connect never repeats an address that it refuses, for there may be a password in it.
func connect(address string, openFile func(path string) (*DB, error)) (*DB, error) {
	address = strings.TrimSpace(address)
	lower := strings.ToLower(address)
	scheme, _, _ := strings.Cut(lower, "://")
	switch {
	case strings.HasPrefix(lower, "postgres://"), strings.HasPrefix(lower, "postgresql://"):
		return openPostgres(address[len(scheme+"://"):])
	case address == "", address == ":memory:", scheme != lower,
		strings.HasPrefix(lower, "postgres:"), strings.HasPrefix(lower, "postgresql:"), strings.HasPrefix(lower, "file:"),
		strings.Contains(lower, "host="), strings.Contains(lower, "password="):
		return nil, ErrAddress
	}
	return openFile(address)
}

// Shared reports whether other servers may be using the database. A SQLite file has one.
func (db *DB) Shared() bool { return db.release == nil }

// Write runs one transaction, which is on disk when it returns nil. It may run do again.
// On SQLite every other write waits for it, so do must be quick and must not call Write.
func (db *DB) Write(ctx context.Context, do func(*sql.Tx) error) error {
	select {
	case db.turns <- struct{}{}:
		defer func() { <-db.turns }()
	case <-ctx.Done():
		return ctx.Err()
	}
	return db.WriteFirst(ctx, do)
}

// WriteFirst is Write ahead of those that wait, for a few callers that someone is waiting on.
func (db *DB) WriteFirst(ctx context.Context, do func(*sql.Tx) error) error {
	const mostTries = 5
	for try := 1; ; try++ {
		if err := db.transact(ctx, do); try == mostTries || !lostRace(err) {
			return err
		}
	}
}

func (db *DB) transact(ctx context.Context, do func(*sql.Tx) error) error {
	tx, err := db.writer.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	if err := do(tx); err != nil {
		return err
	}
	return tx.Commit()
}

// Lock holds, until the transaction ends, a lock that all machines share.
func (db *DB) Lock(ctx context.Context, tx *sql.Tx, name string) error {
	if !db.Shared() {
		return nil // The transaction holds the whole file already.
	}
	key := fnv.New64a()
	key.Write([]byte(name))
	_, err := tx.ExecContext(ctx, `SELECT pg_advisory_xact_lock($1)`, int64(key.Sum64()))
	return err
}

// Items is SQL for a table with a row for each item of $1, a JSON array. Its column is value.
func (db *DB) Items() string {
	if db.Shared() {
		return `jsonb_array_elements(CAST(CAST($1 AS TEXT) AS JSONB))`
	}
	return `json_each($1)`
}

// Now is SQL for the database's own clock, on which all machines agree.
func (db *DB) Now() string {
	if db.Shared() {
		return db.Millis(`statement_timestamp()`)
	}
	return db.Millis(`'now'`)
}

// Millis is SQL for one of the database's own timestamps, such as River keeps, in Unix milliseconds.
func (db *DB) Millis(timestamp string) string {
	if db.Shared() {
		return `CAST(extract(epoch FROM ` + timestamp + `) * 1000 AS BIGINT)`
	}
	return `CAST(unixepoch(` + timestamp + `, 'subsec') * 1000 AS BIGINT)`
}

// Reader is for queries, and does not hold up writes.
func (db *DB) Reader() *sql.DB { return db.reader }

// River is the queue's way into the database.
func (db *DB) River() riverdriver.Driver[*sql.Tx] { return db.river }

// Close ends every connection.
func (db *DB) Close() error {
	err := errors.Join(db.reader.Close(), db.writer.Close())
	if db.Shared() {
		return err
	}
	return errors.Join(err, db.release())
}
