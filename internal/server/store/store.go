// Package store is the server's database: a SQLite file, or PostgreSQL. One set of SQL
// serves both, with $1 for arguments and times as Unix milliseconds.
package store

import (
	"context"
	"database/sql"
	"errors"
)

// DB is safe for concurrent use.
type DB struct{}

// Open takes a file's path or a postgres:// address, and brings the schema up to date.
func Open(ctx context.Context, address string) (*DB, error) { return nil, errors.ErrUnsupported }

// Write runs one transaction, which is on disk when it returns nil. It may run do again.
func (db *DB) Write(ctx context.Context, do func(*sql.Tx) error) error { return errors.ErrUnsupported }

// Lock holds, until the transaction ends, a lock that all machines share.
func (db *DB) Lock(ctx context.Context, tx *sql.Tx, name string) error { return errors.ErrUnsupported }

// Reader is for queries, and does not hold up writes.
func (db *DB) Reader() *sql.DB { return nil }

// Close ends every connection.
func (db *DB) Close() error { return nil }
