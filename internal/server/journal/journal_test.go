package journal

import (
	"database/sql"
	"testing"

	"assay/internal/server/store"
	"assay/internal/server/store/storetest"
)

func TestAJournalKeepsTheLatestBytesAndGoesWithItsDelivery(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.DB) {
		exec := func(statement string) {
			t.Helper()
			if err := db.Write(t.Context(), func(tx *sql.Tx) error { _, err := tx.ExecContext(t.Context(), statement); return err }); err != nil {
				t.Fatal(err)
			}
		}
		holds := func(j Journal, want string) {
			t.Helper()
			if got, err := j.Load(t.Context()); err != nil || string(got) != want {
				t.Fatalf("holds %q, want %q: %v", got, want, err)
			}
		}
		exec(`INSERT INTO deliveries (forge, id, received_at) VALUES ('github', 'a', 0)`)
		j := Journal{db, "github", "a"}
		for _, progress := range []string{"0123", "\x00\xff"} {
			if err := j.Save(t.Context(), []byte(progress)); err != nil {
				t.Fatal(err)
			}
			holds(j, progress)
		}
		holds(Journal{db, "github", "b"}, "")
		exec(`DELETE FROM deliveries`)
		holds(j, "")
	})
}
