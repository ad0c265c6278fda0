package showconfig

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"assay/internal/command"
	"assay/internal/config"
)

type files map[string]string

func (f files) ReadFile(path string, _ int64) (string, error) {
	if text, found := f[path]; found {
		return text, nil
	}
	return "", fs.ErrNotExist
}

func shown(t *testing.T, settings config.Settings) (comment, terminal string) {
	t.Helper()
	r, err := Command.Run(t.Context(), command.Job{Settings: settings})
	if err != nil || !r.Complete() {
		t.Fatal(r, err)
	}
	view := command.View{Settings: settings}
	return Command.Post(r, view).Comment.String(), Command.Text(r, view)
}

func TestNothingOfTheHostsIsShown(t *testing.T) {
	hostFile := filepath.Join(t.TempDir(), "unseen.toml")
	if err := os.WriteFile(hostFile, []byte("parallel = 4\n[ask]\ninstructions = \"unseen words\"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	host, hostErr := config.LoadHost(hostFile, config.Env{
		"ASSAY_MODEL": "/srv/unseen/model", "ASSAY_FALLBACK_MODELS": "small", "ASSAY_MODEL_URL": "http://127.0.0.1:1/unseen",
		"ASSAY_MODEL_KEY": "unseen-key-123", "ASSAY_CHECK_NAME": "unseen-key-123", "ASSAY_AUDIT_LOG": "unseen.log",
		"ASSAY_ALLOWED_AUTHORS": "unseen", "ASSAY_SIBLING_REPOS": "unseen/lib", "ASSAY_MCP_URL": "http://127.0.0.1:1/unseen",
		"ASSAY_MCP_TOOLS": "unseen",
	}, nil)
	repo, repoErr := config.LoadRepo(files{
		config.RepoFile:    "ignore = [\"/docs/made/**\"]\n[automatic]\nignore_authors = [\"unseen\"]\n",
		config.PRAgentFile: "[pr_code_suggestions]\ncommitable_code_suggestions = true\nno_such_key = 1\n",
	}, "main")
	settings, err := config.Combine(host, repo)
	if hostErr != nil || repoErr != nil || err != nil {
		t.Fatal(hostErr, repoErr, err)
	}
	settings.Notes = append(settings.Notes, `"/home/unseen/skills" and http://127.0.0.1:1/unseen have no effect, nor has unseen-key-123`)

	comment, terminal := shown(t, settings)
	t.Log("\n" + comment)
	if strings.Contains(comment+terminal, "unseen") {
		t.Errorf("the host shows in:\n%s\n%s", comment, terminal)
	}
	for _, want := range []string{
		"| `parallel` | `4` | the host |", "| `improve.committable` | `true` | the repository |", "`/docs/made/**`", "`small`",
		"| `legacy_markers` | `true` | PR-Agent's defaults |", "| `mode` | `deep` | default |", "no_such_key",
	} {
		if !strings.Contains(comment, want) {
			t.Errorf("no %q in:\n%s", want, comment)
		}
	}
	for _, key := range publicKeys {
		if !slices.ContainsFunc(settings.Effective(), func(row config.Effective) bool { return row.Key == key }) {
			t.Errorf("%s is no setting", key)
		}
	}
}

func TestManyNotesFit(t *testing.T) {
	var settings config.Settings
	for i := range 50 {
		settings.Notes = append(settings.Notes, fmt.Sprint(i, strings.Repeat(" word", 400)))
	}
	if comment, _ := shown(t, settings); len([]rune(comment)) > command.Room || !strings.Contains(comment, "more left out") {
		t.Errorf("%d bytes", len(comment))
	}
}
