// Package page is the operator's read-only view of the server.
package page

import (
	"log/slog"
	"net/http"

	"assay/internal/server/ledger"
	"assay/internal/server/queue"
	"assay/internal/server/store"
)

// Options are the page's.
type Options struct {
	DB     *store.DB
	Ledger *ledger.Ledger
	Queue  *queue.Queue
	// Token is asked at each request, so that it can be rotated. While it is empty there is no page.
	Token func() string
	Log   *slog.Logger
}

// New gives the handler for /admin/, which takes the whole path.
func New(opts Options) http.Handler { return http.NotFoundHandler() }
