package server

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"assay/internal/config"
	"assay/internal/secret"
	"assay/internal/server/store"
)

// secrets follows the files that credentials come from. One goroutine rereads, and any may ask.
type secrets struct {
	current atomic.Pointer[credentials]
	// complaint is the last that was logged, so that a broken file is named once.
	complaint string
}

type credentials struct {
	host   config.Host
	masker *secret.Masker
	// earlierWebhook is accepted until graceEnds.
	earlierWebhook string
	graceEnds      time.Time
}

func newSecrets(host config.Host) *secrets {
	s := &secrets{}
	s.current.Store(&credentials{host: host, masker: secret.NewMasker(host.Secrets...)})
	return s
}

func (s *secrets) host() config.Host { return s.current.Load().host }

func (s *secrets) mask(text string) string { return s.current.Load().masker.Mask(text) }

// webhook lists the secrets that a delivery may be signed with.
func (s *secrets) webhook(now time.Time) []string {
	c := s.current.Load()
	if now.Before(c.graceEnds) {
		return []string{c.host.Server.WebhookSecret, c.earlierWebhook}
	}
	return []string{c.host.Server.WebhookSecret}
}

func (s *secrets) reread(log *slog.Logger, now time.Time) {
	next := *s.current.Load()
	host, changed, err := next.host.Reread(checkCredentials)
	if complaint := errors.Join(err, errors.New("the last good value stays in use")).Error(); complaint != s.complaint {
		if s.complaint = complaint; err != nil {
			log.Warn(complaint)
		}
	}
	if len(changed) == 0 {
		return
	}
	if earlier := next.host.Server.WebhookSecret; earlier != host.Server.WebhookSecret {
		next.earlierWebhook, next.graceEnds = earlier, now.Add(host.Server.WebhookGrace)
	}
	next.host, next.masker = host, secret.NewMasker(host.Secrets...)
	s.current.Store(&next)
	for _, key := range changed {
		log.Info("rotated", "setting", key)
	}
	if slices.Contains(changed, "state_key") {
		log.Warn("the state's key changed, so each open pull request's next review starts afresh, and its offered patches lapse")
	}
	if slices.Contains(changed, "database") {
		log.Warn("the database's address changed; restart the server to use it")
	}
}

// keepStateKey gives the key for a host that chose none. One derived from the App's or the
// model's would void every pull request's state whenever that was rotated.
func keepStateKey(ctx context.Context, db *store.DB) (key string, err error) {
	err = db.Write(ctx, func(tx *sql.Tx) error {
		return tx.QueryRowContext(ctx, `INSERT INTO server_values (name, value) VALUES ('state_key', $1)
			ON CONFLICT (name) DO UPDATE SET value = server_values.value RETURNING value`, rand.Text()+rand.Text()).Scan(&key)
	})
	return key, err
}
