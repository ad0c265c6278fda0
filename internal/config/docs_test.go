package config

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

// section returns the text of docs/settings.md under a heading.
func section(t *testing.T, heading string) string {
	t.Helper()
	page, err := os.ReadFile("../../docs/settings.md")
	if err != nil {
		t.Fatal(err)
	}
	_, text, _ := strings.Cut(strings.ReplaceAll(string(page), "\r\n", "\n"), "\n## "+heading+"\n")
	text, _, _ = strings.Cut(text, "\n## ")
	return text
}

func TestThePagesExampleLoads(t *testing.T) {
	text := section(t, "Repository settings")
	_, example, _ := strings.Cut(text, "```toml\n")
	example, _, _ = strings.Cut(example, "```")
	repo := mustRepo(t, example)
	if repo.FailOn != FailOnConcern || repo.Ceiling.Tokens != 500_000 || !repo.Ignore.Match("vendor/a.go") || len(repo.Guidance) != 2 ||
		len(repo.Instructions) != 1 || !repo.Instructions[0].Paths.Match("db/migrations/1.sql") ||
		!Globs(repo.Rules["secret"].Paths).Match("a/testdata/key.pem") || !repo.Rules["unpinned-action"].Off {
		t.Errorf("repo = %+v", repo)
	}
	s := mustSettings(t, "", tree{RepoFile: example})
	wantRows(t, s, Effective{"rules.secret.allow", "testdata/", ".assay.toml on main"})
	if !s.Commands.Improve.Committable || len(s.Commands.Labels) != 1 || len(s.Notes) > 0 {
		t.Errorf("commands = %+v, notes %q", s.Commands, s.Notes)
	}
}

func TestThePageOnPRAgentNamesEveryKeyThatIsRead(t *testing.T) {
	page, err := os.ReadFile("../../docs/pr-agent-settings.md")
	if err != nil {
		t.Fatal(err)
	}
	var keys []string
	for _, s := range spellings {
		if isTheirOption(s.name) {
			keys = append(keys, s.name)
		}
	}
	for _, a := range theirHostKeys {
		keys = append(keys, a.variable)
	}
	for _, key := range keys {
		if !regexp.MustCompile("[`.]" + lastPart(key) + "`").Match(page) {
			t.Errorf("the page does not name %s", key)
		}
	}
}
