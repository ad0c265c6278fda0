package server

import (
	"context"
	"crypto/rand"
	"database/sql"
	"net/http"
	"strings"
	"time"
)

const probeTimeout = 2 * time.Second

// ready says whether deliveries should be sent here.
func (s *server) ready(w http.ResponseWriter, r *http.Request) {
	switch {
	case s.draining.Load():
		say(w, http.StatusServiceUnavailable, "draining")
	case s.storeFailed.Load() || !s.reachesStore(r.Context()):
		say(w, http.StatusServiceUnavailable, "the database is down or full")
	default:
		say(w, http.StatusOK, "ready")
	}
}

func (s *server) reachesStore(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), probeTimeout)
	defer cancel()
	err := s.db.Reader().PingContext(ctx)
	if err != nil && !s.storeFailed.Swap(true) {
		s.log.Error("the database does not answer", "error", err)
	}
	return err == nil
}

// recoverStore tries a write of its own, as no delivery may come to a server that is not ready.
// It is larger than most, so that the last bytes of a full disk do not pass for room.
func (s *server) recoverStore(ctx context.Context) {
	if !s.storeFailed.Load() {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	err := s.db.Write(ctx, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, `INSERT INTO server_values (name, value) VALUES ('probe', $1)
			ON CONFLICT (name) DO UPDATE SET value = excluded.value`, strings.Repeat(rand.Text(), 4<<10))
		return err
	})
	if err == nil {
		s.storeFailed.Store(false)
		s.log.Info("the database takes writes again")
		s.askForMissed()
	}
}
