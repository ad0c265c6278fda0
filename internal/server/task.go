package server

import (
	"context"
	"log/slog"
	"strings"
	"time"

	"assay/internal/audit"
	"assay/internal/config"
	"assay/internal/forge/all"
	"assay/internal/run"
	"assay/internal/secret"
)

// A task has the credentials of the moment, and a masker and a log of its own. So the
// tokens that it mints and the secrets that it finds are forgotten with it.
type task struct {
	runner run.Runner
	log    *slog.Logger
}

func (s *server) newTask(forge config.ForgeName, attrs ...slog.Attr) task {
	host := s.secrets.host().On(forge)
	if !host.Server.OwnStateKey {
		host.StateKey = s.stateKey
	}
	masker := secret.NewMasker(host.Secrets...)
	masker.Add(host.StateKey)
	log := slog.New(s.NewLog(masker.Mask).Handler().WithAttrs(attrs))
	return task{log: log, runner: run.Runner{
		Host: host, Masker: masker, Warn: func(line string) { log.Warn(line) }, Unattended: true,
		Ledger: s.ledger, Shared: s.shared, Cache: s.cache,
	}}
}

func (s *server) access(t task) all.Access {
	return all.Access{Host: t.runner.Host, Writes: true, Secret: t.runner.Masker.Add, Warn: t.runner.Warn, Server: &s.forges}
}

func (s *server) openAudit(log *slog.Logger, mask func(string) string) (*audit.Log, error) {
	return audit.Open(audit.Options{Path: s.Host.AuditLog, Mirror: mirror{log.Handler()}, Mask: mask})
}

// mirror makes each line of the record a message of the log. Unlike a logger, it tells of a failure to write.
type mirror struct{ handler slog.Handler }

func (m mirror) Write(line []byte) (int, error) {
	return len(line), m.handler.Handle(context.Background(), slog.NewRecord(time.Now(), slog.LevelInfo, strings.TrimSuffix(string(line), "\n"), 0))
}

// masked is an error that may be stored and logged where the task's secrets are not known.
type masked struct {
	error
	text string
}

func (m masked) Error() string { return m.text }
func (m masked) Unwrap() error { return m.error }

func (t task) mask(err error) error {
	if err == nil {
		return nil
	}
	return masked{err, t.runner.Masker.Mask(err.Error())}
}
