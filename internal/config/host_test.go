package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"assay/internal/budget"
)

// env reads variables that are separated by spaces.
func env(variables string) Env { return ParseEnv(strings.Fields(variables)) }

func writeFile(t *testing.T, name, content string) string {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(content), 0o600)); err != nil {
		t.Fatal(err)
	}
	return name
}

func hostFile(t *testing.T, content string) string {
	t.Helper()
	if content == "" {
		return ""
	}
	return writeFile(t, filepath.Join(t.TempDir(), "host.toml"), content)
}

func mustHost(t *testing.T, file, variables string, flags ...Flag) Host {
	t.Helper()
	host, err := LoadHost(file, env(variables), flags)
	if err != nil {
		t.Fatal(err)
	}
	return host
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if _, ok := errors.AsType[*Error](err); !ok || !strings.Contains(err.Error(), part) {
		t.Errorf("error = %.300v, want a settings error with %q", err, part)
	}
}

func wantRows(t *testing.T, settings Settings, want ...Effective) {
	t.Helper()
	for _, row := range want {
		if !slices.Contains(settings.Effective(), row) {
			t.Errorf("%v is not in %v", row, settings.Effective())
		}
	}
}

func TestFlagsOutrankVariablesWhichOutrankTheFile(t *testing.T) {
	file := hostFile(t, "model = 'file'\nparallel = 2\nmodel_retries = 0\nfallback_models = ['a', 'b']\n")
	host := mustHost(t, file, "ASSAY_MODEL=variable ASSAY_PARALLEL=3 ASSAY_MODEL_RETRIES=", Flag{"model", "flag"})
	m := host.Model
	if !slices.Equal(m.Names(), []string{"flag", "a", "b"}) || m.Parallel != 3 || m.Retries != 0 || m.Timeout != 2*time.Minute || m.Temperature != nil {
		t.Errorf("model = %+v", m)
	}
	wantRows(t, Settings{Host: host}, Effective{"model", "flag", "--model"}, Effective{"parallel", "3", "ASSAY_PARALLEL"},
		Effective{"model_retries", "0", file}, Effective{"model_timeout", "120s", "default"}, Effective{"guidance", "AGENTS.md, CLAUDE.md", "default"})
}

func TestValuesAsPeopleTypeThem(t *testing.T) {
	host := mustHost(t, hostFile(t, "Max_Tokens_Per_Run = 5e5\nmodel_timeout = 90\ntemperature = 0\n"),
		"ASSAY_FAIL_ON=Concern ASSAY_RULES_ONLY=YES ASSAY_CONTEXT_TOKENS=32_000 ASSAY_MAX_COST_PER_RUN=$1.50 ASSAY_PRICES=a/b:7=1.25/10;c=0/0")
	m := host.Model
	if host.Ceiling != (budget.Ceiling{Tokens: 500_000, USD: 1.5}) || host.FailOn != FailOnConcern || !host.RulesOnly ||
		m.Timeout != 90*time.Second || *m.Temperature != 0 || m.ContextTokens != 32_000 ||
		*m.Prices["a/b:7"] != (budget.Price{Input: 1.25, Output: 10}) || m.Prices["c"] == nil {
		t.Errorf("host = %+v", host)
	}
}

func TestWhichHostFileIsRead(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	for name, model := range map[string]string{".config/assay/config.toml": "home", "assay/config.toml": "xdg", "a.toml": "variable", "b.toml": "flag"} {
		writeFile(t, name, "model = '"+model+"'")
	}
	for _, test := range []struct {
		file string
		env  Env
		want string
	}{
		{"", Env{"HOME": dir}, "home"},
		{"", Env{"HOME": dir, "XDG_CONFIG_HOME": dir}, "xdg"},
		{"", Env{"HOME": dir, "ASSAY_CONFIG": "a.toml"}, "variable"},
		{"b.toml", Env{"ASSAY_CONFIG": "a.toml"}, "flag"},
		{"", Env{"HOME": filepath.Join(dir, "absent")}, ""},
		// The current folder may be the change under review.
		{"", Env{}, ""},
		{"", Env{"HOME": ".", "XDG_CONFIG_HOME": "."}, ""},
	} {
		if host, err := LoadHost(test.file, test.env, nil); err != nil || host.Model.Name != test.want {
			t.Errorf("%+v: read %q, %v", test, host.Model.Name, err)
		}
	}
	_, err := LoadHost("absent.toml", nil, nil)
	wantError(t, err, "absent.toml: no such file")
}

func TestAWrongHostSettingNamesItsPlaceAndRemedy(t *testing.T) {
	for variables, want := range map[string]string{
		"ASSAY_MODLL=m":                 "ASSAY_MODLL: unknown setting; did you mean ASSAY_MODEL?",
		"assay_model=m":                 "did you mean ASSAY_MODEL?",
		"ASSAY_MAX_TOKENS=5":            "did you mean ASSAY_MAX_TOKENS_PER_RUN?",
		"ASSAY_FAIL_ON=concerns":        `ASSAY_FAIL_ON: unknown value "concerns"; did you mean "concern"?`,
		"ASSAY_RULES_ONLY=ture":         `did you mean "true"?`,
		"ASSAY_MODEL_API=antropic":      `did you mean "anthropic"?`,
		"ASSAY_REASONING_EFFORT=meduim": `did you mean "medium"?`,
		"ASSAY_MAX_TOKENS_PER_RUN=0":    "whole number from 1",
		"ASSAY_CONTEXT_TOKENS=32,000":   "whole number",
		"ASSAY_PARALLEL=101":            "from 1 to 100",
		"ASSAY_MAX_COST_PER_RUN=0":      "allows no call",
		"ASSAY_MAX_COST_PER_RUN=NaN":    "not a number",
		"ASSAY_TEMPERATURE=0,5":         "written like 0.5",
		"ASSAY_MODEL_TIMEOUT=-1":        "such as 90s",
		"ASSAY_PRICES=m=1":              "my-model=1.25/10",
		"ASSAY_MODEL_URL=localhost:80":  "starts with http://",

		"ASSAY_MODEL_URL=http://localhost":    "ASSAY_MODEL: a server, key or fallback is set but no model",
		"ASSAY_MODEL=m ASSAY_MODEL_KEY=k":     "ASSAY_MODEL_URL: not set",
		"ASSAY_MODEL=m ASSAY_MODEL_API=azure": "ASSAY_MODEL_URL: not set",
		"ASSAY_MODEL=m OPENAI_BASE_URL=x":     "OPENAI_BASE_URL: want an address",
	} {
		_, err := LoadHost("", env(variables), nil)
		wantError(t, err, want)
	}
	for content, want := range map[string]string{
		"modll = 'm'":                       `host.toml: unknown setting "modll"; did you mean "model"?`,
		"parallel = 0":                      "host.toml: parallel: ",
		"[rules.secret]":                    "belongs in a repository's .assay.toml",
		"[model]\nname = 'm'":               "model: want a single value",
		"\nmodel: m":                        "line 2",
		"model='a'\nMODEL = 'b'":            "set twice",
		strings.Repeat("#", MaxFileBytes+1): "256 KiB",
	} {
		_, err := LoadHost(hostFile(t, content), nil, nil)
		wantError(t, err, want)
	}
	_, err := LoadHost("", nil, []Flag{{"fail-on", "nit"}})
	wantError(t, err, "--fail-on: unknown value")
}

func TestAnUnrelatedVariableOnlyWarns(t *testing.T) {
	if warnings := mustHost(t, "", "ASSAY_DOWNLOAD_FOLDER=x OTHER=y").Warnings; len(warnings) != 1 || !strings.Contains(warnings[0], "ASSAY_DOWNLOAD_FOLDER") {
		t.Errorf("warnings = %q", warnings)
	}
}

func TestCredentialsAreNeverShown(t *testing.T) {
	host := mustHost(t, hostFile(t, "model_key = 'hush-1'"),
		"ASSAY_MODEL=m ASSAY_MODEL_KEY=hush-2 OPENAI_API_KEY=hush-3 ANTHROPIC_API_KEY=hush-4 ASSAY_MODEL_URL=http://localhost/v1?key=hush")
	if got := slices.Sorted(slices.Values(host.Secrets)); !slices.Equal(got, []string{"hush-1", "hush-2", "hush-3", "hush-4"}) {
		t.Errorf("to be masked: %q", got)
	}
	var shown strings.Builder
	fmt.Fprint(&shown, Settings{Host: host}.Effective(), Settings{Host: mustHost(t, "", "ASSAY_MODEL=m OPENAI_API_KEY=hush")}.Effective())

	for _, variables := range []string{"ASSAY_MODEL_KEY=hushé", "ASSAY_MODEL=m OPENAI_API_KEY=hushé", "ASSAY_MODEL_URL=http://a:hush@localhost", "ASSAY_MODEL_URL=hush", "ASSAY_MODEL_KY=hush"} {
		_, err := LoadHost("", env(variables), nil)
		wantError(t, err, "")
		fmt.Fprint(&shown, err)
	}
	for _, content := range []string{"model_key = hush", "model_key = 'hush", "model_key = 123hush", "model_key = 1_hush", "modelkey = 'hush'"} {
		_, err := LoadHost(hostFile(t, content), nil, nil)
		wantError(t, err, "")
		fmt.Fprint(&shown, err)
	}
	if strings.Contains(shown.String(), "hush") {
		t.Errorf("a credential is in %s", &shown)
	}
}
