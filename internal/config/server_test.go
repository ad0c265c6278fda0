package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func serverEnv(more string) Env {
	return ParseEnv(strings.Fields("HOME=/nowhere ASSAY_WEBHOOK_SECRET=hush-hush ASSAY_ALLOWED_OWNERS=@Octo,b GITHUB_TOKEN=token " + more))
}

func writeSecret(t *testing.T, path, content string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestAServersSettings(t *testing.T) {
	const app = "GITHUB__APP_ID=7 GITHUB__PRIVATE_KEY=pem "
	for more, want := range map[string]string{
		"":                                   "127.0.0.1:3000 token= app=false exec=false",
		"PORT=80":                            "127.0.0.1:80 ",
		"PORT=80 ASSAY_LISTEN=:0":            "127.0.0.1:0 ",
		"ASSAY_LISTEN=[::]:1":                "[::]:1 ",
		"ASSAY_ALLOW_EXEC=true":              "exec=true",
		app:                                  "= app=true",
		app + "GITHUB__DEPLOYMENT_TYPE=user": "= app=true",
		app + "GITHUB__DEPLOYMENT_TYPE=user GITHUB_APP__OVERRIDE_DEPLOYMENT_TYPE=false": "token= app=false",

		"GITHUB__DEPLOYMENT_TYPE=app":        "GITHUB__DEPLOYMENT_TYPE: it asks for an App",
		"PORT=0.0.0.0:80":                    "PORT: ",
		"ASSAY_LISTEN=http://localhost:1":    "is not a port",
		"ASSAY_ALLOWED_OWNERS=octo/demo":     "is no account's name",
		"ASSAY_APP_ID=7":                     "ASSAY_APP_KEY: not set",
		"ASSAY_APP_TOKEN=ghs_a":              "lasts an hour",
		"ASSAY_ADMIN_TOKEN=admin":            "under 16 characters",
		"ASSAY_RETENTION_DAYS=3":             "from 4 to",
		"ASSAY_DATABASE=mysql://a:hush@b":    "ASSAY_DATABASE: want a file's path",
		"ASSAY_APP_KEY_FILE=/nowhere/hush-1": "ASSAY_APP_KEY_FILE: the file cannot be read",
	} {
		host, err := LoadServerHost("", serverEnv(more), nil)
		got := fmt.Sprintf("%s %s= app=%v exec=%v", host.Server.Listen, host.GitHub.Token, host.GitHub.AppKey != "", !host.Warrants.DenyExec)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) || strings.Contains(got, "hush") || host.GitHub.AppKey != "" && host.GitHub.Token != "" {
			t.Errorf("%s gives %q, want %q", more, got, want)
		}
	}
}

func TestOwnersAreAnAllowList(t *testing.T) {
	for repo, want := range map[string]bool{"OCTO/a": true, "kit/a": true, "\u212Ait/a": false, "octopus/a": false, "a/octo": false, "": false} {
		if (Owners{"Octo", "kit"}).Allow(repo) != want || (Owners{}).Allow(repo) || !(Owners{"*"}).Allow(repo) {
			t.Errorf("%q is misjudged", repo)
		}
	}
}

func TestADatabasesPasswordIsNeverShown(t *testing.T) {
	host, err := LoadServerHost("", serverEnv("ASSAY_DATABASE=postgres://a:pass%2Fword@localhost/b"), nil)
	if shown := fmt.Sprint(Settings{Host: host}.Effective()); err != nil || strings.Contains(shown, "pass%") || !slices.Contains(host.Secrets, "pass/word") {
		t.Errorf("%v, with the secrets %q and the settings %s", err, host.Secrets, shown)
	}
}

func TestASecretsFileRanksAsThePlaceThatNamesIt(t *testing.T) {
	dir := t.TempDir()
	key := writeSecret(t, filepath.Join(dir, "key"), "\xff\xfeo\x00n\x00e\x00\r\x00\n\x00")
	file := writeSecret(t, filepath.Join(dir, "host.toml"), fmt.Sprintf("model = 'm'\nmodel_url = 'http://localhost:1'\nmodel_key_file = '%s'", key))
	cases := map[string][2]string{
		"":                                   {"one", "two"},
		"ASSAY_MODEL_KEY=own":                {"own", "own"},
		"ASSAY_MODEL_URL=http://localhost:2": {"", ""},
		"ASSAY_MODEL_KEY=own ASSAY_MODEL_KEY_FILE=" + key: {"one", "two"},
	}
	hosts := map[string]Host{}
	for more := range cases {
		var err error
		if hosts[more], err = LoadServerHost(file, serverEnv(more), nil); err != nil {
			t.Fatal(err)
		}
	}
	writeSecret(t, key, "two\n")
	for more, want := range cases {
		after, _, err := hosts[more].Reread(func(Host) error { return nil })
		if got := [2]string{hosts[more].Model.Key, after.Model.Key}; got != want || err != nil {
			t.Errorf("with %q the keys are %q: %v", more, got, err)
		}
	}

	host := hosts[""]
	if after, changed, err := host.Reread(func(Host) error { return errors.New("no") }); after.Model.Key != "one" || changed != nil || err == nil {
		t.Errorf("a refused key gave %q, %q and %v", after.Model.Key, changed, err)
	}
	for i := range 10 {
		writeSecret(t, key, fmt.Sprint("key-", i))
		host, _, _ = host.Reread(func(Host) error { return nil })
	}
	if kept := slices.DeleteFunc(host.Secrets, func(s string) bool { return !strings.HasPrefix(s, "key-") }); fmt.Sprint(kept) != "[key-8 key-9]" {
		t.Errorf("the secrets that are masked are %q", kept)
	}
}

func TestAServerReadsPRAgentsSecretsFile(t *testing.T) {
	file := writeSecret(t, filepath.Join(t.TempDir(), ".secrets.toml"), "\uFEFF[openai]\r\nkey = 'sk-1'\r\n[anthropic]\nkey = ''\n[config]\nfallback_models = ['a', 'b']\n"+
		"[GitHub]\ndeployment_type = 'app'\napp_id = 12\nwebhook_secret = 'under'\nprivate_key = \"\"\"\\\nA\nB\n\"\"\"\n")
	env, err := Env{"HOME": "/nowhere", "ASSAY_ALLOWED_OWNERS": "*", "github.webhook_secret": "over"}.WithSecretsFile(file)
	if err != nil {
		t.Fatal(err)
	}
	h, err := LoadServerHost("", env, nil)
	got := fmt.Sprintf("%q %v", []string{h.Server.WebhookSecret, h.GitHub.AppID, h.GitHub.AppKey, h.Model.Name, h.Model.Key}, h.Model.Fallbacks)
	if err != nil || got != `["over" "12" "A\nB" "gpt-5.6" "sk-1"] [a b]` {
		t.Errorf("got %s and %v", got, err)
	}
}
