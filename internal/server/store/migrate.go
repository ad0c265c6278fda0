package store

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"

	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river/rivermigrate"
)

// ErrNewer marks a database that a later release has migrated.
var ErrNewer = errors.New("a newer release of Assay has upgraded it: run that release, or restore a backup")

//go:embed migrations/*.sql
var migrations embed.FS

func (db *DB) migrate(ctx context.Context) error {
	dialect := goose.DialectSQLite3
	if db.Shared() {
		dialect = goose.DialectPostgres
		// This transaction only keeps other machines out, for as long as the migrations take.
		guard, err := db.writer.BeginTx(ctx, nil)
		if err != nil {
			return err
		}
		defer func() { _ = guard.Rollback() }()
		if _, err := guard.ExecContext(ctx, `SET LOCAL idle_in_transaction_session_timeout = 0`); err != nil {
			return err
		}
		if err := db.Lock(ctx, guard, "migrations"); err != nil {
			return err
		}
	}
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	own, err := goose.NewProvider(dialect, db.writer, files, goose.WithTableName("schema_versions"), goose.WithDisableGlobalRegistry(true))
	if err != nil {
		return err
	}
	found, known, err := own.GetVersions(ctx)
	if err != nil {
		return err
	}
	if found > known {
		return fmt.Errorf("its schema is version %d, and this release knows %d: %w", found, known, ErrNewer)
	}
	if err := db.migrateRiver(ctx); err != nil {
		return err
	}
	_, err = own.Up(ctx)
	return err
}

func (db *DB) migrateRiver(ctx context.Context) error {
	migrator, err := rivermigrate.New(db.river, &rivermigrate.Config{Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	if _, err := migrator.Migrate(ctx, rivermigrate.DirectionUp, nil); err != nil {
		return err
	}
	var found int
	if err := db.writer.QueryRowContext(ctx, `SELECT max(version) FROM river_migration WHERE line = 'main'`).Scan(&found); err != nil {
		return err
	}
	if known := len(migrator.AllVersions()); found > known {
		return fmt.Errorf("its queue's schema is version %d, and this release knows %d: %w", found, known, ErrNewer)
	}
	return nil
}
