// Package page is the operator's read-only view of the server. It has no script and no
// outside asset, and what it shows of a change stays text.
package page

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"time"

	"assay/internal/server/ledger"
	"assay/internal/server/queue"
	"assay/internal/server/store"
)

const (
	root   = "/admin/"
	policy = "default-src 'none'; style-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
	// patience bounds one request's queries.
	patience = 10 * time.Second
)

// Options are the page's.
type Options struct {
	DB     *store.DB
	Ledger *ledger.Ledger
	Queue  *queue.Queue
	// Token is asked at each request, so that it can be rotated. There is no page while it is empty or too short.
	Token func() string
	Log   *slog.Logger
}

type site struct {
	Options
	door   *door
	routes *http.ServeMux
}

// New gives the handler for /admin/, which takes the whole path.
func New(opts Options) http.Handler {
	s := &site{Options: opts, door: newDoor(opts.Token, opts.Log), routes: http.NewServeMux()}
	s.routes.Handle("GET "+root+"{$}", s.show(s.overview))
	s.routes.Handle("GET "+root+"runs", s.show(s.runs))
	s.routes.Handle("GET "+root+"runs/{id}", s.show(s.run))
	s.routes.HandleFunc("GET "+root+"style.css", serveStylesheet)
	s.routes.Handle("GET "+root, s.show(func(*http.Request) (view, error) {
		return view{}, problem{http.StatusNotFound, "There is no such page."}
	}))
	return s
}

func (s *site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	h := w.Header()
	h.Set("Content-Security-Policy", policy)
	h.Set("Cache-Control", "no-store")
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("Referrer-Policy", "no-referrer")
	h.Set("Cross-Origin-Resource-Policy", "same-origin")
	if !s.door.admits(w, r) {
		return
	}
	ctx, cancel := context.WithTimeout(r.Context(), patience)
	defer cancel()
	s.routes.ServeHTTP(w, r.WithContext(ctx))
}

// problem is an error that is fit to show.
type problem struct {
	status int
	advice string
}

func (p problem) Error() string { return p.advice }

// show answers with a whole view or with a problem, and never with figures that are partly missing.
func (s *site) show(gather func(*http.Request) (view, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		status := http.StatusOK
		v, err := gather(r)
		if err != nil {
			p, known := errors.AsType[problem](err)
			if !known {
				s.Log.Error("the admin page could not read the database", "error", err)
				p = problem{http.StatusServiceUnavailable, "The database could not be read. The server's log has the cause."}
			}
			status, v = p.status, view{Title: http.StatusText(p.status), Problem: p.advice}
		}
		body, err := v.render()
		if err != nil {
			s.Log.Error("the admin page could not be drawn", "error", err)
			http.Error(w, "The page could not be drawn. The server's log has the cause.", http.StatusInternalServerError)
			return
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.WriteHeader(status)
		_, _ = w.Write(body) // A reader who has left needs no answer.
	}
}
