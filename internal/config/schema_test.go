package config

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/pelletier/go-toml/v2"
	"github.com/santhosh-tekuri/jsonschema/v6"
)

var generatedSchema = sync.OnceValues(Schema)

func mustSchema(t *testing.T) []byte {
	t.Helper()
	text, err := generatedSchema()
	if err != nil {
		t.Fatal(err)
	}
	return text
}

// schemaJudge says what the schema finds wrong with a file.
func schemaJudge(t *testing.T) func(file string) error {
	t.Helper()
	read := func(text []byte) any {
		value, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("assay.schema.json", read(mustSchema(t))); err != nil {
		t.Fatal(err)
	}
	compiled := compiler.MustCompile("assay.schema.json")
	return func(file string) error {
		top := map[string]any{}
		if err := toml.Unmarshal([]byte(file), &top); err != nil {
			t.Fatalf("%v: %.200s", err, file)
		}
		asJSON, _ := json.Marshal(top)
		return compiled.Validate(read(asJSON))
	}
}

// loaderFault counts an entry that is left out with a note.
func loaderFault(file string) error {
	repo, err := LoadRepo(commit{content: file}, "main")
	if err == nil && len(repo.layers[0].faults) > 0 {
		return leftOut(repo.layers[0].faults)
	}
	return err
}

func TestTheReferenceForEditorsIsCurrent(t *testing.T) {
	generated(t, "docs/assay.schema.json", func(string) string { return string(mustSchema(t)) })
}

func TestTheSchemaDescribesEverySettingAndNoOther(t *testing.T) {
	var top schema
	if err := json.Unmarshal(mustSchema(t), &top); err != nil {
		t.Fatal(err)
	}
	if got, want := slices.Sorted(maps.Keys(top.Properties)), slices.Sorted(slices.Values(slices.Concat(repoKeys, optionNames("")))); !slices.Equal(got, want) {
		t.Errorf("the schema has\n%q, and the loader\n%q", got, want)
	}
	unused := maps.Clone(meanings)
	var walk func(prefix string, s *schema)
	walk = func(prefix string, s *schema) {
		if s.Items != nil {
			walk(prefix, s.Items)
		}
		for name, inner := range s.Properties {
			if delete(unused, prefix+name); inner.Description == "" {
				t.Errorf("%s%s has no description", prefix, name)
			}
			walk(prefix+name+".", inner)
		}
	}
	if walk("", &top); len(unused) > 0 {
		t.Errorf("these describe no setting: %v", unused)
	}
}

func TestTheSchemaAgreesWithTheLoader(t *testing.T) {
	_, example, _ := strings.Cut(section(t, "Repository settings"), "```toml\n")
	example, _, _ = strings.Cut(example, "```")
	migrated, _, err := Migrate("[pr_description]\npr_diagram_direction = 'adaptive'\n[github_app]\npr_commands = ['/describe', '/review']\n[ignore]\nglob = ['*.lock']\n")
	if err != nil {
		t.Fatal(err)
	}
	list := func(key string, n int, entry string) string {
		entries := make([]string, n)
		for i := range entries {
			entries[i] = strings.ReplaceAll(entry, "#", fmt.Sprint(i))
		}
		return key + " = [" + strings.Join(entries, ",") + "]"
	}
	text := func(format string, n int) string { return fmt.Sprintf(format, strings.Repeat("a", n)) }
	edges := func(over int) []string {
		return []string{
			fmt.Sprint("max_tokens_per_run = ", 1-over), fmt.Sprint("max_tokens_per_run = ", 1_000_000_000_000+over), fmt.Sprint("max_cost_per_run = ", 1_000_000+over),
			fmt.Sprint("improve.per_call = ", 1-over), fmt.Sprint("improve.per_call = ", 20+over), fmt.Sprint("improve.least_score = ", -1-over),
			fmt.Sprint("improve.high_score = ", 10+over), fmt.Sprint("describe.fold_above = ", neverFold+over),
			text("language = %q", 40+over), text("ask.instructions = %q", maxInstructionBytes+over), text("ignore = [%q]", 500+over), text("ignore_regex = [%q]", 500+over),
			text("labels = [{name = %q}]", 50+over), text("labels = [{name = 'a', description = %q}]", 2000+over),
			list("ignore", 1000+over, "'a#'"), list("guidance", 20+over, "'a#'"), list("automatic.ignore_titles", 200+over, "'a#'"),
			list("labels", 100+over, "{name = 'a#'}"), list("siblings", 20+over, "{repo = 'a/b', path = 'c#'}"), list("rules.secret.allow", 1000+over, "'a#'"),
		}
	}
	good := append(edges(0), "", example, migrated, "max_cost_per_run = 0.5", "describe.direction = 'TD'", "ignore_generated = ['go_gen']",
		"automatic.events = ['opened', 'reopened', 'ready_for_review', 'review_requested', 'synchronize', 'labeled', 'edited']",
		"automatic.commands = ['/review', 'improve --committable']", "siblings = [{repo = 'a/b/c', path = 'd/e.md'}]")
	bad := append(edges(1), "model = 'x'", "ignor = []", "review.efort = true", "review = 1", "fail_on = 'sometimes'", "max_cost_per_run = 0",
		"describe.direction = 'up'", "ignore = ['!a']", `ignore = ['a\b']`, "guidance = ['*.md']", "ignore_generated = ['cobol']",
		"automatic.events = ['closed']", "automatic.commands = ['ask']", "automatic.commands = ['reviews']", "improve.per_call = 1.5",
		"rules.secrets.severity = 'off'", "rules.secret.severity = 'high'", "rules.secret.deny = []", "labels = [{description = 'a'}]", "labels = ['a']",
		"instructions = [{text = 'a'}]", "instructions = [{paths = [], text = 'a'}]", "instructions = [{paths = ['a'], text = ''}]",
		"siblings = [{repo = 'a', path = 'b'}]", "siblings = [{repo = 'a/b'}]")
	for _, o := range optionTable {
		value := o.get(new(defaultOptions()))
		line, err := field{o.key, value}.encode()
		if err != nil {
			t.Fatal(err)
		}
		good, bad = append(good, line), append(bad, o.key+" = [1]", o.key+" = {a = 1}")
	}

	judge := schemaJudge(t)
	for i, file := range slices.Concat(good, bad) {
		bySchema, byLoader := judge(file), loaderFault(file)
		if isGood := i < len(good); (bySchema == nil) != isGood || (byLoader == nil) != isGood {
			t.Errorf("%.100s\nthe schema: %.300v\nthe loader: %.300v", file, bySchema, byLoader)
		}
	}
}
