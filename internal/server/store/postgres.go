package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
)

// A machine opens at most 20 connections, so four fit PostgreSQL's default of 100.
const (
	postgresWrites = 8
	// The spare ones are for WriteFirst and for River.
	postgresSpare   = 6
	postgresReaders = 6
)

// A machine that freezes in a transaction must not keep its locks, and whatever the
// server's defaults, a commit must be on disk and a lock's holder must see the last one's work.
const sessionSettings = `
	SET idle_in_transaction_session_timeout = '10s';
	SET default_transaction_isolation = 'read committed';
	SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'`

// A quiet server's tables are small enough for PostgreSQL to plan on reading them whole, and it
// keeps those plans while a burst fills them. Before version 18, a scan that it cannot avoid
// then looks costly enough to compile.
const planSettings = `SET enable_seqscan = off; SET jit = off;`

// openPostgres takes an address without its scheme.
func openPostgres(address string) (*DB, error) {
	// Part of such a password would be taken for a host or a database, which errors name.
	if at := strings.LastIndex(address, "@"); at >= 0 && strings.ContainsAny(address[:at], "@/?#") {
		return nil, fmt.Errorf("%w: in a name or password, write @ / ? # as %%40 %%2F %%3F %%23", ErrAddress)
	}
	config, err := pgx.ParseConfig("postgres://" + address)
	if err != nil {
		return nil, fmt.Errorf("%w: check its port, its options, the files that they name, and that %% is written %%25", ErrAddress)
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = 5 * time.Second
	}
	pool := func(size int, settings string) *sql.DB {
		pool := stdlib.OpenDB(*config, stdlib.OptionAfterConnect(func(ctx context.Context, conn *pgx.Conn) error {
			_, err := conn.Exec(ctx, planSettings+settings)
			return err
		}))
		pool.SetMaxOpenConns(size)
		pool.SetMaxIdleConns(size)
		pool.SetConnMaxLifetime(time.Hour)
		return pool
	}
	writer := pool(postgresWrites+postgresSpare, sessionSettings)
	return &DB{
		writer: writer,
		reader: pool(postgresReaders, `SET default_transaction_read_only = on`),
		turns:  make(chan struct{}, postgresWrites),
		river:  riverdatabasesql.New(writer),
	}, nil
}

// lostRace reports whether PostgreSQL undid a transaction so that another could go on.
func lostRace(err error) bool {
	const serialisation, deadlock = "40001", "40P01"
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	return ok && (refusal.Code == serialisation || refusal.Code == deadlock)
}
