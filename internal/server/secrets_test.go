package server

import (
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"assay/internal/config"
	"assay/internal/forge"
	"assay/internal/server/queue"
	"assay/internal/server/store"
	"assay/internal/server/store/storetest"
)

func TestThePreviousWebhookSecretLastsForItsGrace(t *testing.T) {
	path := filepath.Join(t.TempDir(), "secret")
	write := func(text string) {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	write("first-secret")
	host, err := config.LoadHost("", config.Env{"ASSAY_WEBHOOK_SECRET_FILE": path}, nil)
	if err != nil {
		t.Fatal(err)
	}
	var logged strings.Builder
	s, log, now := newSecrets(host), slog.New(slog.NewTextHandler(&logged, nil)), time.Now()
	for _, step := range []struct {
		holds string
		after time.Duration
		want  []string
	}{
		{"", 0, []string{"first-secret"}},
		{"", time.Second, []string{"first-secret"}},
		{"second-secret", 0, []string{"second-secret", "first-secret"}},
		{"second-secret", 59 * time.Minute, []string{"second-secret", "first-secret"}},
		{"second-secret", time.Minute, []string{"second-secret"}},
	} {
		write(step.holds)
		now = now.Add(step.after)
		if s.reread(log, now); !slices.Equal(s.webhook(config.OnGitHub, now), step.want) {
			t.Errorf("after %+v the secrets are %q", step, s.webhook(config.OnGitHub, now))
		}
	}
	if masked := s.mask("first-secret second-secret"); strings.Contains(masked, "-secret") || strings.Count(logged.String(), "the file is empty") != 1 {
		t.Errorf("masked as %q, with the log\n%s", masked, &logged)
	}
}

func TestEveryServerOfADatabaseHasOneStateKey(t *testing.T) {
	var keys []string
	storetest.Each(t, func(t *testing.T, db *store.DB) {
		first, err := keepStateKey(t.Context(), db)
		second, _ := keepStateKey(t.Context(), db)
		if err != nil || len(first) < 32 || first != second || slices.Contains(keys, first) {
			t.Errorf("the keys are %q and %q: %v", first, second, err)
		}
		keys = append(keys, first)
	})
}

func TestACommentOlderThanTheQueuesMemoryGetsNoJob(t *testing.T) {
	q, err := queue.Open(t.Context(), queue.Options{DB: storetest.Open(t, storetest.SQLite(t))})
	if err != nil {
		t.Fatal(err)
	}
	host, err := config.LoadHost("", config.Env{"ASSAY_ALLOWED_OWNERS": "*"}, nil)
	if err != nil {
		t.Fatal(err)
	}
	s := &server{Options: Options{Host: host}, queue: q, settings: config.Server{Retention: 100 * time.Hour}}
	for age, want := range map[time.Duration]outcome{99 * time.Hour: queued, 101 * time.Hour: ignored} {
		event := forge.Event{Kind: forge.Commented, Repo: "a/b", Number: 1, Body: "/review", Sender: forge.User{Person: true}, At: time.Now().Add(-age)}
		if got, _, err := s.admit(t.Context(), queue.Delivery{Forge: "github", ID: age.String(), Event: event}, "job of "+age.String()); got != want {
			t.Errorf("at %v old it is %v: %v", age, got, err)
		}
	}
}
