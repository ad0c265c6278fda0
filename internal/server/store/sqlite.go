package store

import (
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/ncruces/go-sqlite3"
	"github.com/riverqueue/river/riverdriver/riversqlite"
)

// ErrInUse marks a SQLite file that another server has open.
var ErrInUse = errors.New("another server is using it: several servers need PostgreSQL")

const sqliteReaders = 4

func openSQLite(path string, claim func(path string) (release func() error, err error)) (*DB, error) {
	path, err := createPrivate(path)
	if err != nil {
		return nil, fmt.Errorf("opening the database: %w", err)
	}
	release, err := claim(path)
	if err != nil {
		return nil, fmt.Errorf("opening the database %s: %w", path, err)
	}
	// The driver gives this file no mode.
	if _, err := createPrivate(path + "-shm"); err != nil {
		return nil, errors.Join(fmt.Errorf("opening the database: %w", err), release())
	}
	pool := func(size int, txLock string, pragmas ...string) *sql.DB {
		pool := sql.OpenDB(connector(fileURI(path, path, append([]string{"busy_timeout(5000)"}, pragmas...)) + "&_txlock=" + txLock))
		pool.SetMaxOpenConns(size)
		pool.SetMaxIdleConns(size)
		return pool
	}
	// A transaction that read first would fail, not wait, when a command beside the server writes.
	writer := pool(1, "immediate", "journal_mode(wal)", "synchronous(full)", "foreign_keys(on)", "journal_size_limit(67108864)")
	return &DB{
		writer:  writer,
		reader:  pool(sqliteReaders, "deferred", "query_only(on)"),
		turns:   make(chan struct{}, 1),
		river:   riversqlite.New(writer),
		release: release,
	}, nil
}

// createPrivate makes the file if there is none, and returns its one true path.
func createPrivate(path string) (string, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return "", err
	}
	if err := file.Close(); err != nil {
		return "", err
	}
	if path, err = filepath.Abs(path); err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

// claim locks an empty database beside the real one, which backups can so still read.
// The system lets go of the lock however the process ends.
func claim(path string) (release func() error, err error) {
	lock, err := sqlite3.Open(fileURI(path+"-lock", path, []string{"busy_timeout(250)"}))
	if err != nil {
		return nil, err
	}
	if err := lock.Exec(`PRAGMA journal_mode = off; BEGIN EXCLUSIVE`); err != nil {
		if errors.Is(err, sqlite3.BUSY) {
			err = ErrInUse
		}
		return nil, errors.Join(err, lock.Close())
	}
	return sync.OnceValue(lock.Close), nil
}

// fileURI names a database whose files all take the mode of another.
func fileURI(path, modeOf string, pragmas []string) string {
	query := url.Values{"_pragma": pragmas, "modeof": {modeOf}}.Encode()
	uri := url.URL{Scheme: "file", OmitHost: true, Path: filepath.ToSlash(path), RawQuery: strings.ReplaceAll(query, "+", "%20")}
	return uri.String()
}
