package config

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"assay/internal/safetext"
)

var (
	coraMarker   = safetext.Trusted("<!-- cora:v1 -->")
	coraOutcomes = Outcomes{"cora:", "cora:verdict:", "cora:skip:", "cora:no-body:"}
)

// coraGateAliases work everywhere, since they can only be meant for a reviewer.
var coraGateAliases = []alias{
	{"REVIEW_TRIGGER_ENFORCE", "enforce_gate"},
	{"REVIEW_TRIGGER_ALLOWED_ASSOCIATIONS", "allowed_associations"},
	{"REVIEW_TRIGGER_ALLOWED_AUTHORS", "allowed_authors"},
	{"REVIEW_TRIGGER_APPROVE_LABEL", "approve_labels"},
	{"REVIEW_TRIGGER_UNTRUSTED_ACTION", "untrusted_action"},
	{"REVIEW_TRIGGER_FORK_ACTION", "fork_action"},
	{"REVIEW_TRIGGER_MAX_RUNS_PER_HOUR", "max_runs_per_hour"},
	{"REVIEW_TRIGGER_MAX_RUNS_PER_AUTHOR_PER_HOUR", "max_runs_per_author_per_hour"},
	{"REVIEW_CHECK_RUN_NAME", "check_name"},
	{"REVIEW_USE_GITHUB_REVIEW", "request_changes"},
}

const (
	coraNumber  = "PR_NUMBER"
	coraKey     = "LLM_GATEWAY_KEY"
	coraGateway = "LITELLM_BASE_URL"
	coraModel   = "REVIEW_MODEL"
	coraOutput  = "AGENT_REVIEW_EVAL_OUTPUT_DIR"
	coraRoot    = "CORA_REPO_ROOT"
)

var coraAliases = []alias{
	{coraKey, "model_key"},
	{coraModel, "model"},
	{"CORA_GH_TOKEN", "app_token"},
	{"AGENT_REVIEW_PER_CALL_TIMEOUT_S", "model_timeout"},
	{"AGENT_REVIEW_MAX_COMPLETION_TOKENS", "max_output_tokens"},
	{"REVIEW_PROPOSE_PATCH_DISPATCH", "patches"},
	{"AGENT_REVIEW_PATCH_ESCALATION", "judge_patches"},
	{"T0_WALL_TIME_S", "tool_time"},
	{"T0_REASONING_EFFORT", "reasoning_effort"},
}

// coraPrefixes begin the names of cora's other variables.
var coraPrefixes = []string{
	"CORA_", "AGENT_REVIEW_", "REVIEW_", "T0_", "T1_", "WALL_TIME_S", "MAX_TOOL_ITERATIONS", "DEP_SOURCE_ROOTS",
}

// Cora reports whether a CI job is set up for cora, and so expects its exit statuses.
func (e Env) Cora() bool {
	// A job that checks warrants is never cora's, whatever variables its workflow sets.
	if only, _ := parseBool(e[variableOf("warrants_only")]); only || e[coraKey] == "" && e.hasDorianInput() {
		return false
	}
	if e[coraKey] != "" || e[coraGateway] != "" || e[coraModel] != "" || e["CORA_GH_TOKEN"] != "" {
		return true
	}
	// Many workflows set this name for their own steps.
	return e[coraNumber] != "" && e[variableOf("model")] == "" && e[variableOf("rules_only")] == "" && !e.theirs().present()
}

// readCora applies cora's variables and defaults, under Assay's own.
func (h *Host) readCora(env Env) {
	h.Publishing.Marker, h.Publishing.Outcomes = coraMarker, coraOutcomes
	h.defaults = append(h.defaults, choice{field{"automatic.drafts", true}, "cora's default"})
	for key, text := range map[string]string{"check_name": "cora", "model": "review", "model_timeout": "180s"} {
		if h.values[key].source == defaultSource {
			h.values[key] = value{text, "cora's default"}
		}
	}
	h.readAliases(env, slices.Concat(coraAliases, coraMCPAliases))
	h.readCoraDepth(env)
	if env[coraGateway] != "" || env[coraKey] != "" || env[variableOf("model")] == "" && h.values["model_url"].text == "" {
		base := strings.TrimSuffix(strings.TrimRight(cmp.Or(env[coraGateway], "http://localhost:4000"), "/"), "/v1")
		h.values["model_url"] = value{base + "/v1", coraGateway}
	}

	var idle []string
	for _, name := range slices.Sorted(maps.Keys(env)) {
		isCoras := slices.ContainsFunc(coraPrefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
		isRead := name == coraOutput || name == coraRoot || slices.Contains(coraDepthVariables, name) ||
			slices.ContainsFunc(slices.Concat(coraAliases, coraGateAliases, coraMCPAliases), func(a alias) bool { return a.variable == name })
		if isCoras && !isRead {
			idle = append(idle, name)
		}
	}
	if len(idle) > 0 {
		h.Warnings = append(h.Warnings, "these variables of cora's have no effect: "+strings.Join(idle, ", "))
	}
}
