package data

import (
	"context"
	"errors"
	"io"
	"io/fs"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/util/ioutil"
	"github.com/ncruces/go-sqlite3/vfs/readervfs"

	"assay/internal/check"
)

const maxSQLiteBytes = 128 << 20

var errQueryMemory = faultf("query_failed: SQLite needs over %d MiB of memory", maxSQLiteBytes>>20)

// refuseJournal objects to a database whose own file may not hold its latest state.
func refuseJournal(in *check.Snapshot, database string) error {
	for _, name := range []string{database + "-wal", database + "-journal"} {
		journal, err := in.Open(name)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return err
		}
		// A finished journal is empty or starts with zeros.
		var first [1]byte
		_, err = io.ReadFull(journal, first[:])
		if journal.Close(); first[0] != 0 {
			return faultf("database_busy: %s may hold later changes; close or checkpoint the database", name)
		} else if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
	}
	return nil
}

// readSQLite runs in the child, whose exit frees all that it opens.
func readSQLite(content *io.SectionReader, ask request, out answer) (rows int64, err error) {
	defer func() {
		// This is how the library reports its memory cap.
		if crash := recover(); crash != nil {
			err = errQueryMemory
		}
	}()
	db, err := openSQLite(content)
	if err != nil {
		return 0, queryFault(err)
	}
	if ask.Query != "" {
		first, err := firstRow(db, ask.Query)
		if err != nil {
			return 0, err
		}
		return 1, out.send(sqliteCell(first))
	}
	return readSQLiteTable(db, ask, out)
}

func openSQLite(content *io.SectionReader) (*sqlite3.Conn, error) {
	readervfs.Create("table", ioutil.NewSizeReaderAt(content))
	ctx := sqlite3.WithMaxMemory(context.Background(), maxSQLiteBytes)
	db, err := sqlite3.OpenContext(ctx, "file:table?vfs=reader&mode=ro&immutable=1&_pragma=temp_store(memory)&_pragma=cell_size_check(on)")
	if err != nil {
		return nil, err
	}
	db.Limit(sqlite3.LIMIT_LENGTH, maxCellBytes)
	return db, db.SetAuthorizer(func(action sqlite3.AuthorizerActionCode, _, _, _, _ string) sqlite3.AuthorizerReturnCode {
		switch action {
		case sqlite3.AUTH_SELECT, sqlite3.AUTH_READ, sqlite3.AUTH_FUNCTION, sqlite3.AUTH_RECURSIVE:
			return sqlite3.AUTH_OK
		default:
			return sqlite3.AUTH_DENY
		}
	})
}

// queryFault gives only the error's kind, since a running query's message may quote a cell.
func queryFault(err error) error {
	code := sqlite3.ERROR
	if errors.As(err, &code); code == sqlite3.TOOBIG {
		return errCellTooLarge
	}
	return faultf("query_failed: %v", code)
}

// prepare takes one statement that only reads.
func prepare(db *sqlite3.Conn, query string) (*sqlite3.Stmt, error) {
	statement, rest, err := db.Prepare(query)
	if err != nil {
		return nil, faultf("query_failed: %.200v", err)
	}
	if second, _, err := db.Prepare(rest); err != nil || second != nil || statement == nil || !statement.ReadOnly() {
		return nil, fault("query_failed: want exactly one SELECT")
	}
	return statement, nil
}

func firstRow(db *sqlite3.Conn, query string) (*sqlite3.Stmt, error) {
	statement, err := prepare(db, query)
	switch {
	case err != nil || statement.Step():
		return statement, err
	case statement.Err() != nil:
		return nil, queryFault(statement.Err())
	default:
		return nil, fault("query_failed: it returned no row")
	}
}

func readSQLiteTable(db *sqlite3.Conn, ask request, out answer) (rows int64, err error) {
	known, err := firstRow(db, "SELECT count(*) FROM sqlite_schema WHERE type IN ('table', 'view') AND name = "+sqlite3.Quote(ask.Table)+" COLLATE NOCASE")
	if err != nil {
		return 0, err
	} else if known.ColumnInt(0) == 0 {
		return 0, errTableMissing
	}
	from := " FROM " + sqlite3.QuoteIdentifier(ask.Table)
	whole, err := prepare(db, "SELECT *"+from)
	if err != nil {
		return 0, err
	}
	names := make([]string, whole.ColumnCount())
	for i := range names {
		names[i] = whole.ColumnName(i)
	}
	if err := out.columns(names); err != nil {
		return 0, err
	}
	if indexOf(names, ask.Column) >= 0 {
		return sendRows(db, "SELECT "+sqlite3.QuoteIdentifier(ask.Column)+from, out)
	}
	count, err := firstRow(db, "SELECT count(*)"+from)
	if err != nil {
		return 0, err
	}
	return count.ColumnInt64(0), nil
}

func sendRows(db *sqlite3.Conn, query string, out answer) (rows int64, err error) {
	statement, err := prepare(db, query)
	for ; err == nil && statement.Step(); rows++ {
		err = out.send(sqliteCell(statement))
	}
	if err == nil && statement.Err() != nil {
		err = queryFault(statement.Err())
	}
	return rows, err
}

// sqliteCell returns the first cell of the present row.
func sqliteCell(row *sqlite3.Stmt) cell {
	switch row.ColumnType(0) {
	case sqlite3.INTEGER:
		return cell{kind: integerCell, text: row.ColumnText(0)}
	case sqlite3.FLOAT:
		return realNumber(row.ColumnFloat(0))
	case sqlite3.TEXT:
		return cell{kind: textCell, text: row.ColumnText(0)}
	case sqlite3.BLOB:
		return cell{kind: blobCell, text: string(row.ColumnRawBlob(0))}
	default:
		return cell{}
	}
}
