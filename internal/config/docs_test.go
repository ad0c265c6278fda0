package config

import (
	"fmt"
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
	s := mustSettings(t, "", tree{RepoFile: example})
	wantRows(t, s, Effective{"rules.secret.allow", "testdata/", ".assay.toml on main"})
	if !s.Commands.Improve.Committable || len(s.Commands.Labels) != 1 || len(s.Notes) > 0 {
		t.Errorf("commands = %+v, notes %q", s.Commands, s.Notes)
	}
}

func TestThePageListsEveryOption(t *testing.T) {
	var got, want []string
	for _, row := range regexp.MustCompile("(?m)^\\| `([\\w.]+)`( †)? \\|([^|]*)\\| \\S").FindAllStringSubmatch(section(t, "Options"), -1) {
		got = append(got, fmt.Sprint(row[1], "=", strings.Trim(row[3], " `"), row[2] != ""))
	}
	for i, row := range resolve().effective() {
		want = append(want, fmt.Sprint(row.Key, "=", row.Value, optionTable[i].inComment))
	}
	if !slices.Equal(got, want) {
		t.Errorf("the page has\n%q, and the code has\n%q", got, want)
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
