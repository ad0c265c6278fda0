package server

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"assay/internal/config"
	"assay/internal/forge/all"
	"assay/internal/server/queue"
	"assay/internal/server/store/storetest"
)

func hostWith(t *testing.T, variables string) config.Host {
	t.Helper()
	host, err := config.LoadServerHost("", config.ParseEnv(strings.Fields("HOME=/nowhere ASSAY_WEBHOOK_SECRET=shared ASSAY_ALLOWED_OWNERS=* "+variables)), nil)
	if err != nil {
		t.Fatal(err)
	}
	return host
}

// asGitea is a delivery with all the headers that Gitea sends, GitHub's among them.
func asGitea(route, secret string) *http.Request {
	const body = `{"repository": {"full_name": "octo/demo"}, "sender": {"login": "kit", "id": 2}}`
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(body))
	r := httptest.NewRequestWithContext(context.Background(), http.MethodPost, route, strings.NewReader(body))
	for _, name := range []string{"Gitea", "Gogs", "GitHub"} {
		r.Header.Set("X-"+name+"-Event", "push")
		r.Header.Set("X-"+name+"-Event-Type", "push")
		r.Header.Set("X-"+name+"-Delivery", "d1")
	}
	r.Header.Set("Content-Type", "application/json")
	r.Header.Set("X-Gitea-Signature", fmt.Sprintf("%x", mac.Sum(nil)))
	r.Header.Set("X-Hub-Signature-256", fmt.Sprintf("sha256=%x", mac.Sum(nil)))
	return r
}

func TestADeliveryCountsOnlyOnItsOwnForgesRoute(t *testing.T) {
	const gitea = "GITEA_URL=http://localhost:1 GITEA_TOKEN=t"
	for _, test := range []struct {
		variables, route, secret string
		status                   int
		says                     string
	}{
		{gitea, "/webhooks/gitea", "shared", 200, "asks for nothing"},
		{gitea, "/api/v1/gitea_webhooks", "shared", 200, "asks for nothing"},
		{gitea + " ASSAY_GITEA_WEBHOOK_SECRET=own", "/webhooks/gitea", "own", 200, "asks for nothing"},
		{gitea + " ASSAY_GITEA_WEBHOOK_SECRET=own", "/webhooks/gitea", "shared", 401, "signature is wrong"},
		{gitea + " ASSAY_GITLAB_WEBHOOK_SECRET=other", "/webhooks/gitea", "other", 401, "signature is wrong"},
		{gitea + " GITHUB_TOKEN=t ASSAY_ALLOWED_OWNERS=octo,gitea:other ASSAY_GITEA_WEBHOOK_SECRET=own", "/webhooks/gitea", "own", 403, "allowed_owners"},
		{gitea + " GITHUB_TOKEN=t", "/webhooks/github", "shared", 401, "point its webhook at /webhooks/gitea"},
		{gitea, "/webhooks/github", "shared", 404, "not set up for github"},
		{gitea, "/webhook", "shared", 404, "not set up for gitlab"},
		{"GITHUB_TOKEN=t", "/webhooks/gitea", "shared", 404, "not set up for gitea"},
	} {
		host := hostWith(t, test.variables)
		q, err := queue.Open(t.Context(), queue.Options{DB: storetest.Open(t, storetest.SQLite(t))})
		if err != nil {
			t.Fatal(err)
		}
		s := &server{
			Options: Options{Host: host}, settings: host.Server, secrets: newSecrets(host), log: slog.New(slog.DiscardHandler),
			queue: q, bodies: newBodies(), metrics: newMetrics(q, nil, nil, "", host.Server.Forges),
		}
		answer := httptest.NewRecorder()
		if s.routes().ServeHTTP(answer, asGitea(test.route, test.secret)); answer.Code != test.status || !strings.Contains(answer.Body.String(), test.says) {
			t.Errorf("%+v: %d %s", test, answer.Code, answer.Body)
		}
		for _, forge := range []string{"github", "gitea", "gitlab"} {
			if stored, err := q.Has(t.Context(), forge, "d1"); err != nil || stored != (test.status == 200 && forge == "gitea") {
				t.Errorf("%+v: stored as %s's is %v: %v", test, forge, stored, err)
			}
		}
	}
}

func TestBodiesThatOneSignatureProvesAreOneJob(t *testing.T) {
	request := asGitea("/", "secret")
	plain, _ := io.ReadAll(request.Body)
	gitea := all.Kinds[slices.IndexFunc(all.Kinds, func(k all.Kind) bool { return k.Name == config.OnGitea })]
	holds, err := gitea.Proof(request.Header)
	if err != nil {
		t.Fatal(err)
	}
	for _, form := range []string{"payload=" + string(plain), "payload=" + url.QueryEscape(string(plain))} {
		if !holds([]byte(form), "secret") || jobID(gitea, []byte(form)) != jobID(gitea, plain) {
			t.Errorf("%s is refused, or is another job", form)
		}
	}
}

func TestOneForgesPreviousSecretServesNoOther(t *testing.T) {
	path := filepath.Join(t.TempDir(), "secret")
	write := func(text string) {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	write("first")
	s, now := newSecrets(hostWith(t, "GITHUB_TOKEN=t ASSAY_GITLAB_WEBHOOK_SECRET_FILE="+path)), time.Now()
	write("second")
	s.reread(slog.New(slog.DiscardHandler), now)
	if own, other := s.webhook(config.OnGitLab, now), s.webhook(config.OnGitHub, now); !slices.Equal(own, []string{"second", "first"}) || !slices.Equal(other, []string{"shared"}) {
		t.Errorf("GitLab's are %q, and GitHub's %q", own, other)
	}
}
