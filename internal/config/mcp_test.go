package config

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func serversOf(host Host) (all []string) {
	for _, s := range host.MCP.Servers {
		all = append(all, fmt.Sprint(s.URL, " ", s.Token, " ", s.Required))
	}
	return all
}

func TestMCPSettings(t *testing.T) {
	file := hostFile(t, `mcp_url = "https://a.test/mcp"
mcp_token = "token-a"
mcp_tools = ["search", "fetch"]
mcp_servers = '[{"name": "b", "url": "https://b.test?key=private", "token_env": "B"}]'`)
	host := mustHost(t, file, "B=token-b MCP_URL=https://not-meant.test")
	if want := []string{"https://a.test/mcp token-a true", "https://b.test?key=private token-b false"}; !slices.Equal(serversOf(host), want) ||
		!slices.Equal(host.MCP.Servers[1].Tools, []string{"search", "fetch"}) || !slices.Equal(host.Secrets, []string{"token-a", "token-b"}) {
		t.Errorf("got %+v and the secrets %q", host.MCP, host.Secrets)
	}
	if shown := fmt.Sprint(Settings{Host: host}.Effective()); strings.Contains(shown, "private") || strings.Contains(shown, "token-") {
		t.Errorf("a credential is shown: %s", shown)
	}
	if moved := mustHost(t, file, "ASSAY_MCP_URL=https://c.test"); moved.MCP.Servers[0].Token != "" || len(moved.Warnings) != 2 {
		t.Errorf("got %q and the warnings %q", serversOf(moved), moved.Warnings)
	}
}

func TestCorasMCPVariables(t *testing.T) {
	host, err := LoadCIHost("", env(`LLM_GATEWAY_KEY=k MCP_URL=http://a.test MCP_TOKEN=ta MCP_ACTIONS_URL=http://b.test MCP_ACTIONS_TOKEN=tb
		WEB_FETCH_GATE_URL=http://c.test AGENT_REVIEW_EXTRA_TOOLS=more MCP_D=td MCP_SERVERS=[{"name":"d","url":"http://d.test","token_env":"MCP_D","required":true}]`), nil)
	want := []string{"http://a.test ta true", "http://d.test td true", "http://b.test tb false", "http://c.test  false"}
	if err != nil || !slices.Equal(serversOf(host), want) || host.Warnings != nil || !slices.Equal(host.Secrets, []string{"k", "ta", "td", "tb"}) {
		t.Fatalf("got %q, the warnings %q, the secrets %q and %v", serversOf(host), host.Warnings, host.Secrets, err)
	}
	for _, s := range host.MCP.Servers {
		if !slices.Contains(s.Tools, "more") || !slices.Contains(s.Tools, "read_note") || slices.Contains(s.Tools, "pod_delete") != (s.Token == "tb") {
			t.Errorf("%s may offer %v", s.Name, s.Tools)
		}
	}
}

func TestWrongMCPSettings(t *testing.T) {
	listed := func(fields string) string {
		return `ASSAY_MCP_TOOLS=a ASSAY_MCP_SERVERS=[{"name":"a",` + fields + `}] `
	}
	named := func(name string) string { return listed(`"url":"http://a.test","token_env":"` + name + `"`) }
	for variables, words := range map[string]string{
		"ASSAY_MCP_URL=http://a.test":       "no tool is allowed",
		"ASSAY_MCP_TOOLS=read_*":            "no tool's name",
		"ASSAY_MCP_SERVERS={}":              "want JSON",
		listed(`"token":"t"`):               "want JSON",
		listed(`"required":true`):           "has no url",
		listed(`"url":"a.test"`):            "starts with http",
		named("GITHUB_TOKEN"):               "token_env names a credential",
		named("input_model_key"):            "token_env names a credential",
		named("ACTIONS_RUNTIME_TOKEN"):      "token_env names a credential",
		named("X") + "X=same GH_TOKEN=same": "token_env names a credential",
		named("X") + "X=k OPENAI_API_KEY=k": "token_env names a credential",
		named("X") + "X=k ASSAY_MODEL_KEY=k ASSAY_MODEL=m ASSAY_MODEL_URL=http://m.test": "token_env names a credential",
		named("X") + "X=k ASSAY_STATE_KEY=k":                                             "token_env names a credential",
	} {
		_, err := LoadHost("", env(variables), nil)
		wantError(t, err, words)
	}
}
