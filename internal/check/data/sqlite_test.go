package data

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/ncruces/go-sqlite3"

	"assay/internal/check"
	"assay/internal/check/checktest"
)

const (
	counting  = "WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c) "
	ordersSQL = `CREATE TABLE orders(id INTEGER, status TEXT, updated TEXT, note TEXT);
		INSERT INTO orders VALUES (1, 'open', '2026-01-05', 'café'), (2, 'closed', '2026-03-01 10:00:00', NULL),
			(3, 'open', '2025-12-31', 's3cr3t'), (4, 'open', NULL, ' ');
		CREATE VIEW "odd ""name'" AS SELECT id / 2.0 AS "a""b" FROM orders;
		CREATE VIEW endless AS ` + counting + `SELECT n FROM c;
		CREATE VIEW nosy AS SELECT * FROM pragma_database_list;`
)

// database makes f.db and f.csv in a folder, and leaves the database open.
func database(t *testing.T, setup string) (in *check.Snapshot, dir string, db *sqlite3.Conn) {
	t.Helper()
	dir = t.TempDir()
	db, err := sqlite3.Open(filepath.Join(dir, "f.db"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	if err := db.Exec("PRAGMA synchronous = off;" + setup + ordersSQL); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(dir, "f.csv"), []byte(orders), 0o600); err != nil {
		t.Fatal(err)
	}
	return &check.Snapshot{Files: os.DirFS(dir)}, dir, db
}

func TestSQLiteTables(t *testing.T) {
	in, _, _ := database(t, "")
	expectOrders(t, in, "f.db#orders")
	expect(t, in, map[string]string{
		`domain:f.db#odd "name'::a"b::{0.5,1.0,1.5,2.0}`: "PASS",
		"rowcount:f.db#ORDERS::== 4":                     "PASS",
		"rowcount:f.db#users::>= 0":                      "FAIL table_missing",
		"rowcount:f.db#orders WHERE 0::== 0":             "FAIL table_missing",
		"rowcount:f.db#nosy::>= 0":                       "ERROR query_failed",
	})
	expect(t, checktest.Files("f.db", orders), map[string]string{"rowcount:f.db#orders::>= 0": "ERROR query_failed"})
}

func TestReconcile(t *testing.T) {
	in, _, _ := database(t, "")
	const query = "reconcile:csv:f.csv~~sqlite:f.db::"
	expect(t, in, map[string]string{
		query + "SELECT count(*) FROM orders; -- all":  "PASS",
		query + "SELECT 4.0":                           "PASS",
		query + "SELECT '4'":                           "FAIL reconcile mismatch: the 4 rows of f.csv against the query of f.db",
		query + "SELECT note FROM orders WHERE id = 3": "FAIL",
		query + "SELECT NULL":                          "FAIL",
		query + "SELECT 4 WHERE 0":                     "ERROR query_failed: it returned no row",
		query + "SELECT 4 FROM users":                  "ERROR query_failed: sqlite3: SQL logic error: no such table: users",

		query + "SELECT json_extract('{}', note) FROM orders WHERE id = 3": "ERROR query_failed",

		"reconcile:csv:f.db#orders~~csv:f.csv":                                                   "PASS",
		"reconcile:sqlite:f.db::SELECT 9007199254740993~~sqlite:f.db::SELECT 9007199254740992.0": "FAIL",
		"reconcile:sqlite:f.db::SELECT 'a'~~sqlite:f.db::SELECT lower('A')":                      "PASS",
	})
}

func TestAQueryOnlyReads(t *testing.T) {
	// The memory limit must come first, however slow the machine.
	defer func(limit time.Duration) { queryDeadline = limit }(queryDeadline)
	queryDeadline = time.Minute
	in, dir, _ := database(t, "")
	other := sqlite3.Quote(filepath.Join(dir, "other.db"))
	for query, want := range map[string]string{
		"DELETE FROM orders RETURNING 4":       "ERROR query_failed: sqlite3: authorization denied",
		"ATTACH " + other + " AS other":        "ERROR query_failed: sqlite3: authorization denied",
		"PRAGMA page_count":                    "ERROR query_failed: sqlite3: authorization denied",
		"CREATE TEMP TABLE t(a)":               "ERROR query_failed: sqlite3: authorization denied",
		"VACUUM INTO " + other:                 "ERROR query_failed: want exactly one",
		"SELECT 4; SELECT 5":                   "ERROR query_failed: want exactly one",
		"SELECT 4; DROP TABLE orders":          "ERROR query_failed: want exactly one",
		"-- nothing":                           "ERROR query_failed: want exactly one",
		"SELECT load_extension(" + other + ")": "ERROR query_failed",
		"SELECT length(randomblob(9999999))":   "ERROR table_too_large: a cell",
		counting + "SELECT printf('%900000d', n) AS s FROM c ORDER BY s": "ERROR query_failed: SQLite needs over",
	} {
		expect(t, in, map[string]string{"reconcile:csv:f.csv~~sqlite:f.db::" + query: want})
	}
	if files, _ := os.ReadDir(dir); len(files) != 2 {
		t.Errorf("the folder holds %v", files)
	}
}

func TestAQueryIsStoppedAtItsDeadline(t *testing.T) {
	defer func(limit time.Duration) { queryDeadline = limit }(queryDeadline)
	queryDeadline = 300 * time.Millisecond
	in, _, _ := database(t, "")
	const stopped = "ERROR query_timeout"
	expect(t, in, map[string]string{
		"reconcile:csv:f.csv~~sqlite:f.db::" + counting + "SELECT count(*) FROM c": stopped,
		"nullrate:f.db#endless::n::== 0":                                           stopped,
		// SQLite cannot interrupt one call of a function, and this one takes minutes.
		"reconcile:csv:f.csv~~sqlite:f.db::SELECT printf('%900000s', '') GLOB '*' || printf('%40000s', 'x')": stopped,
	})
}

func TestAChildHasNoEnvironmentAndEndsByItself(t *testing.T) {
	_, dir, _ := database(t, "")
	file, err := os.Open(filepath.Join(dir, "f.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
	defer cancel()
	child, _, err := startChild(ctx, file, request{Table: "endless", Lifetime: 50 * time.Millisecond})
	if err != nil {
		t.Fatal(err)
	}
	if err := child.Wait(); child.ProcessState.ExitCode() != 1 || len(child.Environ()) > 0 {
		t.Errorf("it ended with %v, and had %d variables", err, len(child.Environ()))
	}
}

func TestADatabaseWithAWriteAheadLog(t *testing.T) {
	in, _, db := database(t, "PRAGMA journal_mode = wal;")
	expect(t, in, map[string]string{"rowcount:f.db#orders::== 4": "ERROR database_busy: f.db-wal"})
	if err := db.Exec("PRAGMA wal_checkpoint(truncate)"); err != nil {
		t.Fatal(err)
	}
	expect(t, in, map[string]string{"rowcount:f.db#orders::== 4": "PASS"})
}
