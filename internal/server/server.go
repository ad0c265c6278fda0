// Package server is the webhook entry: signed deliveries in, a durable queue, and runs out.
package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"assay/internal/config"
	"assay/internal/forge/all"
	"assay/internal/git"
	"assay/internal/run"
	"assay/internal/server/history"
	"assay/internal/server/ledger"
	"assay/internal/server/page"
	"assay/internal/server/queue"
	"assay/internal/server/store"
	"assay/internal/wait"
)

// Options are a server's.
type Options struct {
	Host config.Host
	// NewLog gives a log whose every text goes through mask.
	NewLog  func(mask func(string) string) *slog.Logger
	Version string
}

type server struct {
	Options
	// settings are those of the start. What can be rotated is in secrets.
	settings config.Server
	secrets  *secrets
	log      *slog.Logger
	metrics  *metrics

	db       *store.DB
	queue    *queue.Queue
	ledger   *ledger.Ledger
	cache    *git.Cache
	shared   *run.Shared
	forges   all.Server
	stateKey string

	bodies   *bodies
	draining atomic.Bool
	// storeFailed is set from a failure of the database until it takes a write again.
	storeFailed atomic.Bool
	// missing asks for a search for missed deliveries.
	missing chan struct{}
}

// Run serves until ctx ends, and then drains. It returns nil after a drain.
func Run(ctx context.Context, opts Options) error {
	s := &server{Options: opts, settings: opts.Host.Server, shared: run.NewShared(), bodies: newBodies(), missing: make(chan struct{}, 1)}
	s.secrets = newSecrets(opts.Host)
	s.log = opts.NewLog(s.secrets.mask)
	if err := all.CheckCredentials(opts.Host); err != nil {
		return err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", s.settings.Listen)
	if err != nil {
		return &config.Error{Where: "--listen", Err: err}
	}
	defer listener.Close()

	if s.db, err = store.Open(ctx, s.settings.Database); errors.Is(err, store.ErrAddress) {
		return &config.Error{Where: "--database", Err: err}
	} else if err != nil {
		return err
	}
	defer s.db.Close()
	if err := s.open(ctx); err != nil {
		return err
	}
	return s.serve(ctx, listener)
}

// open fails now for what would fail every job.
func (s *server) open(ctx context.Context) (err error) {
	record, err := s.openAudit(s.log, s.secrets.mask)
	if err != nil {
		return err
	}
	defer record.Close()
	if s.cache, err = git.OpenCache(s.settings.CacheDir, s.settings.CacheBytes); err != nil {
		return &config.Error{Where: "ASSAY_CACHE_DIR", Err: err}
	}
	if s.stateKey, err = keepStateKey(ctx, s.db); err != nil {
		return fmt.Errorf("keep the state's key: %w", err)
	}
	s.ledger = ledger.New(s.db, s.Host)
	s.queue, err = queue.Open(ctx, queue.Options{
		DB: s.db, Log: s.log, Workers: s.settings.Workers, Settle: s.settings.Settle, Backoff: s.settings.Backoff,
		Attempts: s.settings.Attempts, Lease: s.settings.Lease, Timeout: s.settings.JobTimeout,
		Work: s.work, GiveUp: s.giveUp, Retention: s.settings.Retention, Sweep: s.sweep,
	})
	s.metrics = newMetrics(s.queue, s.ledger, s.cache, s.Version, s.settings.Forges)
	return err
}

func (s *server) sweep(ctx context.Context) error {
	return errors.Join(s.ledger.Sweep(ctx), history.Sweep(ctx, s.db, s.settings.Retention))
}

func (s *server) routes() http.Handler {
	mux := http.NewServeMux()
	for _, f := range all.Kinds {
		for _, path := range f.Routes {
			mux.Handle("POST "+path, s.intake(f))
			mux.Handle("POST "+path+"/{$}", s.intake(f))
		}
	}
	alive := func(w http.ResponseWriter, _ *http.Request) { say(w, http.StatusOK, "ok") }
	mux.HandleFunc("GET /healthz", alive)
	mux.HandleFunc("GET /{$}", alive) // Probes that were set up for PR-Agent ask here.
	mux.HandleFunc("GET /readyz", s.ready)
	mux.Handle("GET /metrics", s.metrics.handler())
	mux.Handle("/admin/", page.New(page.Options{
		DB: s.db, Ledger: s.ledger, Queue: s.queue, Log: s.log, Token: func() string { return s.secrets.host().Server.AdminToken },
	}))
	return mux
}

func say(w http.ResponseWriter, status int, text string) { http.Error(w, text, status) }

func (s *server) serve(ctx context.Context, listener net.Listener) error {
	// Jobs and requests outlive the signal.
	lasting := context.WithoutCancel(ctx)
	if err := s.queue.Start(lasting); err != nil {
		return fmt.Errorf("start the queue: %w", err)
	}
	web := &http.Server{
		Handler: s.routes(), ErrorLog: slog.NewLogLogger(s.log.Handler(), slog.LevelWarn), MaxHeaderBytes: 32 << 10,
		ReadTimeout: s.settings.ReadTimeout, WriteTimeout: s.settings.ReadTimeout + 30*time.Second, IdleTimeout: 90 * time.Second,
	}
	failed := make(chan error, 1)
	go func() { failed <- web.Serve(listener) }()
	s.log.Info("listening", "address", listener.Addr().String(), "version", s.Version, "workers", s.settings.Workers, "forges", fmt.Sprint(s.settings.Forges))
	if s.Host.Model.Name == "" && !s.Host.RulesOnly || s.Host.Model.MissingKey != "" {
		s.log.Warn("no model can be asked, so every review will be incomplete; set ASSAY_MODEL and its key, or ASSAY_RULES_ONLY=true")
	}

	ctx, stop := context.WithCancel(ctx)
	var chores sync.WaitGroup
	chores.Go(func() { wait.Every(ctx, time.Second, func() { s.secrets.reread(s.log, time.Now()) }) })
	chores.Go(func() { wait.Every(ctx, time.Second, func() { s.recoverStore(ctx) }) })
	chores.Go(func() { s.catchUp(ctx) })
	var err error
	select {
	case <-ctx.Done():
	case err = <-failed:
	}
	stop()
	s.drain(lasting, web)
	chores.Wait()
	return err
}

// drain goes on storing deliveries while jobs finish, since a forge does not send one again by itself.
func (s *server) drain(ctx context.Context, web *http.Server) {
	s.draining.Store(true)
	s.log.Info("draining", "seconds", s.settings.DrainTime.Seconds())
	jobs, cancel := context.WithTimeout(ctx, s.settings.DrainTime)
	defer cancel()
	if err := s.queue.Drain(jobs); err != nil {
		s.log.Warn("jobs that had not finished will be tried again", "error", err)
	}
	requests, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	if web.Shutdown(requests) != nil {
		web.Close()
	}
	s.log.Info("stopped")
}
