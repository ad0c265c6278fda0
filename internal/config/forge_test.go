package config

import (
	"errors"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"assay/internal/trust"
)

func loadCIHost(t *testing.T, entries ...string) Host {
	t.Helper()
	host, err := LoadCIHost("", ParseEnv(entries), nil)
	if err != nil {
		t.Fatal(err)
	}
	return host
}

func TestOnlyTheWordFalseTurnsTheGateOff(t *testing.T) {
	for text, want := range map[string]string{"": "on", "true": "on", "1": "on", "FALSE": "off", "0": "error", "no": "error", "ture": "error"} {
		host, err := LoadHost("", ParseEnv([]string{"REVIEW_TRIGGER_ENFORCE=" + text}), nil)
		got := "on"
		if err != nil {
			got = "error"
		} else if host.Gate.Off {
			got = "off"
		}
		if got != want {
			t.Errorf("%q: the gate is %s, want %s", text, got, want)
		}
	}
}

func TestGitHubsAddressesImplyEachOther(t *testing.T) {
	for entry, want := range map[string]string{
		"":                                      "https://github.com https://api.github.com",
		"GITHUB_API_URL=https://api.github.com": "https://github.com https://api.github.com",
		"GITHUB_API_URL=https://git.test/api/v3/":     "https://git.test https://git.test/api/v3/",
		"GITHUB_API_URL=https://api.corp.test/api/v3": "https://api.corp.test https://api.corp.test/api/v3",
		"GITHUB_SERVER_URL=https://git.test":          "https://git.test https://git.test/api/v3",
		"ASSAY_GITHUB_URL=https://acme.ghe.com":       "https://acme.ghe.com https://api.acme.ghe.com",
	} {
		if g := loadCIHost(t, entry).GitHub; g.Server.String()+" "+g.API.String() != want {
			t.Errorf("%s: got %s %s", entry, g.Server, g.API)
		}
	}
}

func TestATokenIsForOneServer(t *testing.T) {
	g := loadCIHost(t, "GITHUB_SERVER_URL=https://git.test").GitHub
	for address, owned := range map[string]bool{"https://GIT.test:443": true, "http://git.test": false, "https://git.test.evil.test": false} {
		u, _ := url.Parse(address)
		if err := g.Owns(u); (err == nil) != owned {
			t.Errorf("%s: %v", address, err)
		}
	}
}

func TestACoraJobKeepsItsVariables(t *testing.T) {
	entries := []string{
		"PR_NUMBER=12", "GH_REPO=o/r", "GH_TOKEN=the-token", "GITHUB_TOKEN=another-token", "CORA_GH_TOKEN=the-apps-token",
		"LLM_GATEWAY_KEY=the-gateways-key", "LITELLM_BASE_URL=http://127.0.0.1:4000/", "AGENT_REVIEW_RETRIEVAL_GLOB=*.md",
		"REVIEW_TRIGGER_FORK_ACTION=Skip", "REVIEW_TRIGGER_APPROVE_LABEL=ok to review", "REVIEW_TRIGGER_MAX_RUNS_PER_HOUR=30",
	}
	h := loadCIHost(t, entries...)
	if m := h.Model; m.Name != "review" || m.URL.String() != "http://127.0.0.1:4000/v1" || m.Key != "the-gateways-key" || m.Timeout != 180*time.Second {
		t.Errorf("model = %+v", m)
	}
	if g := h.Gate; g.Fork != trust.Skip || g.Caps.RunsPerHour != 30 || !slices.Equal(g.ApproveLabels, []string{"ok to review"}) {
		t.Errorf("gate = %+v", g)
	}
	if h.GitHub.Token != "the-token" || h.GitHub.AppToken != "the-apps-token" || !slices.Contains(h.Secrets, "another-token") {
		t.Errorf("github = %+v", h.GitHub)
	}
	if p := h.Publishing; p.CheckName != "cora" || p.Marker.String() != "<!-- cora:v1 -->" || !strings.HasSuffix(h.Warnings[0], ": AGENT_REVIEW_RETRIEVAL_GLOB") {
		t.Errorf("publishing = %+v, warnings = %q", p, h.Warnings)
	}
	if ci, err := LoadCI(ParseEnv(entries)); err != nil || ci.Repo != "o/r" || ci.Number != 12 {
		t.Errorf("ci = %+v, %v", ci, err)
	}

	if terminal, err := LoadHost("", ParseEnv(entries), nil); err != nil || terminal.UsesModel() {
		t.Errorf("a terminal took the gateway for its model: %v", err)
	}
	if moved := loadCIHost(t, append(entries, "ASSAY_MODEL_URL=http://127.0.0.1:5000")...); moved.Model.Key != "" {
		t.Error("the gateway's key followed the model to another server")
	}
	if keyless := loadCIHost(t, "PR_NUMBER=12"); keyless.Model.MissingKey != "LLM_GATEWAY_KEY" {
		t.Errorf("model = %+v", keyless.Model)
	}
	if _, err := LoadCI(ParseEnv([]string{"GH_REPO=o/r"})); !errors.Is(err, ErrNoTarget) {
		t.Errorf("no number gave %v", err)
	}
}
