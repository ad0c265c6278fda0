package config

import (
	"io/fs"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"assay/internal/slash"
)

type oneFile struct{ name, content string }

func (f oneFile) ReadFile(name string, _ int64) (string, error) {
	if name != f.name {
		return "", fs.ErrNotExist
	}
	return f.content, nil
}

// FuzzSettings tries a text as each of a repository's files, and as a comment's arguments.
func FuzzSettings(f *testing.F) {
	f.Add(sample)
	f.Add(theirSample)
	f.Add("max_tokens_per_run = 1e12\nmax_cost_per_run = '$99'\nignore = ['**', '{a,b}/[c-d]']\nguidance = []")
	f.Add(`/review --pr_reviewer.extra_instructions="a b" --config.response_language=de --ignore.glob=['a']`)
	for _, section := range strings.Split(theirSample, "\n[")[1:] {
		f.Add("[" + section)
	}
	migrated, _, _ := Migrate(theirSample)
	f.Add(migrated)
	host, err := LoadHost("", env("ASSAY_MODEL=m ASSAY_MODEL_URL=http://localhost ASSAY_PRICES=m=1/1 ASSAY_MAX_COST_PER_RUN=2 ASSAY_FAIL_ON=concern"), nil)
	if err != nil {
		f.Fatal(err)
	}
	plain, _ := settingsFrom(host, "", "")

	f.Fuzz(func(t *testing.T, content string) {
		wantWithinHost := func(s Settings) {
			within := s.Ceiling.Tokens > 0 && s.Ceiling.Tokens <= host.Ceiling.Tokens && s.Ceiling.USD > 0 && s.Ceiling.USD <= host.Ceiling.USD
			if !within || s.FailOn != host.FailOn || !reflect.DeepEqual(s.Model, host.Model) || !reflect.DeepEqual(s.Gate, host.Gate) {
				t.Fatalf("%q loosens the host: %+v", content, s.Overrides())
			}
		}
		if order, ok := slash.ParseOrder(content, offered); ok {
			if s, err := plain.With(order); err == nil {
				wantWithinHost(s)
			}
		}
		for _, name := range []string{RepoFile, PRAgentFile} {
			s, err := settingsFrom(host, name, content)
			if err != nil {
				wantError(t, err, name)
				continue
			}
			wantWithinHost(s)
			wantSameRewritten(t, host, name, content, s)
		}
	})
}

func settingsFrom(host Host, name, content string) (Settings, error) {
	repo, err := LoadRepo(oneFile{name, content}, "main")
	if err != nil {
		return Settings{}, err
	}
	return Combine(host, repo)
}

func wantSameRewritten(t *testing.T, host Host, name, content string, s Settings) {
	t.Helper()
	if utf8.ValidString(content) && !strings.ContainsAny(content, "\r\ufeff") {
		if windows, err := settingsFrom(host, name, "\ufeff"+strings.ReplaceAll(content, "\n", "\r\n")); err != nil || !reflect.DeepEqual(windows.Effective(), s.Effective()) {
			t.Fatalf("%q, as Windows saves it, gives %+v, %v", content, windows.Overrides(), err)
		}
	}
	if name == PRAgentFile {
		migrated, _, err := Migrate(content)
		own, unread := settingsFrom(host, RepoFile, migrated)
		if err != nil || unread != nil || !reflect.DeepEqual(own.Commands, s.Commands) {
			t.Fatalf("%q is migrated to %q (%v, %v):\n got %+v\nwant %+v", content, migrated, err, unread, own.Commands, s.Commands)
		}
	}
}
