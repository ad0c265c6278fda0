package queue

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"time"
)

// writeTimeout bounds each of the queue's own transactions.
const writeTimeout = 5 * time.Second

func (q *Queue) write(ctx context.Context, do func(context.Context, *sql.Tx) error) error {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	return q.db.Write(ctx, func(tx *sql.Tx) error { return do(ctx, tx) })
}

// rowsOf runs a query, and reads each row into the fields that columns names.
func rowsOf[T any](ctx context.Context, from querier, columns func(*T) []any, query string, args ...any) ([]T, error) {
	rows, err := from.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var all []T
	for rows.Next() {
		var row T
		if err := rows.Scan(columns(&row)...); err != nil {
			return nil, err
		}
		all = append(all, row)
	}
	return all, rows.Err()
}

type querier interface {
	QueryContext(context.Context, string, ...any) (*sql.Rows, error)
}

// changes runs a statement, and reports whether it touched a row.
func changes(ctx context.Context, tx *sql.Tx, statement string, args ...any) (bool, error) {
	result, err := tx.ExecContext(ctx, statement, args...)
	if err != nil {
		return false, err
	}
	n, err := result.RowsAffected()
	return n > 0, err
}

// items is an argument for store.DB.Items.
type items[T any] []T

func (list items[T]) Value() (driver.Value, error) {
	text, err := json.Marshal([]T(list))
	return string(text), err
}
