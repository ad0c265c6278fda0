package run

import (
	"context"
	"time"

	"assay/internal/forge"
	"assay/internal/forge/github"
)

// GitHub connects to one repository on the host's GitHub.
func (r Runner) GitHub(ctx context.Context, repo string, publish bool) (forge.Forge, error) {
	g := r.Host.GitHub
	options := github.Options{
		API: g.API, Server: g.Server, Repo: repo,
		Token: g.Token, AppToken: g.AppToken, AppID: g.AppID, AppKey: g.AppKey, ReadOnly: !publish || r.DryRun,
		Secret: r.Masker.Add, Warn: r.Warn, AppOnly: r.AppOnly,
	}
	if r.Shared != nil {
		// A job that waits in the queue holds no worker.
		options.Tokens, options.Patience = &r.Shared.tokens, 5*time.Second
	}
	client, err := github.New(ctx, options)
	if err != nil {
		return nil, err
	}
	return client, nil
}
