package config

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"assay/internal/slash"
)

var offered = append([]slash.Name{slash.Ask, slash.Config, slash.Help}, unasked...)

func orderOf(t *testing.T, comment string) slash.Order {
	t.Helper()
	order, ok := slash.ParseOrder(comment, offered)
	if !ok {
		t.Fatalf("%q is no command", comment)
	}
	return order
}

func TestACommentsArgumentsGoOnTheRecord(t *testing.T) {
	committable := Effective{"improve.committable", "true", "comment"}
	for comment, want := range map[string]Effective{
		"/improve --committable": committable,
		"/improve --pr_code_suggestions.commitable_code_suggestions=true":          committable,
		"/improve --PR_CODE_SUGGESTIONS__COMMITTABLE_CODE_SUGGESTIONS=True":        committable,
		"/improve --least-score=3 --least-score=8":                                 {"improve.least_score", "8", "comment"},
		"/ask --config.response_language='pt-BR' Why?":                             {"language", "pt-BR", "comment"},
		`/review --pr_reviewer.extra_instructions="Check req.user and config.url"`: {"review.instructions", "Check req.user and config.url", "comment"},
	} {
		s, err := mustSettings(t, "", nil).With(orderOf(t, comment))
		if err != nil || !slices.Equal(s.Overrides(), []Effective{want}) || reflect.DeepEqual(s.Commands, DefaultCommands()) {
			t.Errorf("%s: %v, %v", comment, s.Overrides(), err)
		}
	}
}

func TestACommentCannotUndoTheMaintainers(t *testing.T) {
	before := mustSettings(t, "", tree{RepoFile: "restricted = true\nupdate_changelog.instructions = 'Ours.'"})
	rows := before.Effective()
	for text, want := range map[string]string{"Mine.": "Ours.\n\nMine.", `""`: "Ours."} {
		s, err := before.With(orderOf(t, "/update_changelog --commit --instructions="+text))
		if err != nil || s.Commands.Instructions[slash.Changelog] != want || s.Commands.Changelog.Commit {
			t.Errorf("commands = %+v, %v", s.Commands, err)
		}
	}
	if !slices.Equal(rows, before.Effective()) {
		t.Error("one command's arguments reach the next")
	}
}

func TestARefusalSaysWhatIsAllowed(t *testing.T) {
	for comment, want := range map[string]string{
		"/improve --config.model=x":                           `a comment cannot set "config.model"; /improve takes --language=TEXT, --committable=true|false, --inline_from=NUMBER`,
		`/review --openai={"api_base":"x"}`:                   `cannot set "openai"`,
		"/review --skills.paths=/x":                           "cannot set",
		"/review --config.repo_context_files=a":               "cannot set",
		"/review --ignore.glob=*":                             "cannot set",
		"/review --config.publish_output=false":               "cannot set",
		"/review --committable":                               "cannot set",
		"/update_changelog --skip_ci=false":                   "cannot set",
		"/improve --per_call=1000":                            "from 1 to 20",
		"/improve --committable=maybe":                        "--committable: unknown value",
		"/help --language=de":                                 "/help takes no arguments",
		"/review" + strings.Repeat(" --tests", 21):            "over 20 arguments",
		"/review --instructions=" + strings.Repeat("a", 2001): "over 2000 bytes",
	} {
		order := orderOf(t, comment)
		_, withErr := Settings{}.With(order)
		if err := CheckArguments(order); err == nil || withErr == nil || !strings.Contains(strings.ReplaceAll(err.Error(), "`", ""), want) {
			t.Errorf("%.60s: %v", comment, err)
		}
	}
}

func everyKey() []string {
	keys := slices.Concat(hostKeys(), repoKeys, []string{useFiles, useOrganisations, useArtifact, apiType, deployment, "push_outputs.url", "config.extra_config_url"})
	for _, s := range spellings {
		keys = append(keys, s.name)
	}
	for _, a := range theirHostKeys {
		keys = append(keys, a.variable)
	}
	for _, v := range vendors {
		keys = slices.Concat(keys, v.keys, v.addresses)
	}
	return keys
}

func TestNoFileAndNoCommentChangesTheHost(t *testing.T) {
	const variables = "OPENAI_KEY=k\nOPENAI__API_BASE=http://localhost:1\nASSAY_MAX_TOKENS_PER_RUN=1000\nASSAY_SKILL_PATHS=/s\nASSAY_REVIEW_INSTRUCTIONS=Host."
	values := []string{"true", "false", "5", "999999", `"never"`, `"http://localhost:2"`, `["acme/x"]`, `"groq/m"`, `{api_base = "x"}`, `["/review --config.model=x"]`}
	commands := []slash.Name{slash.Review, slash.Describe, slash.Improve, slash.Ask, slash.Changelog, slash.AddDocs, slash.Labels}
	random, keys := rand.New(rand.NewPCG(1, 2)), everyKey()
	want := mustSettings(t, variables, nil).Host
	accepted := 0
	check := func(what string, s Settings, err error) {
		if err != nil {
			return
		}
		accepted++
		got := s.Host
		if got.Ceiling.Tokens < 1 || got.Ceiling.Tokens > want.Ceiling.Tokens {
			t.Fatalf("%s: the ceiling is %+v", what, got.Ceiling)
		}
		got.Ceiling, got.FailOn, got.values = want.Ceiling, want.FailOn, want.values
		if !reflect.DeepEqual(got, want) {
			t.Fatalf("%s: the host is %+v", what, got)
		}
	}
	base := mustSettings(t, variables, nil)
	for _, key := range keys {
		for _, text := range values {
			line := fmt.Sprintf("%s = %s\n", key, text)
			files := tree{RepoFile: line}
			if random.IntN(2) == 0 {
				files = tree{PRAgentFile: fmt.Sprintf("%s%s = %s", line, keys[random.IntN(len(keys))], values[random.IntN(len(values))])}
			}
			org := Organisation{}
			if random.IntN(2) == 0 {
				org.Files, files = files, nil
			}
			s, err := load(variables, files, org)
			check(line, s, err)
			for _, command := range commands {
				s, err := base.With(slash.Order{Name: command, Arguments: []slash.Argument{{Key: key, Value: strings.Trim(text, `"`)}}})
				if check("--"+line, s, err); !reflect.DeepEqual(s.Host, want) || !reflect.DeepEqual(s.Repo, base.Repo) || s.Quiet || !s.Skills {
					t.Fatalf("/%s --%s gives %+v", command, line, s)
				}
			}
		}
	}
	if accepted < 1000 {
		t.Errorf("only %d cases were accepted", accepted)
	}
}
