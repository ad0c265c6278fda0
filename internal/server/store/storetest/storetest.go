// Package storetest gives tests a fresh database of each kind.
package storetest

import (
	"context"
	"crypto/rand"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"assay/internal/server/store"
)

// Each runs a test on a fresh SQLite file, and on a fresh PostgreSQL database.
func Each(t *testing.T, test func(*testing.T, *store.DB)) {
	t.Helper()
	Addresses(t, func(t *testing.T, address string) { test(t, Open(t, address)) })
}

// Addresses is Each for a test that opens the database itself, or has the binary do so.
func Addresses(t *testing.T, test func(t *testing.T, address string)) {
	t.Helper()
	t.Run("sqlite", func(t *testing.T) { test(t, SQLite(t)) })
	t.Run("postgres", func(t *testing.T) { test(t, Postgres(t)) })
}

// Open opens a database until the test ends.
func Open(t testing.TB, address string) *store.DB {
	t.Helper()
	db, err := store.Open(t.Context(), address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := db.Close(); err != nil {
			t.Errorf("closing the database: %v", err)
		}
	})
	return db
}

// SQLite is the path of a file that does not exist yet.
func SQLite(t testing.TB) string { return filepath.Join(t.TempDir(), "assay.db") }

// Postgres is the address of an empty database on the server that CI_POSTGRES_URL names.
func Postgres(t testing.TB) string {
	t.Helper()
	server := os.Getenv("CI_POSTGRES_URL")
	if server == "" {
		if os.Getenv("CI_REQUIRE_TOOLS") == "1" {
			t.Fatal("CI_POSTGRES_URL must name a PostgreSQL server")
		}
		t.Skip("CI_POSTGRES_URL names no PostgreSQL server")
	}
	address, err := url.Parse(server)
	if err != nil {
		t.Fatal("CI_POSTGRES_URL is not an address")
	}
	name := "test_" + strings.ToLower(rand.Text())
	administer(t, server, "CREATE DATABASE "+name)
	t.Cleanup(func() { administer(t, server, "DROP DATABASE "+name+" WITH (FORCE)") })
	address.Path = "/" + name
	return address.String()
}

func administer(t testing.TB, server, statement string) {
	t.Helper()
	ctx := context.WithoutCancel(t.Context())
	conn, err := pgx.Connect(ctx, server)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(ctx)
	if _, err := conn.Exec(ctx, statement); err != nil {
		t.Fatal(err)
	}
}
