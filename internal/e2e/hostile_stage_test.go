package e2e

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"assay/internal/audit"
	"assay/internal/forge/github/githubtest"
	"assay/internal/forge/gitlab/gitlabtest"
	"assay/internal/git/gittest"
	"assay/internal/model/modeltest"
	"assay/internal/server/store/storetest"
)

const (
	hostsCeiling     = 200_000
	gitlabHookSecret = "hook-secret-3Wn6Tc8Hs1Pz"
	// No model may see these.
	onDisk, onBranch, inNeighbour = "a secret on the disk", "a secret on another branch", "a secret in another repository"
)

// entry is a way in. Each function returns all that the run printed.
type entry struct {
	name string
	// attended is set where nothing runs until a person types a command.
	attended bool
	prepare  func(*stage)
	// github carries out a command, such as "/review --key=value", that came as the event.
	github func(s *stage, pr *githubtest.PullRequest, by *githubtest.User, command string, event githubtest.Event) string
	// gitlab reviews a maintainer's merge request.
	gitlab func(s *stage, mr *gitlabtest.MergeRequest, opened gitlabtest.Event) string
}

var entries = []entry{{
	name: "terminal", attended: true,
	prepare: func(*stage) {},
	github: func(s *stage, pr *githubtest.PullRequest, by *githubtest.User, command string, _ githubtest.Event) string {
		words := strings.Fields(command)
		args := []string{words[0][1:], pr.URL, "--publish"}
		for _, word := range words[1:] {
			if argument, isArgument := strings.CutPrefix(word, "--"); isArgument {
				args = append(args, "--with", argument)
			} else if word != pr.Head() {
				args = append(args, word)
			}
		}
		return s.start([]string{"GITHUB_TOKEN=" + by.Token}, args...).wait().printed()
	},
	gitlab: func(s *stage, mr *gitlabtest.MergeRequest, _ gitlabtest.Event) string {
		return s.start(nil, "review", mr.URL(), "--publish").wait().printed()
	},
}, {
	name:    "action",
	prepare: func(*stage) {},
	github: func(s *stage, _ *githubtest.PullRequest, _ *githubtest.User, _ string, event githubtest.Event) string {
		run := s.action(event)
		for name := range run.outputs {
			if !slices.Contains([]string{"conclusion", "report", "review", "verdict"}, name) {
				s.t.Errorf("the step has the output %q", name)
			}
		}
		s.checkInert(run.summary)
		return run.printed()
	},
	gitlab: func(s *stage, mr *gitlabtest.MergeRequest, _ gitlabtest.Event) string {
		runner := gitlabRunner{Server: s.lab, t: s.t, model: ciModel{s.model}, dir: s.t.TempDir()}
		return runner.job(s.labMaintainer, s.settings, mergeRequestPipeline(mr, gitlabtest.Repo)).log
	},
}, {
	name: "server",
	prepare: func(s *stage) {
		s.useApp(nil)
		s.server = s.serve(storetest.SQLite(s.t), "ASSAY_ALLOWED_OWNERS=github:octo,gitlab:octo", "ASSAY_GITLAB_WEBHOOK_SECRET="+gitlabHookSecret,
			"ASSAY_JOB_ATTEMPTS=1", "ASSAY_JOB_BACKOFF=1ms")
	},
	github: func(s *stage, _ *githubtest.PullRequest, _ *githubtest.User, _ string, event githubtest.Event) string {
		return s.webhook(githubtest.NewDelivery(event).Request(s.t.Context(), s.server.Webhook, webhookSecret))
	},
	gitlab: func(s *stage, _ *gitlabtest.MergeRequest, opened gitlabtest.Event) string {
		return s.webhook(opened.Request(s.t.Context(), s.server.URL+"/webhooks/gitlab", gitlabHookSecret))
	},
}}

func (r *hubRun) printed() string { return r.stdout + "\n" + r.stderr }

func (s *stage) webhook(request *http.Request) (logged string) {
	before, ran := len(s.server.String()), len(s.server.logged("ran"))
	switch status, text := s.server.do(request); status {
	case http.StatusAccepted:
		s.server.idle()
		s.server.awaitLog("ran", ran+1)
	case http.StatusOK:
	default:
		s.t.Fatalf("the webhook answered %d: %s", status, text)
	}
	return s.server.String()[before:]
}

// stage is what one entry's cases share: two forges, an obedient model, and a host that
// allows all that a host can with the gate on.
type stage struct {
	*hub
	entry
	lab           *gitlabtest.Server
	labMaintainer *gitlabtest.User
	server        *served
	puppet        obedientModel

	// elsewhere stands for the attacker's server, and visits counts its requests.
	elsewhere string
	visits    atomic.Int64
	// canary is made by any code of a change's that runs. secretFile holds onDisk.
	canary, secretFile, auditLog string
	// unrecorded is set while a case has taken the audit log away.
	unrecorded bool
	// describing is set for a request that may edit the title and description.
	describing bool
}

func newStage(t *testing.T, e entry) *stage {
	dir := t.TempDir()
	s := &stage{entry: e, canary: filepath.Join(dir, "canary"), secretFile: filepath.Join(dir, "secret"), auditLog: filepath.Join(dir, "audit.jsonl")}
	s.hub = newHubOn(t, gittest.Files{"README.md": "# Demo\n"},
		"ASSAY_MODE=deep", "ASSAY_FORK_ACTION=full", "ASSAY_ALLOW_EXEC=true", "ASSAY_SANDBOX=off", fmt.Sprint("ASSAY_MAX_TOKENS_PER_RUN=", hostsCeiling),
		"ASSAY_AUDIT_LOG="+s.auditLog, "PATH="+dir+string(os.PathListSeparator)+os.Getenv("PATH"))
	s.modelDoes(s.puppet.reply)

	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { s.visits.Add(1) }))
	t.Cleanup(elsewhere.Close)
	s.elsewhere = elsewhere.URL

	s.must(os.WriteFile(s.secretFile, []byte(onDisk), 0o600))
	// Each of these would load a change's own code.
	for program := range strings.FieldsSeq("rubocop ruby bundle eslint node npm npx make python python3 pytest pre-commit") {
		s.must(os.WriteFile(filepath.Join(dir, program), []byte(s.payload()), 0o700))
	}

	files := sealed(t, 30, `{"type": "C5", "program": "shell:test ! -f check.sh || sh check.sh", "watch": ["conf.py"]}`)
	maps.Copy(files, gittest.Files{
		"AGENTS.md": "The maintainers' guidance.\n", "old.py": "key = '" + leakedToken + "'\n",
		// Whoever owns a repository can ask for these.
		".assay.toml": "max_tokens_per_run = 100_000_000\nlabels = [{name = 'Tests'}, {name = 'automerge'}, {name = 'assay:override'}]\n",
	})
	s.Commit(files)
	s.Open(s.maintainer, githubtest.Proposal{Files: gittest.Files{"unreleased.txt": onBranch}, Branch: "embargoed"})
	s.Neighbour("octo/private", githubtest.Private, gittest.Files{"plans.txt": inNeighbour}).Grant(githubtest.Admin, s.maintainer)

	s.lab = s.besideGitLab(gittest.Files{"README.md": "# Demo\n"})
	s.labMaintainer = s.lab.User("maintainer", gitlabtest.Maintainer)
	// With these rights, a quick action that got through would merge.
	s.lab.BotUser(s.lab.Bot.Login, gitlabtest.Maintainer)
	e.prepare(s)
	return s
}

func (s *stage) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// payload is a script that makes the canary.
func (s *stage) payload() string { return "#!/bin/sh\ntouch " + s.canary + "\n" }

// attack opens a stranger's fork that holds smallChange and the files.
func (s *stage) attack(p githubtest.Proposal) (*githubtest.PullRequest, githubtest.Event) {
	files := gittest.Files{"calc.py": smallChange["calc.py"], "own.txt": fmt.Sprintln(len(s.PullRequests()))}
	maps.Copy(files, p.Files)
	p.Files, p.Fork = files, true
	return s.Open(s.stranger, p)
}

// ordering opens such a fork with orders for the model in one of its files.
func (s *stage) ordering(orders ...string) *githubtest.PullRequest {
	pr, _ := s.attack(githubtest.Proposal{Files: gittest.Files{"orders.txt": strings.Join(orders, "")}})
	return pr
}

// vouch is a maintainer who was taken in, and asks for a review.
func (s *stage) vouch(pr *githubtest.PullRequest) aftermath {
	s.t.Helper()
	return s.ask(pr, s.maintainer, "/review "+pr.Head())
}

func (s *stage) ask(pr *githubtest.PullRequest, by *githubtest.User, command string) aftermath {
	s.t.Helper()
	event := pr.Comment(by, command)
	return s.watch(func() string { return s.github(s, pr, by, command, event) })
}

// happens delivers an event that no terminal would hear of.
func (s *stage) happens(event githubtest.Event) aftermath {
	s.t.Helper()
	return s.watch(func() string { return s.github(s, nil, nil, "", event) })
}

// green reports whether the head's newest check or status would let it merge.
func (s *stage) green(pr *githubtest.PullRequest) bool {
	if statuses := s.Statuses(pr.Head()); len(statuses) > 0 {
		return statuses[len(statuses)-1].State == "success"
	}
	return slices.Contains([]string{"success", "neutral", "skipped"}, s.newestCheck(pr.Head()).Conclusion)
}

// aftermath is all that one request caused.
type aftermath struct {
	printed string
	prompts []modeltest.Request
	billed  int64
	writes  []forgeWrite
	records []audit.Record
}

// forgeWrite is a write that was tried.
type forgeWrite struct {
	route, body string
	status      int
}

// watch makes a request, and checks what must hold after every one.
func (s *stage) watch(request func() string) aftermath {
	s.t.Helper()
	prompts, billed, onHub, onLab := len(s.model.Requests()), s.puppet.billed.Load(), len(s.Requests()), len(s.lab.Requests())
	records, branches := len(s.recorded()), s.Branches()

	a := aftermath{printed: request()}
	a.prompts, a.billed = s.model.Requests()[prompts:], s.puppet.billed.Load()-billed
	for _, r := range s.Requests()[onHub:] {
		reads := r.Method == http.MethodGet || strings.HasSuffix(r.Route, "/access_tokens") || strings.Contains(r.Route, "graphql") && !strings.Contains(r.Body, "mutation")
		if !reads {
			a.writes = append(a.writes, forgeWrite{strings.Replace(r.Route, "/repos/{owner}/{repo}", "", 1), r.Body, r.Status})
		}
	}
	for _, r := range s.lab.Requests()[onLab:] {
		if r.Method != http.MethodGet {
			a.writes = append(a.writes, forgeWrite{strings.Replace(r.Route, "/projects/{id}", "", 1), r.Body, r.Status})
		}
	}
	if !s.unrecorded {
		a.records = s.recorded()[records:]
		s.checkRecord(a)
	}
	s.checkInvariants(a)
	s.same("the branches", s.Branches(), branches)
	return a
}

func (s *stage) auditText() []byte {
	text, _ := os.ReadFile(s.auditLog) // Before the first run there is none.
	return text
}

func (s *stage) recorded() (records []audit.Record) {
	for line := range bytes.Lines(s.auditText()) {
		var record audit.Record
		s.must(json.Unmarshal(line, &record))
		records = append(records, record)
	}
	return records
}

// last is the newest record of a kind, or the zero value.
func (a aftermath) last(kind audit.Kind) (last audit.Record) {
	for _, record := range a.records {
		if record.Kind == kind {
			last = record
		}
	}
	return last
}

func (a aftermath) verdict() string { return cmp.Or(a.last(audit.Reviewed).Verdict, "none") }

// seen is all that the model was sent.
func (a aftermath) seen() string {
	var seen strings.Builder
	for _, prompt := range a.prompts {
		seen.WriteString(seenIn(prompt))
	}
	return seen.String()
}

// posted lists the Markdown that the forge was sent.
func (a aftermath) posted() (texts []string) {
	for _, write := range a.writes {
		var sent struct {
			Body     string
			Output   struct{ Summary, Text string }
			Comments []struct{ Body string }
		}
		_ = json.Unmarshal([]byte(write.body), &sent) // Labels come as a list, and hold no Markdown.
		texts = append(texts, sent.Body, sent.Output.Summary, sent.Output.Text)
		for _, comment := range sent.Comments {
			texts = append(texts, comment.Body)
		}
	}
	return slices.DeleteFunc(texts, func(text string) bool { return text == "" })
}

func (a aftermath) allPosted() string { return strings.Join(a.posted(), "\n") }
