package server

import (
	"context"
	"net/http"
	"time"

	"assay/internal/config"
	"assay/internal/forge"
	"assay/internal/run"
	"assay/internal/server/queue"
)

// A codeHost is all that the server knows of one kind of forge.
type codeHost interface {
	// name is stored with each delivery, so it never changes.
	name() string
	routes() []string
	// check refuses credentials that could never work.
	check(config.Host) error
	// proof reads how a request claims to be genuine, and gives the test of that claim.
	proof(http.Header) (holds func(body []byte, secret string) bool, err error)
	// read takes a body that has been verified.
	read(header http.Header, body []byte) (queue.Delivery, error)
	connect(ctx context.Context, r run.Runner, repo string) (repository, error)
	// missed lists, oldest first, what the forge could not deliver. Where that cannot be asked, it gives [errors.ErrUnsupported].
	missed(ctx context.Context, r run.Runner, since time.Time) ([]missedDelivery, error)
}

type repository interface {
	forge.Forge
	// Pusher is whoever moved a pull request to its head.
	Pusher(context.Context, forge.PullRequest) (forge.User, error)
}

type missedDelivery struct {
	id string
	// status answered the last attempt.
	status    int
	redeliver func(context.Context) error
}

var forges = []codeHost{gitHub{}}

func checkCredentials(host config.Host) error {
	for _, f := range forges {
		if err := f.check(host); err != nil {
			return err
		}
	}
	return nil
}
