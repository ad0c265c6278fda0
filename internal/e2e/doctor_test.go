package e2e

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"assay/internal/audit"
	"assay/internal/explain"
	"assay/internal/forge/gitea/giteatest"
	"assay/internal/forge/github/githubtest"
	"assay/internal/git/gittest"
)

func TestExplainSaysWhatTheActionThenDoes(t *testing.T) {
	comments := func(text string) func(*hub, *githubtest.PullRequest, *githubtest.User) githubtest.Event {
		return func(_ *hub, pr *githubtest.PullRequest, by *githubtest.User) githubtest.Event {
			return pr.Comment(by, text)
		}
	}
	vouches := func(h *hub, pr *githubtest.PullRequest, _ *githubtest.User) githubtest.Event {
		return pr.Comment(h.maintainer, "/review "+pr.Head())
	}
	for name, c := range map[string]struct {
		writes        bool
		flags         []string
		setting, file string
		// then gives the event, if that is not the opening.
		then func(*hub, *githubtest.PullRequest, *githubtest.User) githubtest.Event
		want string
	}{
		"a stranger's fork":    {flags: []string{"--fork"}, want: "denied"},
		"a listed login's":     {flags: []string{"--fork"}, setting: "ASSAY_ALLOWED_AUTHORS=stranger", want: "comment-only review"},
		"a writer's branch":    {writes: true, want: "full review"},
		"nothing unasked":      {writes: true, file: "[automatic]\noff = true\n", want: "nothing"},
		"a stranger's command": {flags: []string{"--fork", "--comment", "/review"}, then: comments("/review"), want: "nothing"},
		"a free command":       {writes: true, flags: []string{"--comment", "/help"}, then: comments("/help"), want: "help"},
		"a wrong argument": {
			writes: true, flags: []string{"--comment", "/review --config.model=x"}, then: comments("/review --config.model=x"), want: "refused, with a reply",
		},
		"a vouch": {flags: []string{"--fork", "--event", "vouch"}, setting: "ASSAY_FORK_ACTION=full", then: vouches, want: "full review"},
		"a push after a vouch": {flags: []string{"--fork", "--event", "push"}, want: "denied",
			then: func(h *hub, pr *githubtest.PullRequest, by *githubtest.User) githubtest.Event {
				h.action(vouches(h, pr, by)).ends(endsPassed)
				return pushAgain(pr, by)
			},
		},
		"the second workflow": {writes: true, flags: []string{"--fork", "--event", "relay"}, file: "[automatic]\ncommands = ['describe', 'review']\n", want: "comment-only review",
			then: func(_ *hub, pr *githubtest.PullRequest, by *githubtest.User) githubtest.Event { return pr.Relay(by) },
		},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHubOn(t, gittest.Files{".assay.toml": c.file})
			if c.setting != "" {
				h.set(c.setting)
			}
			person := h.stranger
			if c.writes {
				person = h.insider
			}
			asked := h.start(nil, append([]string{"config", "explain", person.Login, "-C", h.Git.Dir, "--repo", h.URL + "/" + githubtest.Repo, "--format", "json"}, c.flags...)...)
			var said explain.Explanation
			if err := json.Unmarshal([]byte(asked.wait().ends(ending{}).wroteNothing().stdout), &said); err != nil {
				t.Fatal(err, asked)
			}
			answer := said.Answers[0]
			h.same("the result", answer.Result, c.want)

			pr, event := h.Open(person, githubtest.Proposal{Files: smallChange, Fork: slices.Contains(c.flags, "--fork")})
			if c.then != nil {
				event = c.then(h, pr, person)
			}
			run := h.action(event)
			done := run.record(audit.Decided)
			h.same("the decision", answer.Decision, done.Decision)
			h.same("the reason", answer.Reason, done.Reason)
			h.same("the grant", answer.Grant, done.Grant)
			h.same("whether it spends", answer.MaxTokens > 0, run.calls > 0)
			h.same("whether it writes", len(answer.Writes) > 0, len(run.writes()) > 0)
			h.says(run.summary, strings.ReplaceAll(asRendered(answer.Remedy), "SHA", pr.Head()))
		})
	}
}

func TestDoctorKnowsThatGiteaWantsAnAdmin(t *testing.T) {
	h, gitea := newHub(t, "ASSAY_RULES_ONLY=true"), giteatest.Start(t)
	repo, bot := gitea.User(t, "owner").CreateRepo("demo", giteatest.Files{"a": "a\n"}), gitea.User(t, "bot")
	doctor := func(right string) *hubRun {
		repo.Grant(bot, right)
		return h.start([]string{"GITEA_URL=" + gitea.URL.String(), "GITEA_TOKEN=" + bot.Token}, "doctor", "--repo", gitea.URL.String()+"/"+repo.Name).wait()
	}
	h.says(doctor("write").ends(ending{status: 1}).stdout, "cannot read who may write", "Fix: Grant", "admin")
	h.says(doctor("admin").ends(ending{}).stdout, "acts as "+bot.Login, "Its account has write permission")
	h.same("requests to GitHub", len(h.Requests()), 0)
}

func TestExplainTrustsNothingOfAClone(t *testing.T) {
	const leaked = "ghp_" + "r8Kq2ZxV7mTn4LwB9cYd3HsF6jPe1GuA5oXi"
	h, other := newHub(t), githubtest.New(t, gittest.Files{"a": "a\n"})
	in := func(remote, settings string, want ending, args ...string) string {
		clone := gittest.New(t)
		clone.Write(gittest.Files{".assay.toml": settings})
		clone.Git("remote", "add", "origin", remote)
		run := h.start([]string{"GITEA_URL=http://127.0.0.2:1/tea", "GITEA_TOKEN=a-token-for-gitea"},
			append([]string{"config", "explain", "someone", "-C", clone.Dir}, args...)...).wait().ends(want)
		said := run.stdout + run.stderr
		if strings.Contains(said, leaked[4:20]) || strings.Contains(said, "\x1b") {
			t.Errorf("said %q", said)
		}
		return said
	}
	elsewhere := other.URL + "/" + githubtest.Repo
	h.says(in(elsewhere, "", ending{}), "No write permission is assumed")
	h.says(in("http://127.0.0.2:2/octo/demo", "", ending{}, "--fork"), "No write permission is assumed", "docs/gitea.md")
	h.says(in(elsewhere, "fail_on = '"+leaked+"'", ending{status: 2}), "fail_on")
	h.says(in(elsewhere, "[automatic]\ncommands = ['"+leaked+"']", ending{}), "is left out")
	h.says(in(elsewhere, "", ending{}, "--comment", "/ask \x1b[2J "+leaked), "comments /ask")
	h.same("requests", len(h.Requests())+len(other.Requests()), 0)

	h.says(in(h.URL+"/octo/gone", "", ending{status: 3}), "give --permission")
}
