package config

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"assay/internal/slash"
)

func TestPRAgentsVariables(t *testing.T) {
	s := mustSettings(t, `OPENAI_KEY=k
config.model="m"
Config__Fallback_Models=["a", 'b']
CONFIG.MODEL_WEAK=openai/w
CONFIG__AI_TIMEOUT=300
CONFIG__CUSTOM_MODEL_MAX_TOKENS=-1
CONFIG__MAX_MODEL_TOKENS=100
config.publish_output=False
PR_REVIEWER__EXTRA_INSTRUCTIONS=[strict] Say "why".
pr_code_suggestions.committable_code_suggestions=true
CONFIG__REPO_CONTEXT_SIBLING_REPOS=[acme/a, acme/b]
SKILLS__PATHS=["/my skills"]
ARTIFACTS__ARTIFACT_PATH=out.log
PR_NUMBER=3`, nil)
	if m := s.Model; !slices.Equal(m.Names(), []string{"m", "a", "b"}) || m.Weak != "w" || m.Key != "k" || m.Timeout != 5*time.Minute || m.ContextTokens != 128_000 {
		t.Errorf("model = %+v", m)
	}
	want := Context{SkillPaths: []string{"/my skills"}, SkillTokens: 8000, Siblings: []string{"acme/a", "acme/b"}, SiblingFiles: 5}
	if !reflect.DeepEqual(s.Context, want) || s.Skills || !s.Quiet || !s.Commands.Improve.Committable || s.Commands.Instructions[slash.Review] != `[strict] Say "why".` {
		t.Errorf("settings = %+v", s)
	}
	if s.Publishing.CheckName != "Assay" {
		t.Error("the job is taken for cora's")
	}
	wantNotes(t, s, "no effect: CONFIG__MAX_MODEL_TOKENS", "ARTIFACTS__ARTIFACT_PATH has no effect without ARTIFACTS__ENABLE")

	s = mustSettings(t, "ARTIFACTS__ARTIFACT_PATH=out.log\nARTIFACTS__ENABLE=true\nASSAY_SKILL_PATHS=/s", nil)
	if s.Context.Artifact != "out.log" || !s.Skills {
		t.Errorf("context = %+v, skills %v", s.Context, s.Skills)
	}
}

func TestAWrongVariableOfPRAgentsIsNamed(t *testing.T) {
	for variables, want := range map[string]string{
		"config.temperature=hot":                                     `config.temperature: "hot" is not a number`,
		"github_action_config.auto_review=ture":                      `github_action_config.auto_review: unknown value "ture"`,
		`CONFIG__IGNORE_PR_TITLE=["^\[Auto\]"]`:                      "any backslash doubled",
		`CONFIG__FALLBACK_MODELS=["a"`:                               "not valid TOML",
		"CONFIG__MODEL={a = 1}":                                      "want a single value",
		"CONFIG__MODEL=bedrock/anthropic.claude":                     `CONFIG__MODEL: "bedrock" is no service that Assay can speak to`,
		"CONFIG__MODEL=vertex_ai/gemini":                             `"vertex_ai" is no service`,
		"CONFIG__MODEL=azure/d\nOPENAI_KEY=k":                        "Azure has no one address",
		"OPENAI__API_TYPE=azure\nOPENAI_KEY=k":                       "OPENAI__API_BASE",
		"CONFIG__MODEL=deepseek/d\nopenai.api_base=http://localhost": "write openai/ before the name",
	} {
		_, err := load(variables, nil, Organisation{})
		wantError(t, err, want)
	}
}

// These addresses are only parsed.
func TestALiteLLMNameChoosesTheServerAndOnlyItsKey(t *testing.T) {
	const keys = "OPENAI_KEY=o ANTHROPIC__KEY=a GOOGLE_AI_STUDIO.GEMINI_API_KEY=g openrouter.key=r GROQ_API_KEY=q DEEPSEEK__KEY=d MISTRAL__KEY=m XAI__KEY=x "
	for variables, want := range map[string]string{
		"":                                       "[gpt-5.6 gpt-5.6-terra] openai https://api.openai.com/v1 o",
		"CONFIG__MODEL=n":                        "[n] openai https://api.openai.com/v1 o",
		"CONFIG__MODEL=claude-n":                 "[claude-n] anthropic https://api.anthropic.com/v1 a",
		"CONFIG__MODEL=anthropic/n":              "[n] anthropic https://api.anthropic.com/v1 a",
		"CONFIG__MODEL=gemini/n":                 "[n] openai https://generativelanguage.googleapis.com/v1beta/openai g",
		"CONFIG__MODEL=openrouter/openai/n":      "[openai/n] openai https://openrouter.ai/api/v1 r",
		"CONFIG__MODEL=groq/n":                   "[n] openai https://api.groq.com/openai/v1 q",
		"CONFIG__MODEL=deepseek/n":               "[n] openai https://api.deepseek.com/v1 d",
		"CONFIG__MODEL=mistral/n":                "[n] openai https://api.mistral.ai/v1 m",
		"CONFIG__MODEL=xai/n":                    "[n] openai https://api.x.ai/v1 x",
		"CONFIG__MODEL=ollama/n:7b":              "[n:7b] openai http://localhost:11434/v1",
		"CONFIG__MODEL=xai/n ASSAY_MODEL=groq/k": "[k] openai https://api.groq.com/openai/v1 q",

		"CONFIG__MODEL=ollama/n OLLAMA__API_BASE=http://localhost:1/":                                                  "[n] openai http://localhost:1/v1",
		"CONFIG__MODEL=openai/org/n OPENAI__API_BASE=http://localhost:1":                                               "[org/n] openai http://localhost:1 o",
		"CONFIG__MODEL=bedrock/n ASSAY_MODEL_URL=http://localhost:1":                                                   "[bedrock/n] openai http://localhost:1",
		"CONFIG__MODEL=anthropic/n ASSAY_MODEL_URL=http://localhost:1":                                                 "[n] anthropic http://localhost:1",
		"ASSAY_MODEL=anthropic/n OPENAI_BASE_URL=http://localhost:1":                                                   "[anthropic/n] openai http://localhost:1 o",
		"CONFIG__MODEL=azure/n AZURE_API_BASE=http://localhost:1":                                                      "[n] azure http://localhost:1",
		"CONFIG__MODEL=azure/n openai.api_base=http://localhost:1":                                                     "[n] azure http://localhost:1 o",
		"openai.api_type=azure openai.api_base=http://localhost:1 openai.deployment_id=dep CONFIG__FALLBACK_MODELS=[]": "[dep] azure http://localhost:1 o",
		"CONFIG__MODEL=n openai.api_base=http://localhost:1 ASSAY_MODEL_URL=https://api.openai.com":                    "[n] openai https://api.openai.com ASSAY_MODEL_KEY",

		"CONFIG__MODEL=groq/n CONFIG__FALLBACK_MODELS=[gpt,groq/b,xai/c]": "[n b] openai https://api.groq.com/openai/v1 q " +
			"these models are not used, being on another service than n: gpt, xai/c",
		"CONFIG__MODEL=n CONFIG__MODEL_WEAK=bedrock/w": "[n] openai https://api.openai.com/v1 o these models are not used, being on another service than n: bedrock/w",
	} {
		s := mustSettings(t, strings.ReplaceAll(keys+variables, " ", "\n"), nil)
		m := s.Model
		if got := strings.TrimSpace(fmt.Sprint(m.Names(), " ", m.API, " ", m.URL, " ", m.Key, m.MissingKey, m.Weak, " ", strings.Join(s.Notes, ""))); got != want {
			t.Errorf("%s:\n got %s\nwant %s", variables, got, want)
		}
		if secrets := strings.Join(slices.Compact(slices.Sorted(slices.Values(s.Secrets))), ""); secrets != "adgmoqrx" {
			t.Errorf("to be masked: %q", secrets)
		}
	}
	if m := mustSettings(t, "CONFIG__MODEL=groq/n\nOPENAI_KEY=q\nOPENAI__API_BASE=https://api.groq.com/openai/v1", nil).Model; m.Key != "q" {
		t.Errorf("model = %+v", m)
	}
	if m := mustSettings(t, "CONFIG__MODEL=groq/n\nOPENAI_KEY=o", nil).Model; m.Key != "" || m.MissingKey != "GROQ_API_KEY" {
		t.Errorf("model = %+v", m)
	}
}

func TestPRAgentsWordsInATerminal(t *testing.T) {
	if mustHost(t, "", "OPENAI_KEY=k").UsesModel() {
		t.Error("a key alone chose a model")
	}
	host := mustHost(t, "", "ASSAY_MODEL=a GITHUB_TOKEN=other GITHUB__USER_TOKEN=mine github.base_url=http://localhost:1/api/v3",
		Flag{"config.model", "groq/b"}, Flag{"GROQ__KEY", `"hush"`}, Flag{"some.thing", "1"})
	if g, m := host.GitHub, host.Model; g.Token != "mine" || g.Server.Host != "localhost:1" || m.Name != "b" || m.Key != "hush" || !slices.Contains(host.Secrets, "hush") {
		t.Errorf("host = %+v", host)
	}
	s, _ := Combine(host, Repo{})
	if wantNotes(t, s, "--some.thing"); strings.Contains(fmt.Sprint(s.Effective()), "hush") {
		t.Error("the key is shown")
	}
}

func TestCorasPatchSwitches(t *testing.T) {
	plain, cora := mustSettings(t, "", nil), mustSettings(t, "REVIEW_MODEL=m\nREVIEW_PROPOSE_PATCH_DISPATCH=true\nAGENT_REVIEW_PATCH_ESCALATION=false", nil)
	if plain.Patches || !plain.JudgePatches || !cora.Patches || cora.JudgePatches || len(cora.Warnings) > 0 {
		t.Errorf("plain = %+v, cora = %+v", plain.Host, cora.Host)
	}
}
