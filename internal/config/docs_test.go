package config

import (
	"os"
	"regexp"
	"slices"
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

func TestThePageListsEveryHostSettingAndItsDefault(t *testing.T) {
	var got, want []string
	for _, row := range regexp.MustCompile("(?m)^\\| `(\\w+)` \\|([^|]*)\\| \\S").FindAllStringSubmatch(section(t, "Host settings"), -1) {
		got = append(got, row[1]+"="+strings.Trim(row[2], " `"))
	}
	for _, s := range hostSettings {
		want = append(want, s.key+"="+s.fallback)
	}
	if !slices.Equal(got, want) {
		t.Errorf("the page has\n%q, and the code has\n%q", got, want)
	}
}

func TestThePagesExampleLoads(t *testing.T) {
	text := section(t, "Repository settings")
	_, example, _ := strings.Cut(text, "```toml\n")
	example, table, _ := strings.Cut(example, "```")
	for _, key := range repoKeys {
		if !strings.Contains(table, "`"+key+"`") {
			t.Errorf("the page does not explain %s", key)
		}
	}

	repo := mustRepo(t, example)
	if repo.FailOn != FailOnConcern || repo.Ceiling.Tokens != 500_000 || !repo.Ignore.Match("vendor/a.go") || len(repo.Guidance) != 2 ||
		len(repo.Instructions) != 1 || !repo.Instructions[0].Paths.Match("db/migrations/1.sql") ||
		!Globs(repo.Rules["secret"].Paths).Match("a/testdata/key.pem") || !repo.Rules["unpinned-action"].Off {
		t.Errorf("repo = %+v", repo)
	}
	wantRows(t, Settings{Repo: repo}, Effective{"rules.secret.allow", "testdata/", ".assay.toml on main"})
}
