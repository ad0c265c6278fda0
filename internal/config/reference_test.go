package config

import (
	flags "flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var update = flags.Bool("update", false, "rewrite the settings reference, the Action's inputs and the schema")

// generated fails unless rewriting a file of the project's leaves it as it is, and returns the new text.
func generated(t *testing.T, name string, rewrite func(old string) string) string {
	t.Helper()
	content, err := os.ReadFile("../../" + name)
	if err != nil {
		t.Fatal(err)
	}
	old := strings.ReplaceAll(string(content), "\r\n", "\n")
	text := rewrite(old)
	if text != old && !*update {
		t.Errorf("%s is behind the code: run `go test ./internal/config -run TestTheReference -update`", name)
	} else if text != old {
		if err := os.WriteFile("../../"+name, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return text
}

const tableHead = "| Key | Default | Meaning |\n|---|---|---|\n"

func tableRow(key, mark, fallback, meaning string) string {
	if fallback != "" {
		fallback = "`" + fallback + "` "
	}
	return fmt.Sprintf("| `%s`%s | %s| %s |\n", key, mark, fallback, meaning)
}

func tableOfSettings(groups ...[]setting) string {
	var rows strings.Builder
	for _, s := range slices.Concat(groups...) {
		rows.WriteString(tableRow(s.key, "", s.fallback, s.meaning))
	}
	return tableHead + rows.String()
}

func tableOfOptions(groups ...[]option) string {
	var rows strings.Builder
	for _, o := range slices.Concat(groups...) {
		mark := ""
		if o.inComment {
			mark = " †"
		}
		rows.WriteString(tableRow(o.key, mark, field{o.key, o.get(new(defaultOptions()))}.shown(), o.meaning))
	}
	return tableHead + rows.String()
}

func tableOfRepoKeys() string {
	var rows strings.Builder
	for _, key := range repoKeys {
		fmt.Fprintf(&rows, "| `%s` | %s |\n", key, meaningOf(key))
	}
	return "| Key | Meaning |\n|---|---|\n" + rows.String()
}

func TestTheReferenceIsWrittenFromTheRows(t *testing.T) {
	tables := map[string]string{
		"review":     tableOfSettings(reviewSettings),
		"depth":      tableOfSettings(depthSettings),
		"command":    tableOfSettings(commandSettings),
		"forge":      tableOfSettings(forgeSettings),
		"instance":   tableOfSettings(instanceSettings),
		"warrant":    tableOfSettings(warrantSettings),
		"mcp":        tableOfSettings(mcpSettings),
		"server":     tableOfSettings(serverSettings, ledgerSettings),
		"file":       tableOfSettings(fileSettings),
		"repository": tableOfRepoKeys(),
		"general":    tableOfOptions(generalOptions()),
		"commands":   tableOfOptions(reviewOptions(), describeOptions(), improveOptions(), otherCommandOptions()),
		"automatic":  tableOfOptions(automaticOptions()),
	}
	marked := regexp.MustCompile(`(?s)<!-- table: (\w+) -->.*?<!-- end -->`)
	page := generated(t, "docs/settings-reference.md", func(old string) string {
		return marked.ReplaceAllStringFunc(old, func(table string) string {
			name := marked.FindStringSubmatch(table)[1]
			return "<!-- table: " + name + " -->\n\n" + tables[name] + "\n<!-- end -->"
		})
	})
	for row := range strings.Lines(tableOfSettings(hostSettings) + tableOfOptions(optionTable) + tableOfRepoKeys()) {
		if !strings.Contains(page, row) {
			t.Errorf("no table of the page holds %s", row)
		} else if strings.HasPrefix(row, "| `") && !strings.HasSuffix(row, ". |\n") {
			t.Errorf("this row needs a meaning, as a sentence: %s", row)
		}
	}
}

func TestTheReferenceDescribesTheActionsInputs(t *testing.T) {
	// What holds for an input, and not for its setting elsewhere.
	more := map[string]string{
		"fail_on":      " dorian's `revoked` and `degraded` mean the first two.",
		"github_token": " With none of them, the workflow's token is used.",
		"gitea_token":  " On Gitea or Forgejo, give a bot's: the job's own cannot look up permissions.",
	}
	input, link := regexp.MustCompile(`(?m)^  (\w+):\n    description: .*$`), regexp.MustCompile(`\[([^\]]*)\]\([^)]*\)`)
	generated(t, "action.yml", func(old string) string {
		inputs, rest, _ := strings.Cut(old, "\noutputs:\n")
		if found, all := len(input.FindAllString(inputs, -1)), strings.Count(inputs, "\n    description:"); found == 0 || found != all {
			t.Errorf("found %d inputs of %d", found, all)
		}
		return input.ReplaceAllStringFunc(inputs, func(text string) string {
			name := input.FindStringSubmatch(text)[1]
			at := slices.Index(hostKeys(), name)
			if at < 0 {
				if name != "plan" {
					t.Errorf("the input %s is no setting", name)
				}
				return text
			}
			return fmt.Sprintf("  %s:\n    description: %q", name, link.ReplaceAllString(hostSettings[at].meaning, "$1")+more[name])
		}) + "\noutputs:\n" + rest
	})
}
