package config

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
)

// MCP is the servers whose tools a deep review may use.
type MCP struct{ Servers []MCPServer }

// MCPServer is one server that speaks streamable HTTP.
type MCPServer struct {
	Name  string
	URL   *url.URL
	Token string
	// Required makes it an error when the server is out of reach.
	Required bool
	// Tools is the allow-list. The server's other tools stay hidden.
	Tools []string
}

const (
	maxMCPServers  = 8
	maxMCPNameSize = 64
)

// These depend on each other, so completeMCP reads them.
var mcpSettings = []setting{
	{
		key: "mcp_url", set: checked(parseURL),
		meaning: "The address of one required MCP server.",
	},
	{
		key: "mcp_token", secret: true, set: checked(parseKey),
		meaning: "The bearer token for `mcp_url`. One in the host file goes only to an address in that file.",
	},
	{
		key: "mcp_servers", set: checked(parseMCPServers),
		meaning: "Up to 8 more servers, as JSON text: `[{\"name\": \"docs\", \"url\": \"https://...\", \"token_env\": \"DOCS_TOKEN\", \"required\": false}]`.",
	},
	{
		key: "mcp_tools", set: checked(parseToolNames),
		meaning: "The tools that the model may use, by name, separated by commas.",
	},
}

func checked[T any](parse func(string) (T, error)) func(*Host, string) error {
	return store(parse, func(*Host) *T { return new(T) })
}

var coraMCPAliases = []alias{
	{"MCP_URL", "mcp_url"},
	{"MCP_TOKEN", "mcp_token"},
	{"MCP_SERVERS", "mcp_servers"},
	{"AGENT_REVIEW_EXTRA_TOOLS", "mcp_tools"},
}

var (
	coraTools = []string{
		"search_knowledge", "read_decision", "read_note", "read_agents_section", "list_decisions", "list_notes",
		"git_log", "search_cluster_docs", "web_fetch_doc",
	}
	// coraActionTools only note an intent on the server that is meant for them. On
	// another they might act, so they are allowed on no other.
	coraActionTools = []string{"deployment_restart", "pod_delete", "node_cordon", "node_uncordon", "event_annotate"}
)

// IsToolName reports whether every model's API takes name for a tool.
func IsToolName(name string) bool {
	return name != "" && len(name) <= maxMCPNameSize && !strings.ContainsFunc(name, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '_' && r != '-'
	})
}

func parseToolNames(text string) ([]string, error) {
	names := parseList(text)
	for _, name := range names {
		if !IsToolName(name) {
			return nil, fmt.Errorf("%.80q is no tool's name; list each in full, in up to %d letters, digits, _ and -", name, maxMCPNameSize)
		}
	}
	return names, nil
}

// listedServer is an entry of mcp_servers.
type listedServer struct {
	Name, URL string
	TokenEnv  string `json:"token_env"`
	Required  bool
}

// parseMCPServers never repeats an address, which may hold a key.
func parseMCPServers(text string) (servers []listedServer, _ error) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&servers); text != "" && (err != nil || decoder.More()) {
		return nil, errors.New(`want JSON such as [{"name": "docs", "url": "https://...", "token_env": "DOCS_TOKEN", "required": false}], with no other key`)
	}
	if len(servers) > maxMCPServers {
		return nil, fmt.Errorf("there are over %d servers", maxMCPServers)
	}
	for i, server := range servers {
		if server.Name == "" || len(server.Name) > maxMCPNameSize {
			return nil, fmt.Errorf("server %d needs a name of up to %d bytes", i+1, maxMCPNameSize)
		}
	}
	return servers, nil
}

// completeMCP runs once the forge's and the model's credentials are known.
func (h *Host) completeMCP(env Env, forCora bool) error {
	tools, _ := parseToolNames(h.values["mcp_tools"].text) // Both have been checked.
	listed, _ := parseMCPServers(h.values["mcp_servers"].text)
	if forCora {
		tools = slices.Concat(coraTools, tools)
	}
	lendable := append(env.otherToolsTokens(), h.values["mcp_token"].text)
	others := append(slices.DeleteFunc(slices.Clone(h.Secrets), func(s string) bool { return slices.Contains(lendable, s) }),
		h.Model.Key, h.GitHub.Token, h.GitHub.AppToken, h.GitHub.AppKey, h.StateKey)

	if err := h.addMCPServer(MCPServer{Name: "mcp_url", Token: h.mainMCPToken(), Required: true, Tools: tools}, h.values["mcp_url"].text); err != nil {
		return h.blame("mcp_url", err)
	}
	for _, entry := range listed {
		token, err := h.namedToken(env, entry.TokenEnv, others)
		if entry.URL == "" {
			err = errors.New("it has no url")
		}
		if err == nil {
			err = h.addMCPServer(MCPServer{Name: entry.Name, Token: token, Required: entry.Required, Tools: tools}, entry.URL)
		}
		if err != nil {
			return h.blame("mcp_servers", fmt.Errorf("%q: %w", entry.Name, err))
		}
	}
	if !forCora {
		return nil
	}
	for _, server := range []MCPServer{
		{Name: "MCP_ACTIONS_URL", Token: env["MCP_ACTIONS_TOKEN"], Tools: slices.Concat(tools, coraActionTools)},
		{Name: "WEB_FETCH_GATE_URL", Tools: tools},
	} {
		if err := h.addMCPServer(server, env[server.Name]); err != nil {
			return &Error{Where: server.Name, Err: err}
		}
	}
	return nil
}

// mainMCPToken withholds a token that was given for another address than the one in effect.
func (h *Host) mainMCPToken() string {
	address, token := h.values["mcp_url"], h.values["mcp_token"]
	together := token.source == address.source || token.source == "MCP_TOKEN" && address.source == "MCP_URL"
	if token.text == "" || address.text == "" || together || token.source == variableOf("mcp_token") {
		return token.text
	}
	h.Warnings = append(h.Warnings, fmt.Sprintf("the MCP token from %s is not sent to the address from %s; set %s", token.source, address.source, variableOf("mcp_token")))
	return ""
}

// reservedPrefixes begin the variables of Assay itself, the forge, its runner and the models.
var reservedPrefixes = []string{variablePrefix, "INPUT_", "GITHUB_", "GH_", "ACTIONS_", "OPENAI_", "AZURE_OPENAI_", "ANTHROPIC_", "CORA_GH_", coraKey}

var errOwnCredential = errors.New("token_env names a credential of the forge, the model or Assay; give the server a token of its own, under another name")

// namedToken lets a server have the token of a forge that is not GitHub, and then stops any run on that forge.
func (h *Host) namedToken(env Env, name string, others []string) (string, error) {
	token := env[name]
	if slices.ContainsFunc(reservedPrefixes, func(prefix string) bool { return strings.HasPrefix(strings.ToUpper(name), prefix) }) ||
		token != "" && slices.Contains(others, token) {
		return "", errOwnCredential
	}
	for _, k := range instanceKinds {
		if i := k.place(h); token != "" && token == i.Token {
			i.fault = cmp.Or(i.fault, h.blame("mcp_servers", errOwnCredential))
		}
	}
	// A fork's run has no secrets, and must still run the rules.
	if name != "" && token == "" {
		h.Warnings = append(h.Warnings, "a token_env in mcp_servers names no variable that is set, so its server gets no token")
	}
	return token, nil
}

// addMCPServer adds nothing for an empty address, but its token is still masked.
func (h *Host) addMCPServer(server MCPServer, address string) (err error) {
	if server.Token != "" && !slices.Contains(h.Secrets, server.Token) {
		h.Secrets = append(h.Secrets, server.Token)
	}
	if address == "" {
		return nil
	}
	if server.URL, err = parseURL(address); err != nil {
		return err
	}
	if _, err := parseKey(server.Token); err != nil {
		return err
	}
	if len(server.Tools) == 0 {
		return fmt.Errorf("no tool is allowed; name those that the model may use in %s", variableOf("mcp_tools"))
	}
	h.MCP.Servers = append(h.MCP.Servers, server)
	return nil
}
