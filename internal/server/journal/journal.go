// Package journal keeps how far each job has got, so that its next attempt goes on from there.
package journal

import (
	"context"
	"database/sql"
	"errors"

	"assay/internal/server/store"
)

// Journal is one delivery's, and is deleted with it.
type Journal struct {
	DB *store.DB
	// Forge and ID are the delivery's.
	Forge, ID string
}

// Load gives nil if nothing has been saved.
func (j Journal) Load(ctx context.Context) (progress []byte, err error) {
	err = j.DB.Reader().QueryRowContext(ctx, `SELECT progress FROM journals WHERE forge = $1 AND delivery = $2`, j.Forge, j.ID).Scan(&progress)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	}
	return progress, err
}

// Save replaces what is kept.
func (j Journal) Save(ctx context.Context, progress []byte) error {
	return j.DB.Write(ctx, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, `INSERT INTO journals (forge, delivery, progress) VALUES ($1, $2, $3)
			ON CONFLICT (forge, delivery) DO UPDATE SET progress = excluded.progress`, j.Forge, j.ID, progress)
		return err
	})
}
