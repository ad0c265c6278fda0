package server

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"assay/internal/config"
	"assay/internal/forge/all"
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
	host    config.Host
	masker  *secret.Masker
	earlier map[config.ForgeName]earlierSecret
}

// earlierSecret is a webhook's, and is accepted until its grace ends.
type earlierSecret struct {
	text      string
	graceEnds time.Time
}

func newSecrets(host config.Host) *secrets {
	s := &secrets{}
	s.current.Store(&credentials{host: host, masker: secret.NewMasker(host.Secrets...), earlier: map[config.ForgeName]earlierSecret{}})
	return s
}

func (s *secrets) host() config.Host { return s.current.Load().host }

func (s *secrets) mask(text string) string { return s.current.Load().masker.Mask(text) }

// webhook lists the secrets that one forge's delivery may be signed with.
func (s *secrets) webhook(forge config.ForgeName, now time.Time) []string {
	c := s.current.Load()
	secrets := []string{c.host.On(forge).WebhookSecret()}
	if earlier := c.earlier[forge]; now.Before(earlier.graceEnds) {
		return append(secrets, earlier.text)
	}
	return secrets
}

func (s *secrets) reread(log *slog.Logger, now time.Time) {
	next := *s.current.Load()
	host, changed, err := next.host.Reread(all.CheckCredentials)
	if complaint := errors.Join(err, errors.New("the last good value stays in use")).Error(); complaint != s.complaint {
		if s.complaint = complaint; err != nil {
			log.Warn(complaint)
		}
	}
	if len(changed) == 0 {
		return
	}
	next.earlier = maps.Clone(next.earlier)
	for _, f := range all.Kinds {
		if earlier := next.host.On(f.Name).WebhookSecret(); earlier != host.On(f.Name).WebhookSecret() {
			next.earlier[f.Name] = earlierSecret{earlier, now.Add(host.Server.WebhookGrace)}
		}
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
