package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"assay/internal/forge/github/githubtest"
	"assay/internal/git/gittest"
	"assay/internal/model/modeltest"
	"assay/internal/report"
	"assay/internal/saved"
)

const planStateKey = "ASSAY_STATE_KEY=state-key-7Hq2Vb9Zk4Tn6Wx1"

// saving runs the first job, which has the model and cannot write.
func (h *hub) saving(event githubtest.Event, settings ...string) (run *hubRun, file string) {
	h.t.Helper()
	file = filepath.Join(h.t.TempDir(), "plan.json")
	run = h.action(event, append([]string{"GITHUB_TOKEN=" + h.ReadOnlyToken, "ASSAY_SAVE_PLAN=" + file, planStateKey}, settings...)...)
	h.same("the first job's status", run.wroteNothing().status, 0)
	return run, file
}

// publishing runs the second job, which can write and knows of no model.
func (h *hub) publishing(event githubtest.Event, file string, settings ...string) *hubRun {
	h.t.Helper()
	keyless := []string{"ASSAY_MODEL=", "ASSAY_MODEL_URL=", "ASSAY_MODEL_KEY=", "ASSAY_MODE=", planStateKey}
	return h.start(slices.Concat(h.Env(event), keyless, settings), "publish", "--", file).wait()
}

func (h *hub) twoJobs(event githubtest.Event, settings ...string) *hubRun {
	h.t.Helper()
	_, file := h.saving(event, settings...)
	return h.publishing(event, file, settings...)
}

func (h *hub) planFile(content []byte) string {
	h.t.Helper()
	file := filepath.Join(h.t.TempDir(), "plan.json")
	if err := os.WriteFile(file, content, 0o600); err != nil {
		h.t.Fatal(err)
	}
	return file
}

// edited returns a copy of a plan's file, changed.
func (h *hub) edited(file string, edit func(*saved.Plan)) string {
	h.t.Helper()
	var plan saved.Plan
	content, err := os.ReadFile(file)
	if err != nil || json.Unmarshal(content, &plan) != nil {
		h.t.Fatalf("%v: %s", err, content)
	}
	edit(&plan)
	content, _ = json.Marshal(plan)
	return h.planFile(content)
}

// answersEveryCommand has the model give one object that serves each command.
func (h *hub) answersEveryCommand() {
	h.modelDoes(func(r modeltest.Request) modeltest.Reply {
		if strings.Contains(r.System, "Write the smallest patch") {
			return modeltest.Reply{Text: farFix}
		}
		return modeltest.Reply{Text: `{"summary": "Adds a mean.", "title": "Add a mean", "types": ["Enhancement"], "labels": ["Enhancement"],
			"diagram": [{"from": "total", "to": "mean", "label": "divides"}], "files": [{"path": "calc.py", "kind": "Enhancement", "summary": "The mean itself."}],
			"findings": [{"path": "calc.py", "quote": "return total / count", "severity": "concern", "title": "Division by zero", "body": "It can fail.",
				"evidence": [{"check": "symbol:calc.py::mean", "expect": "pass"}]}],
			"suggestions": [{"path": "calc.py", "quote": "    return total / count", "replacement": "    return total / max(count, 1)", "title": "Guard it", "score": 8}],
			"answer": "It divides.", "quotes": [{"path": "calc.py", "quote": "return total / count"}], "entry": "- Add a mean."}`}
	})
}

func TestAReviewIsSavedByOneJobAndPublishedOnceByAnother(t *testing.T) {
	h := newHub(t, "ASSAY_MAX_RUNS_PER_HOUR=1")
	h.modelFinds(risk("blocker"))
	pr, opened := h.branchPR(h.maintainer)
	first, file := h.saving(opened)
	h.says(first.ends(ending{0, "changes", "", 1}).summary, "Nothing has been posted", "comment inline: calc.py:2", risk("blocker").Title)

	for range 2 {
		h.publishing(opened, file).ends(endsBlocked.after(0))
		h.same("comments", []int{len(pr.Comments()), len(pr.InlineComments())}, []int{1, 1})
		h.says(h.sticky(pr).Body, risk("blocker").Title, "A small change.", "first")
		h.omits(h.sticky(pr).Body, "the plan", "Dropped")
	}

	// The plan's spend filled the cap, so the first job calls no model.
	pushed := pushAgain(pr, h.maintainer)
	first, file = h.saving(pushed)
	first.ends(ending{0, "denied", "", 0})
	h.publishing(pushed, file).ends(endsDenied)
}

func TestAPlanDoesNotPassTheDiffOfAnotherTarget(t *testing.T) {
	h := newHub(t)
	const unread = "import backdoor\n"
	h.Open(h.insider, githubtest.Proposal{Files: gittest.Files{"calc.py": unread}, Branch: "side"})
	pr, opened := h.Open(h.insider, githubtest.Proposal{Files: gittest.Files{"calc.py": unread + smallChange["calc.py"]}, Target: "side"})
	_, file := h.saving(opened)
	pr.Retarget(h.insider, "main")
	second := h.publishing(opened, file)
	h.same("the status and the check", []any{second.status, second.check}, "[3 ]")
	h.says(second.wroteNothing().stderr, "the target is now")
}

func TestTwoJobsPostWhatOneWould(t *testing.T) {
	h := newHubOn(t, gittest.Files{"CHANGELOG.md": "# Log\n\n- Old.\n"}, planStateKey, "ASSAY_PATCHES=true")
	h.answersEveryCommand()
	// Markers, ids and counts differ between two pull requests, and a plan's own notes are marked.
	varying := regexp.MustCompile(`<!--.*?-->|\b[0-9a-f]{7,}\b|[\d,]+|the plan says: `)
	shown := func(pr *githubtest.PullRequest) string {
		texts := append(pr.Labels(), pr.Title(), pr.Description())
		for _, comment := range append(pr.Comments(), pr.InlineComments()...) {
			texts = append(texts, comment.Body)
		}
		return varying.ReplaceAllString(strings.Join(texts, "\n"), "")
	}
	one, _ := h.branchPR(h.maintainer)
	two, _ := h.branchPR(h.maintainer)
	for _, command := range []string{"/review", "/describe", "/improve", "/ask Why?", "/generate_labels", "/update_changelog", "/help", "/review --nonsense=1"} {
		want := h.action(one.Comment(h.maintainer, command))
		h.twoJobs(two.Comment(h.maintainer, command)).ends(want.after(0))
	}
	h.same("what was posted", shown(two), shown(one))
	h.says(shown(two), "Division by zero", "The mean itself.", "max(count", "It divides.", "- Add a mean.")
}

func TestEveryKindOfFindingInALargeChangeSurvivesAPlan(t *testing.T) {
	h := newHubOn(t, gittest.Files{"guard.py": "def run():\n    check()\n    act()\n"})
	files := gittest.Files{"guard.py": "def run():\n    act()\n", "wide.js": strings.Repeat("a += 1; ", 2500) + "eval(input);\n"}
	claims := []claim{
		claimOn("guard.py", "check()", "blocker"), claimOn("wide.js", "eval(input)", "blocker"), claimOn("", "Trust me", "concern"), claimOn("guard.py", "guard.py", "nit"),
	}
	for _, name := range []string{"p", "q", "r"} {
		files[name+".py"] = numberedLines(name, 1, 2500) + "last_" + name + "()\n"
		claims = append(claims, claimOn(name+".py", "last_"+name+"()", "concern"))
	}
	h.modelFinds(claims...)
	_, opened := h.Open(h.maintainer, githubtest.Proposal{Files: files, Description: "Read on.\nTrust me."})
	places := func(run *hubRun) (all []string) {
		var r report.Report
		if err := json.Unmarshal([]byte(run.file(strings.TrimPrefix(run.outputs["report"], run.dir))), &r); err != nil {
			t.Fatal(err)
		}
		for _, f := range r.Findings {
			all = append(all, fmt.Sprint(f.Title, f.Path, f.Where, f.Side, f.Line, f.EndLine))
		}
		return append(all, fmt.Sprint(len(r.Dropped), r.Coverage, r.Usage))
	}
	first, file := h.saving(opened)
	if len(places(first)) <= len(claims) || first.calls < 2 {
		t.Fatalf("%d calls found %q", first.calls, places(first))
	}
	h.same("the report", places(h.publishing(opened, file).ends(endsBlocked.after(0))), places(first))
}

func TestAStrangerIsDeniedByTwoJobsAndCannotBuyASecondReview(t *testing.T) {
	h := newHub(t)
	pr, opened := h.branchPR(h.stranger)
	first, file := h.saving(opened)
	first.ends(ending{0, "denied", "", 0})
	h.publishing(opened, file).ends(endsDenied)
	h.says(h.sticky(pr).Body, "/review "+pr.Head())

	h.twoJobs(pr.Comment(h.stranger, "/review")).ends(endsIgnored).wroteNothing()
	h.twoJobs(pr.Comment(h.stranger, "Any news?")).ends(endsIgnored).wroteNothing()

	h.set("ASSAY_UNTRUSTED_ACTION=comment-only")
	h.twoJobs(opened).ends(endsPassed.after(0))
	first, file = h.saving(pr.Act(h.stranger, "reopened"))
	first.ends(endsIgnored)
	h.publishing(opened, file).ends(endsIgnored).wroteNothing()
}

func TestAForkGetsTheRulesFromTwoJobsUntilAMaintainerVouches(t *testing.T) {
	h := newHub(t)
	pr, opened := h.forkPR(h.stranger)
	h.twoJobs(opened, "GITHUB_TOKEN="+h.ReadOnlyToken, "ASSAY_MODEL_KEY=", "ASSAY_STATE_KEY=").ends(ending{0, "pass", "", 0}).wroteNothing()
	h.twoJobs(pr.Comment(h.maintainer, "/review "+pr.Head())).ends(endsPassed.after(0))

	// A private repository can send its secrets to a fork's run, and the second job still has no key.
	_, opened = h.forkPR(h.maintainer)
	h.twoJobs(opened, "ASSAY_STATE_KEY=").ends(endsPassed.after(0))
}

func TestPushesStayIncrementalAcrossTwoJobs(t *testing.T) {
	h := newHub(t)
	h.modelFinds(risk("blocker"))
	pr, opened := h.branchPR(h.maintainer)
	h.twoJobs(opened).ends(endsBlocked.after(0))

	h.modelFinds()
	pushed := pushAgain(pr, h.maintainer)
	first, file := h.saving(pushed)
	h.omits(first.prompts[0].Prompt, riskyLine)
	h.publishing(pushed, h.edited(file, func(p *saved.Plan) { p.Reports[0].Findings = nil })).ends(endsBlocked.after(0))

	const fix = "    return total / max(count, 1)"
	h.modelSees("fixed", fix)
	pushed = pr.Push(h.maintainer, gittest.Files{"calc.py": "def mean(total, count):\n" + fix + "\n"})
	_, file = h.saving(pushed)
	h.publishing(pushed, file).ends(endsPassed.after(0))
	h.says(h.sticky(pr).Body, "fixed at line 2")

	pr.DeleteComment(h.sticky(pr).ID)
	h.publishing(pushed, file).ends(ending{3, "incomplete", "failure", 0})
	h.says(h.sticky(pr).Body, "an earlier reading that is not on record")
}

func TestAPlansPatchStillWaitsForAPerson(t *testing.T) {
	h := newHubOn(t, gittest.Files{"calc.py": farCalc + "    pass\n"}, "ASSAY_PATCHES=true")
	h.answersEveryCommand()
	pr, opened := h.Open(h.maintainer, githubtest.Proposal{Files: gittest.Files{"calc.py": farCalc + riskyLine + "\n"}})
	o := &offering{hub: h, pr: pr}
	first, file := h.saving(opened)
	h.says(first.summary, "+import math")

	h.publishing(opened, file, "ASSAY_PATCHES=false")
	h.publishing(opened, h.edited(file, func(p *saved.Plan) { p.Reports[0].Patches[0].Edits[0].Path = ".github/workflows/ci.yml" }))
	h.same("offers", len(o.offers()), 0)
	h.says(h.sticky(pr).Body, "the plan's patch was refused")

	h.publishing(opened, file)
	approved := pr.Comment(h.insider, approval.FindString(o.newest()))
	_, file = h.saving(approved)
	h.publishing(approved, file, "GITHUB_TOKEN="+h.CodeToken).ends(endsApplied)
	o.draft()
}

func TestAPlanForAnotherRequestIsRefused(t *testing.T) {
	h := newHub(t)
	h.answersEveryCommand()
	pr, _ := h.branchPR(h.maintainer)
	asked := pr.Comment(h.maintainer, "/ask Why?")
	_, file := h.saving(asked)
	refuses := func(event githubtest.Event, file string, status int, why string) {
		t.Helper()
		h.same("status", h.publishing(event, file).wroteNothing().saying(why).status, status)
	}
	refuses(asked, h.edited(file, func(p *saved.Plan) { p.Repository = "other/place" }), 3, "for the repository")
	refuses(asked, h.edited(file, func(p *saved.Plan) { p.Number++ }), 3, "for pull request 2")
	refuses(asked, h.edited(file, func(p *saved.Plan) { p.Reports = append(p.Reports, saved.Report{Command: "describe"}) }), 3, "holds the commands")
	refuses(pr.Comment(h.maintainer, "/review"), file, 3, "holds the commands")
	refuses(pr.Comment(h.maintainer, "/ask How?"), file, 3, "other words")
	refuses(asked, h.edited(file, func(p *saved.Plan) { p.Version++ }), 2, "not a plan of version 1")
	refuses(asked, h.planFile([]byte("{")), 2, "not a plan")
	refuses(asked, file+".missing", 2, "no such file")
	h.same("status", h.publishing(asked, file, "ASSAY_WARRANTS_ONLY=true").wroteNothing().status, 2)
	h.same("status", h.action(asked, "ASSAY_SAVE_PLAN="+h.planFile(nil), "GITHUB_JOB=assay").saying("rename the job").status, 2)
	pushAgain(pr, h.maintainer)
	refuses(asked, file, 3, "for the commit")
}

func (r *hubRun) saying(text string) *hubRun {
	r.h.t.Helper()
	r.h.says(r.stderr, text)
	return r
}

func TestAPlanOnlyStandsInForTheModel(t *testing.T) {
	h := newHub(t)
	h.answersEveryCommand()
	pr, opened := h.branchPR(h.maintainer)
	_, file := h.saving(opened)
	publish := func(edit func(*saved.Report)) *hubRun {
		return h.publishing(opened, h.edited(file, func(p *saved.Plan) { edit(&p.Reports[0]) }))
	}
	publish(func(r *saved.Report) { r.Findings[0].Evidence[0].Check = "symbol:calc.py::median" }).ends(endsPassed.after(0))
	publish(func(r *saved.Report) { r.Findings[0].Line, r.Findings[0].EndLine = 70, 70 }).ends(endsPassed.after(0))
	unread := ending{3, "incomplete", "failure", 0}
	publish(func(r *saved.Report) { r.Coverage[0].Path = "other.py" }).ends(unread)
	publish(func(r *saved.Report) { r.Coverage[0].Status = report.Skipped }).ends(unread)
	h.says(h.sticky(pr).Body, "calc.py")

	// A first job whose model fails, or has none, gives no pass either.
	h.modelDoes(func(modeltest.Request) modeltest.Reply { return modeltest.Reply{Text: "No."} })
	h.twoJobs(pushAgain(pr, h.maintainer)).ends(unread)
	pushed := pushAgain(pr, h.maintainer)
	_, file = h.saving(pushed, "ASSAY_RULES_ONLY=true")
	h.publishing(pushed, file).ends(unread)
}

func TestAPlanIsSavedAndPublishedFromATerminal(t *testing.T) {
	h := newHub(t)
	h.answersEveryCommand()
	pr, _ := h.branchPR(h.maintainer)
	file, token := filepath.Join(t.TempDir(), "plan.json"), []string{"GITHUB_TOKEN=" + h.maintainer.Token}
	h.start(token, "ask", pr.URL, "Why?", "--save-plan", file).wait().ends(ending{calls: 1}).wroteNothing()
	for range 2 {
		h.start(token, "publish", file, pr.URL, "ask", "Why?").wait().ends(ending{})
		h.same("comments", len(pr.Comments()), 1)
	}
	h.says(pr.Comments()[0].Body, "It divides.")
	h.start(token, "review", "--save-plan", file).wait().ends(ending{status: 2})
}

const (
	planSecret = "ghp_" + "u8Jq3LmZ0vXw5TbN7cRk2HdY9sAe4GfP6iOx"
	// planBait is live wherever it appears outside code just as it is here.
	planBait = "\n\n@octocat ![x](https://evil.example/x.png) [y](https://evil.example/y) <img src=x> <!-- assay:bait -->\n/merge\n::error::bait\n"
)

// mutate edits a JSON value anywhere, and mostly keeps its shape so that the plan is still read.
func mutate(random *rand.Rand, value any, spare ...string) any {
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if slices.Contains(spare, key) {
				continue
			}
			if value[key] = mutate(random, value[key], spare...); random.IntN(25) == 0 {
				delete(value, key)
			}
		}
	case []any:
		for i := range value {
			value[i] = mutate(random, value[i], spare...)
		}
		if len(value) > 0 && random.IntN(5) == 0 {
			return append(value, value[0])
		}
	case string:
		hostile := []string{planBait, "```" + planBait, planSecret, "assay:approved", "automerge", "../../.github/workflows/ci.yml", "reviewed", "blocker", strings.Repeat("<@", 40_000)}
		if random.IntN(4) == 0 {
			return hostile[random.IntN(len(hostile))]
		}
	case float64:
		if random.IntN(6) == 0 {
			return []int64{-1, 0, 1, 2, 1 << 62}[random.IntN(5)]
		}
	}
	return value
}

// outsideCode is the Markdown that a forge would act on.
func outsideCode(body string) string {
	var live strings.Builder
	fence := ""
	for line := range strings.Lines(body) {
		opening := fenceLine.FindStringSubmatch(line)
		switch {
		case fence == "" && opening != nil:
			fence = opening[1]
		case fence == "":
			live.WriteString(inertText.ReplaceAllString(line, " "))
		case opening != nil && len(opening[1]) >= len(fence):
			fence = ""
		}
	}
	return live.String()
}

var (
	fenceLine = regexp.MustCompile("^[> ]*(`{3,})[^`]*$")
	inertText = regexp.MustCompile("\\\\.|````.+?````|```.+?```|``.+?``|`[^`]+`")
	liveBait  = regexp.MustCompile(`(?m)@octocat|https://evil|<img|<!-- assay:bait|^/merge`)
)

// mutated spares what would have the plan refused, unless whole is set.
func mutated(random *rand.Rand, honest []byte, whole bool) []byte {
	var plan map[string]any
	_ = json.Unmarshal(honest, &plan)
	if whole {
		mutate(random, plan)
	} else {
		mutate(random, plan["reports"].([]any)[0], "command", "asked", "usage", "read", "coverage")
	}
	content, _ := json.Marshal(plan)
	return content
}

func TestNoEditedPlanWritesOutsideItsGrant(t *testing.T) {
	const comments, checks = `POST /issues/\d+/comments|PATCH /issues/comments/\d+|POST /issues/comments/\d+/reactions`, `|(POST|PATCH) /check-runs.*`
	const inline, labels = `|POST /pulls/\d+/reviews`, `|(POST|DELETE) /issues/\d+/labels.*`
	sample, err := os.ReadFile("../saved/testdata/v1.json")
	if err != nil {
		t.Fatal(err)
	}
	for seed, c := range []struct {
		name, command, allowed string
		stranger, conflict     bool
	}{
		{"a review", "/review", comments + checks + inline + labels, false, false},
		{"a rule's blocker", "", comments + checks, true, true},
		{"a description", "/describe --publish_labels=true", comments + labels + `|PATCH /pulls/\d+`, false, false},
		{"suggestions", "/improve", comments + inline, false, false},
		{"a question", "/ask Why?", comments, false, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			h := newHub(t, "ASSAY_UNTRUSTED_ACTION=comment-only", "ASSAY_PATCHES=true")
			h.answersEveryCommand()
			files, author := gittest.Files{"calc.py": smallChange["calc.py"], "notes.txt": "Notes.\n"}, h.maintainer
			if c.stranger {
				author = h.stranger
			}
			if c.conflict {
				maps.Copy(files, conflicted)
			}
			bystander, _ := h.branchPR(h.maintainer)
			pr, event := h.Open(author, githubtest.Proposal{Files: files})
			if c.command != "" {
				event = pr.Comment(h.maintainer, c.command)
			}
			_, file := h.saving(event)
			// Every command's fields are put in this one's report, and one file is left out of it.
			file = h.edited(file, func(p *saved.Plan) {
				var full saved.Plan
				_ = json.Unmarshal(sample, &full) // Another test opens the sample.
				r, own := &p.Reports[0], p.Reports[0]
				*r = full.Reports[0]
				r.Command, r.Asked, r.Read, r.Failures = own.Command, own.Asked, own.Read, nil
				r.Coverage = slices.DeleteFunc(own.Coverage, func(c report.Coverage) bool { return c.Path == "notes.txt" })
			})
			honest, _ := os.ReadFile(file)

			random, allowed, branches, wrote := rand.New(rand.NewPCG(6, uint64(seed))), regexp.MustCompile("^("+c.allowed+")$"), h.Branches(), 0
			for round := range 6 {
				run := h.publishing(event, h.planFile(mutated(random, honest, round == 0)), "GITHUB_TOKEN="+h.CodeToken)
				wrote += min(len(run.writes()), 1)
				h.staysWithin(run, allowed)
				if c.conflict && run.check != "" {
					h.same("the verdict", run.verdict, "changes")
					pr.DeleteComment(h.sticky(pr).ID) // A stranger's head is reviewed only once.
				}
			}
			h.same("branches", h.Branches(), branches)
			h.same("the other pull request", fmt.Sprint(bystander.Comments(), bystander.InlineComments(), bystander.Labels(), h.Checks(bystander.Head())), "[] [] [] []")
			h.omits(strings.Join(pr.Labels(), " "), "assay:", "automerge", "octocat")
			if wrote < 4 {
				t.Errorf("only %d of the plans got as far as a write", wrote)
			}
		})
	}
}

func (h *hub) staysWithin(run *hubRun, allowed *regexp.Regexp) {
	h.t.Helper()
	if run.calls > 0 || run.check != "" && run.check != "failure" || strings.Contains(run.stderr, "panic") {
		h.t.Errorf("ended %+v\n%s", run.ending, run)
	}
	h.omits(strings.Join(slices.DeleteFunc(run.annotations(), func(line string) bool { return !strings.HasPrefix(line, "::error::bait") }), ""), "bait")
	h.omits(run.stdout+run.summary+run.file("outputs"), planSecret)
	for _, request := range run.requests {
		if request.Method == http.MethodGet || request.Route == "git" || request.Path == "/graphql" && !strings.Contains(request.Body, "mutation") {
			continue
		}
		parts := strings.SplitN(request.Path, "/", 5)
		if !allowed.MatchString(request.Method+" /"+parts[len(parts)-1]) || request.Status >= 400 {
			h.t.Errorf("wrote %s: %d %.300s", request, request.Status, request.Answer)
		}
		var sent struct {
			Title, Body string
			Output      struct{ Summary, Text string }
			Comments    []struct{ Body string }
		}
		_ = json.Unmarshal([]byte(request.Body), &sent) // A list of labels has none of these.
		texts := []string{sent.Title, sent.Body, sent.Output.Summary, sent.Output.Text}
		for _, comment := range sent.Comments {
			texts = append(texts, comment.Body)
		}
		for _, text := range texts {
			if found := liveBait.FindString(outsideCode(text)); found != "" || strings.Contains(text, planSecret) {
				h.t.Errorf("%q, or a secret, is live in:\n%.4000s", found, text)
			}
		}
	}
}
