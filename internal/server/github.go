package server

import (
	"context"
	"errors"
	"net/http"
	"time"

	"assay/internal/config"
	"assay/internal/forge/github"
	"assay/internal/run"
	"assay/internal/server/queue"
)

type gitHub struct{}

func (gitHub) name() string { return "github" }

// routes include PR-Agent's, so that an App that served it needs no change.
func (gitHub) routes() []string { return []string{"/webhooks/github", "/api/v1/github_webhooks"} }

func (gitHub) check(host config.Host) error {
	if key := host.GitHub.AppKey; key != "" {
		if err := github.CheckAppKey(key); err != nil {
			return &config.Error{Where: "app_key", Err: err}
		}
	}
	return nil
}

func (gitHub) proof(header http.Header) (func([]byte, string) bool, error) {
	signature, err := github.SignatureOf(header)
	return signature.Signs, err
}

func (g gitHub) read(header http.Header, body []byte) (queue.Delivery, error) {
	hook, err := github.ReadWebhook(header, body)
	return queue.Delivery{Forge: g.name(), ID: hook.ID, Event: hook.Event, Member: hook.Member}, err
}

// connect fails where a CI job would go on without its App.
func (gitHub) connect(ctx context.Context, r run.Runner, repo string) (repository, error) {
	r.AppOnly = true
	f, err := r.GitHub(ctx, repo, true)
	if err != nil {
		return nil, err
	}
	return f.(repository), nil
}

func (gitHub) missed(ctx context.Context, r run.Runner, since time.Time) (list []missedDelivery, _ error) {
	g := r.Host.GitHub
	if g.AppKey == "" {
		return nil, errors.ErrUnsupported
	}
	options := github.Options{API: g.API, AppID: g.AppID, AppKey: g.AppKey, Secret: r.Masker.Add}
	missed, whole, err := github.MissedDeliveries(ctx, options, since)
	if err == nil && !whole {
		r.Warn("only the App's newest deliveries were searched; any that were missed before them must be redelivered from its settings page")
	}
	for _, m := range missed {
		list = append(list, missedDelivery{m.ID, m.Status, func(ctx context.Context) error { return github.Redeliver(ctx, options, m) }})
	}
	return list, err
}
