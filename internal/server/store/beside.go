package store

import (
	"context"
	"errors"
	"fmt"
	"os"
)

// OpenBeside opens a database that a server may be using, for a brief command. It creates
// and migrates nothing, so that a wrong address cannot pass for the server's.
func OpenBeside(ctx context.Context, address string) (*DB, error) {
	db, err := connect(address, func(path string) (*DB, error) {
		if _, err := os.Stat(path); err != nil {
			return nil, fmt.Errorf("opening the database: %w", err)
		}
		return openSQLite(path, func(string) (func() error, error) { return func() error { return nil }, nil })
	})
	if err != nil {
		return nil, err
	}
	var versions int
	if err := db.reader.QueryRowContext(ctx, `SELECT count(*) FROM schema_versions`).Scan(&versions); err != nil {
		return nil, errors.Join(fmt.Errorf("opening the database, which a server must have started on: %w", err), db.Close())
	}
	return db, nil
}
