package store_test

import (
	"context"
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"golang.org/x/sync/errgroup"

	"assay/internal/server/store"
	"assay/internal/server/store/storetest"
)

func exec(t *testing.T, db *store.DB, query string) {
	t.Helper()
	err := db.Write(t.Context(), func(tx *sql.Tx) error {
		_, err := tx.ExecContext(t.Context(), query)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func ask(t *testing.T, db *store.DB, query string, args ...any) (answer string) {
	t.Helper()
	if err := db.Reader().QueryRowContext(t.Context(), query, args...).Scan(&answer); err != nil {
		t.Fatal(err)
	}
	return answer
}

func TestBothDatabasesBehaveAlike(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.DB) {
		ctx := t.Context()
		exec(t, db, `CREATE TABLE counter (n BIGINT)`)
		exec(t, db, `INSERT INTO counter VALUES (0)`)

		t.Run("arguments go by number", func(t *testing.T) {
			type word string
			for _, first := range []word{"a", "c"} {
				want := "b$1" + string(first) + "b"
				if got := ask(t, db, "SELECT $2 -- it's\n || '$1' || $1 || $2", first, "b"); got != want {
					t.Errorf("got %q, want %q", got, want)
				}
			}
		})
		t.Run("a failed write leaves nothing", func(t *testing.T) {
			refusal := errors.New("no")
			err := db.Write(ctx, func(tx *sql.Tx) error {
				_, err := tx.ExecContext(ctx, `UPDATE counter SET n = 7`)
				return errors.Join(err, refusal)
			})
			if got := ask(t, db, `SELECT n FROM counter`); !errors.Is(err, refusal) || got != "0" {
				t.Errorf("the counter is %s after %v", got, err)
			}
		})
		t.Run("nor does one that is cut short", func(t *testing.T) {
			short, cancel := context.WithCancel(ctx)
			defer cancel()
			err := db.Write(short, func(tx *sql.Tx) error {
				_, err := tx.ExecContext(short, `UPDATE counter SET n = $1`, 7)
				cancel()
				return err
			})
			if got := ask(t, db, `SELECT n FROM counter`); err == nil || got != "0" {
				t.Errorf("the counter is %s after %v", got, err)
			}
		})
		t.Run("the reader cannot write", func(t *testing.T) {
			if _, err := db.Reader().ExecContext(ctx, `UPDATE counter SET n = 7`); err == nil {
				t.Error("it wrote")
			}
		})
		t.Run("a lock loses no update", func(t *testing.T) {
			var writers errgroup.Group
			for range 40 {
				writers.Go(func() error { return db.Write(ctx, func(tx *sql.Tx) error { return count(ctx, db, tx) }) })
			}
			if err, got := writers.Wait(), ask(t, db, `SELECT n FROM counter`); err != nil || got != "40" {
				t.Errorf("counted %s of 40: %v", got, err)
			}
		})
	})
}

func count(ctx context.Context, db *store.DB, tx *sql.Tx) error {
	if err := db.Lock(ctx, tx, "counter"); err != nil {
		return err
	}
	var n int
	if err := tx.QueryRowContext(ctx, `SELECT n FROM counter`).Scan(&n); err != nil {
		return err
	}
	_, err := tx.ExecContext(ctx, `UPDATE counter SET n = $1`, n+1)
	return err
}

func TestMachinesThatStartAtOnceAllMigrateAndOutliveADeadlock(t *testing.T) {
	address, ctx := storetest.Postgres(t), t.Context()
	var machines errgroup.Group
	var holding sync.WaitGroup
	holding.Add(2)
	for _, locks := range [][]string{{"a", "b"}, {"b", "a"}} {
		machines.Go(func() error {
			held := sync.OnceFunc(holding.Done)
			defer held()
			db, err := store.Open(ctx, address+"?deadlock_timeout=20ms")
			if err != nil {
				return err
			}
			defer db.Close()
			return db.Write(ctx, func(tx *sql.Tx) error {
				err := db.Lock(ctx, tx, locks[0])
				held()
				holding.Wait()
				return errors.Join(err, db.Lock(ctx, tx, locks[1]))
			})
		})
	}
	if err := machines.Wait(); err != nil {
		t.Fatal(err)
	}
}

func TestATableThatIsSmallNowIsStillReadByItsIndex(t *testing.T) {
	db := storetest.Open(t, storetest.Postgres(t))
	exec(t, db, `INSERT INTO deliveries (forge, id, received_at) VALUES ('github', 'a', 1)`)
	exec(t, db, `ANALYZE deliveries`)
	const explain = `EXPLAIN SELECT * FROM deliveries WHERE forge = 'github' AND id = 'b'`
	var writers string
	if err := db.Write(t.Context(), func(tx *sql.Tx) error { return tx.QueryRowContext(t.Context(), explain).Scan(&writers) }); err != nil {
		t.Fatal(err)
	}
	for _, plan := range []string{writers, ask(t, db, explain)} {
		if !strings.Contains(plan, "Index Scan using deliveries_pkey") {
			t.Errorf("the plan is %s", plan)
		}
	}
}

func TestANewerReleasesDatabaseIsRefused(t *testing.T) {
	for _, upgrade := range []string{
		`INSERT INTO schema_versions (version_id, is_applied) VALUES (9999, true)`,
		`INSERT INTO river_migration (line, version) VALUES ('main', 9999)`,
	} {
		storetest.Addresses(t, func(t *testing.T, address string) {
			db := storetest.Open(t, address)
			exec(t, db, upgrade)
			db.Close()
			if _, err := store.Open(t.Context(), address); !errors.Is(err, store.ErrNewer) {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestASQLiteFileIsPrivateDurableAndHasOneServer(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new folder", "a+b?c#%41.db")
	db := storetest.Open(t, path)
	files, _ := os.ReadDir(filepath.Dir(path))
	for _, file := range files {
		if info, _ := file.Info(); info.Mode().Perm() != 0o600 || !strings.HasPrefix(file.Name(), filepath.Base(path)) {
			t.Errorf("%s has mode %v", file.Name(), info.Mode())
		}
	}
	var journal, synchronous string
	err := db.Write(t.Context(), func(tx *sql.Tx) error {
		return tx.QueryRowContext(t.Context(), `SELECT * FROM pragma_journal_mode, pragma_synchronous`).Scan(&journal, &synchronous)
	})
	if err != nil || journal != "wal" || synchronous != "2" {
		t.Errorf("journal %q, synchronous %q: %v", journal, synchronous, err)
	}

	link := filepath.Join(t.TempDir(), "link")
	if err := os.Symlink(path, link); err != nil {
		t.Fatal(err)
	}
	if _, err := store.Open(t.Context(), link); !errors.Is(err, store.ErrInUse) {
		t.Errorf("a second server got %v", err)
	}
	db.Close()
	storetest.Open(t, link)
}

func TestNoErrorShowsThePassword(t *testing.T) {
	t.Chdir(t.TempDir())
	// An empty folder stands for a server that is down.
	down := "?host=" + t.TempDir()
	for address, wrong := range map[string]bool{
		"postgres://u:sesame@/db" + down:             false,
		" PostgreSQL://u:sesame@/db" + down + "\r\n": false,
		"postgres:///db" + down + "&password=sesame": false,
		"postgres://u:open@sesame@/db" + down:        true,
		"postgres://u:12/sesame@/db" + down:          true,
		"postgres://u:sesame%zz@/db" + down:          true,
		"postgres://u:sesame@/db" + down + "&port=x": true,
		"postgres:/u:sesame@/db":                     true,
		"mysql://u:sesame@/db":                       true,
		"user=u password=sesame":                     true,
		"":                                           true,
		":memory:":                                   true,
	} {
		_, err := store.Open(t.Context(), address)
		if err == nil || strings.Contains(err.Error(), "sesame") || errors.Is(err, store.ErrAddress) != wrong {
			t.Errorf("%q: %v", address, err)
		}
	}
}
