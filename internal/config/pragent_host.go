package config

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"assay/internal/lazy"
)

// theirHostKeys are PR-Agent's names for the host's settings.
var theirHostKeys = append([]alias{
	{"config.model", "model"},
	{"config.fallback_models", "fallback_models"},
	{"config.model_weak", "weak_model"},
	{"config.ai_timeout", "model_timeout"},
	{"config.temperature", "temperature"},
	{"config.reasoning_effort", "reasoning_effort"},
	{"config.custom_model_max_tokens", "context_tokens"},
	{"config.repo_context_sibling_repos", "sibling_repos"},
	{"config.repo_context_max_sibling_files", "sibling_files"},
	{"github.base_url", "github_api_url"},
	{"github.user_token", "github_token"},
	{"github.app_id", "app_id"},
	{"github.private_key", "app_key"},
	{"github.webhook_secret", "webhook_secret"},
	{skillPaths, "skill_paths"},
	{"skills.max_skills_tokens", "skill_tokens"},
	{artifactPath, "artifact_path"},
	{"artifacts.artifact_instructions", "artifact_instructions"},
}, theirInstanceKeys...)

const (
	skillPaths   = "skills.paths"
	artifactPath = "artifacts.artifact_path"
	useArtifact  = "artifacts.enable"
	useFiles     = "config.use_repo_settings_file"
	// actionKey is the one variable of PR-Agent's Action that is spelt unlike the rest.
	actionKey = "OPENAI_KEY"
)

func isTheirHostKey(key string) bool {
	return slices.Contains([]string{useArtifact, useFiles, useOrganisations, apiType, deployment, fallbackDeployments}, key) ||
		slices.ContainsFunc(theirHostKeys, func(a alias) bool { return a.variable == key }) ||
		strings.Contains(key, ".") && slices.ContainsFunc(vendors, func(v vendor) bool { return slices.Contains(v.keys, key) || slices.Contains(v.addresses, key) })
}

var (
	// onlyTheirSection matches keys that no other program would have, and theirSection all of PR-Agent's.
	onlyTheirSection = lazy.Regexp(`\A(github_action_config|pr_(reviewer|description|questions|code_suggestions|add_docs|update_changelog))\.`)
	theirSection     = lazy.Regexp(`\A(pr_\w+|\w+_prompts?\w*|prompt_fragments|push_outputs|config|ignore|custom_labels|skills|artifacts|(auto_)?best_practices|` +
		`github(_app|_action|_action_config)?|gitlab|gitea|gerrit|bitbucket(_app|_server)?|azure_(ad|devops|devops_server)|asana|jira|aws|litellm|lancedb|pinecone|qdrant|` +
		`openai|anthropic|google_ai_studio|vertexai|ollama|openrouter|groq|deepseek|mistral|codestral|xai|cohere|replicate|huggingface|sambanova|deepinfra|databricks|zai|moonshot|dashscope)\.`)
	credentialKey = lazy.Regexp(`[._](key|key_id|token|secret|password|pat)\z`)
)

// theirKey reads a name such as CONFIG__MODEL as config.model. It is empty for a name outside PR-Agent's sections.
func theirKey(name string) string {
	key := strings.ReplaceAll(strings.ToLower(name), "__", ".")
	switch {
	case strings.EqualFold(name, actionKey):
		return "openai.key"
	case theirSection().MatchString(key):
		return key
	default:
		return ""
	}
}

func theirVariable(key string) string { return strings.ToUpper(strings.ReplaceAll(key, ".", "__")) }

// theirs is what the host says in PR-Agent's words, by key.
type theirs map[string]choice

func (e Env) theirs() theirs {
	t := theirs{}
	for _, name := range slices.Sorted(maps.Keys(e)) {
		if key := theirKey(name); key != "" {
			t[key] = choice{field{key, looseValue(e[name])}, name}
		}
	}
	return t
}

// present is false for variables that only look like PR-Agent's, as .NET's do.
func (t theirs) present() bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(t)), func(key string) bool {
		_, listed := alreadySo[key]
		ofInstance := slices.ContainsFunc(theirInstanceKeys, func(a alias) bool { return a.variable == key })
		return listed || isTheirOption(key) || isTheirHostKey(key) && !ofInstance || onlyTheirSection().MatchString(key)
	})
}

func (t theirs) text(key string) string {
	text, _ := t[key].hostText() // A value of the wrong shape is refused when the layer is made.
	return text
}

// hostText is the value as Assay's own variable would hold it.
func (f field) hostText() (string, error) {
	if !slices.Contains([]string{"config.fallback_models", "config.repo_context_sibling_repos", skillPaths, fallbackDeployments}, f.key) {
		return f.text()
	}
	words, err := f.words()
	return strings.Join(words, ", "), err
}

// says reads a switch, which is otherwise when it is not given.
func (t theirs) says(key string, otherwise bool) (bool, error) {
	g, found := t[key]
	if !found {
		return otherwise, nil
	}
	on, err := parsed(g.field, parseBool)
	if err != nil {
		return false, &Error{Where: g.source, Err: err}
	}
	return on, nil
}

// theirSecrets lists credentials in every spelling that was given, whether or not it is the one in use.
func theirSecrets(variables map[string]string) (secrets []string) {
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		if credentialKey().MatchString(theirKey(name)) {
			if text, isText := looseValue(variables[name]).(string); isText {
				secrets = append(secrets, strings.TrimSpace(text))
			} else {
				secrets = append(secrets, variables[name])
			}
		}
	}
	return secrets
}

// readTheirSettings applies the host's settings among t.
func (h *Host) readTheirSettings(t theirs) {
	for _, a := range theirHostKeys {
		g, found := t[a.variable]
		if !found || a.variable == "config.custom_model_max_tokens" && g.isAlreadySo() {
			continue
		}
		h.values[a.key] = value{t.text(a.variable), g.source}
	}
}

// layer takes the options among t, and names what has no effect.
func (t theirs) layer(source string) (l layer, err error) {
	l.source = source
	for _, key := range slices.Sorted(maps.Keys(t)) {
		switch g := t[key]; {
		case isTheirOption(key):
			err = l.choose(g.field, g.source)
		case isTheirHostKey(key):
			_, err = g.hostText()
		case !g.isAlreadySo():
			l.leaveIdle(g, g.source)
		}
		if err != nil {
			return l, &Error{Where: t[key].source, Err: err}
		}
	}
	return l, nil
}

// readTheirSwitches applies the keys that only turn others on or off.
func (h *Host) readTheirSwitches(t theirs) error {
	useFile, fileErr := t.says(useFiles, true)
	useOrganisation, organisationErr := t.says(useOrganisations, true)
	artifactOn, artifactErr := t.says(useArtifact, false)
	h.prAgent = prAgentHost{present: t.present(), skipFiles: !useFile, skipOrganisation: !useOrganisation}
	if g, found := t[artifactPath]; found && !artifactOn && h.values["artifact_path"].source == g.source {
		h.values["artifact_path"] = value{source: defaultSource}
		h.notes = append(h.notes, g.source+" has no effect without "+theirVariable(useArtifact))
	}
	if g, found := t[skillPaths]; found && h.values["skill_paths"].source == g.source {
		h.defaults = append(h.defaults, choice{field{"skills", false}, theirDefault})
	}
	return cmp.Or(fileErr, organisationErr, artifactErr)
}

// useTheirDefaultModel serves a workflow that gave PR-Agent a key and no model.
func (h *Host) useTheirDefaultModel(env Env) {
	if !h.prAgent.present || h.given("model") || h.given("model_url") || h.given("model_key") || env.hasDorianInput() {
		return
	}
	h.values["model"] = value{"gpt-5.6", theirDefault}
	if !h.given("fallback_models") {
		h.values["fallback_models"] = value{"gpt-5.6-terra", theirDefault}
	}
}

// prAgentHost is what PR-Agent's variables say beyond any one setting.
type prAgentHost struct {
	present                     bool
	skipFiles, skipOrganisation bool
}
