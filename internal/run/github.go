package run

import (
	"context"

	"assay/internal/forge"
	"assay/internal/forge/github"
)

// GitHub connects to one repository on the host's GitHub.
func (r Runner) GitHub(ctx context.Context, repo string, publish bool) (forge.Forge, error) {
	g := r.Host.GitHub
	options := github.Options{
		API: g.API, Server: g.Server, Repo: repo,
		Token: g.Token, AppToken: g.AppToken, AppID: g.AppID, AppKey: g.AppKey, ReadOnly: !publish || r.DryRun,
		Secret: r.Masker.Add, Warn: r.Warn,
	}
	client, err := github.New(ctx, options)
	if err != nil {
		return nil, err
	}
	return client, nil
}
