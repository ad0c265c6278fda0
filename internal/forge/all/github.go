package all

import (
	"context"
	"errors"
	"net/http"
	"time"

	"assay/internal/config"
	"assay/internal/forge"
	"assay/internal/forge/github"
)

func connectGitHub(ctx context.Context, a Access, repo string) (forge.Forge, error) {
	g := a.Host.GitHub
	options := github.Options{
		API: g.API, Server: g.Server, Repo: repo,
		Token: g.Token, AppToken: g.AppToken, AppID: g.AppID, AppKey: g.AppKey, ReadOnly: !a.Writes,
		Secret: a.Secret, Warn: a.Warn, Patience: a.patience(),
	}
	if a.Server != nil {
		// A server fails where a CI job would go on without its App.
		options.Tokens, options.AppOnly = &a.Server.tokens, true
	}
	client, err := github.New(ctx, options)
	if err != nil {
		return nil, err
	}
	return client, nil
}

func gitHubPath(path string) (repo string, number int, ok bool) {
	_, repo, number, err := github.ParseURL("https://github.com" + path)
	return repo, number, err == nil
}

func checkGitHub(host config.Host) error {
	if key := host.GitHub.AppKey; key != "" {
		if err := github.CheckAppKey(key); err != nil {
			return &config.Error{Where: "app_key", Err: err}
		}
	}
	return nil
}

// gitHubProof refuses Gitea's and Forgejo's deliveries, which carry all of GitHub's headers too.
func gitHubProof(header http.Header) (func([]byte, string) bool, error) {
	if header.Get("X-Gitea-Event") != "" || header.Get("X-Forgejo-Event") != "" {
		return nil, errors.New("this delivery is Gitea's or Forgejo's; point its webhook at /webhooks/gitea")
	}
	signature, err := github.SignatureOf(header)
	return signature.Signs, err
}

func gitHubMissed(ctx context.Context, a Access, since time.Time) (list []Missed, _ error) {
	g := a.Host.GitHub
	if g.AppKey == "" {
		return nil, errors.ErrUnsupported
	}
	options := github.Options{API: g.API, AppID: g.AppID, AppKey: g.AppKey, Secret: a.Secret}
	missed, whole, err := github.MissedDeliveries(ctx, options, since)
	if err == nil && !whole {
		a.Warn("only the App's newest deliveries were searched; any that were missed before them must be redelivered from its settings page")
	}
	for _, m := range missed {
		list = append(list, Missed{m.ID, m.Status, func(ctx context.Context) error { return github.Redeliver(ctx, options, m) }})
	}
	return list, err
}
