// Package all is the one table of forges. The entries reach an adapter through it, and
// nothing else does. A run is on the forge that its [config.Host] names.
package all

import (
	"context"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"time"

	"assay/internal/config"
	"assay/internal/forge"
	"assay/internal/forge/gitea"
	"assay/internal/forge/github"
	"assay/internal/forge/gitlab"
	"assay/internal/forge/rest"
)

// Kind is one kind of forge.
type Kind struct {
	Name config.ForgeName
	// Routes take its webhooks. They include PR-Agent's, so that a hook that served it needs no change.
	Routes []string
	// Proof reads how a request claims to be genuine, and gives the test of that claim.
	Proof func(http.Header) (holds func(body []byte, secret string) bool, err error)
	// ReadWebhook takes a body that has been verified.
	ReadWebhook func(header http.Header, body []byte) (forge.Webhook, error)
	// Signed is the part of a body that the proof covers. It is nil where that is all of it.
	Signed func(body []byte) []byte
	// Missed lists, oldest first, what the forge could not deliver. It is nil, or gives
	// [errors.ErrUnsupported], where that cannot be asked.
	Missed func(ctx context.Context, access Access, since time.Time) ([]Missed, error)

	// example is a pull request's address, and sign what tells one from other words.
	example string
	sign    *regexp.Regexp
	// parsePath takes an escaped path below the instance's own, which may have one if subPaths is set.
	parsePath func(path string) (repo string, number int, ok bool)
	subPaths  bool
	connect   func(ctx context.Context, access Access, repo string) (forge.Forge, error)
	// parseEvent is nil where a CI job has no event's file.
	parseEvent func(name string, payload []byte) (forge.Event, error)
	// check refuses credentials that could never work. It may be nil.
	check func(config.Host) error
}

// Kinds is the table.
var Kinds = []Kind{
	{
		Name: config.OnGitHub, Routes: []string{"/webhooks/github", "/api/v1/github_webhooks"},
		Proof: gitHubProof, ReadWebhook: github.ReadWebhook, Missed: gitHubMissed,
		example: "https://github.com/OWNER/NAME/pull/NUMBER", sign: regexp.MustCompile(`/pull`), parsePath: gitHubPath,
		connect: connectGitHub, parseEvent: github.ParseEvent, check: checkGitHub,
	},
	{
		Name: config.OnGitea, Routes: []string{"/webhooks/gitea", "/api/v1/gitea_webhooks"},
		Proof: gitea.Proof, ReadWebhook: gitea.ReadWebhook, Signed: giteaSigned,
		example: "https://GITEA/OWNER/NAME/pulls/NUMBER", sign: regexp.MustCompile(`/pulls`), parsePath: gitea.ParsePath, subPaths: true,
		connect: withToken(gitea.New), parseEvent: gitea.ParseEvent,
	},
	{
		Name: config.OnGitLab, Routes: []string{"/webhooks/gitlab", "/webhook"},
		Proof: gitlab.Proof, ReadWebhook: gitlab.ReadWebhook,
		example: "https://GITLAB/GROUP/NAME/-/merge_requests/NUMBER", sign: regexp.MustCompile(`/-/merge_requests|/merge_requests/\d`), parsePath: gitlab.ParsePath, subPaths: true,
		connect: withToken(gitlab.New),
	},
}

// Missed is a delivery that its forge never saw acknowledged.
type Missed struct {
	ID string
	// Status answered the last attempt.
	Status    int
	Redeliver func(context.Context) error
}

// Access says as whom a forge is reached, and how.
type Access struct {
	Host config.Host
	// Writes asks for the right to write, where a token is minted for the run.
	Writes bool
	// Secret is told each credential before its first use, so that it can be masked.
	Secret func(...string)
	Warn   func(line string)
	// Server is nil in a process that makes one run.
	Server *Server
}

// Server is what the connections of a long-lived process share. Its zero value is ready, and safe for concurrent use.
type Server struct{ tokens github.Tokens }

// patience is short on a server, since a job that waits in the queue holds no worker.
func (a Access) patience() time.Duration {
	if a.Server == nil {
		return 0
	}
	return 5 * time.Second
}

func kindOf(host config.Host) (Kind, error) {
	at := slices.IndexFunc(Kinds, func(k Kind) bool { return k.Name == host.Forge() })
	if at < 0 {
		return Kind{}, fmt.Errorf("this release does not know the forge %q", host.Forge())
	}
	return Kinds[at], nil
}

// Connect reaches one repository on the host's forge. Publishing needs [config.Host.RequireToken] first.
func Connect(ctx context.Context, access Access, repo string) (forge.Forge, error) {
	kind, err := kindOf(access.Host)
	if err != nil {
		return nil, err
	}
	return kind.connect(ctx, access, repo)
}

// ParseEvent reads the event's file of a CI job on the host's forge.
func ParseEvent(host config.Host, name string, payload []byte) (forge.Event, error) {
	kind, err := kindOf(host)
	if err != nil {
		return forge.Event{}, err
	}
	if kind.parseEvent == nil {
		return forge.Event{}, fmt.Errorf("a job on %s has no event's file", kind.Name)
	}
	return kind.parseEvent(name, payload)
}

// CheckCredentials refuses any that could never work.
func CheckCredentials(host config.Host) error {
	for _, kind := range Kinds {
		if kind.check == nil {
			continue
		}
		if err := kind.check(host); err != nil {
			return err
		}
	}
	return nil
}

// withToken connects an adapter that needs only an address and a token.
func withToken[Client forge.Forge](open func(rest.Options) (Client, error)) func(context.Context, Access, string) (forge.Forge, error) {
	return func(_ context.Context, a Access, repo string) (forge.Forge, error) {
		instance, err := a.Host.Instance()
		if err != nil {
			return nil, err
		}
		client, err := open(rest.Options{URL: instance.URL, Repo: repo, Token: instance.Token, Secret: a.Secret, Patience: a.patience()})
		if err != nil {
			return nil, err
		}
		return client, nil
	}
}
