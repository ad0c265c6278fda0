package doctor

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"assay/internal/config"
	"assay/internal/forge/all"
	"assay/internal/forge/github/githubtest"
	"assay/internal/forge/gitlab/gitlabtest"
	"assay/internal/git/gittest"
	"assay/internal/model/modeltest"
	"assay/internal/run"
	"assay/internal/sandbox"
	"assay/internal/sandbox/sandboxtest"
	"assay/internal/secret"
)

func TestMain(m *testing.M) {
	sandbox.ServeIfChild()
	os.Exit(m.Run())
}

// options has the sandbox off, which is quickest, and GitHub at a closed port on loopback.
func options(t *testing.T, dir string, variables ...string) Options {
	env := config.ParseEnv(append([]string{"ASSAY_SANDBOX=off", "GITHUB_SERVER_URL=http://127.0.0.1:1", "PATH=" + os.Getenv("PATH")}, variables...))
	host, err := config.LoadHost("", env, nil)
	masker := secret.NewMasker(append(env.Secrets(), host.Secrets...)...)
	return Options{Runner: run.Runner{Host: host, Masker: masker, Warn: func(line string) { t.Log(line) }}, HostErr: err, Dir: dir}
}

func checkout(t *testing.T, remote string, files gittest.Files) string {
	repo := gittest.New(t)
	if repo.Write(files); remote != "" {
		repo.Git("remote", "add", "origin", remote)
	}
	return repo.Dir
}

func examine(t *testing.T, o Options) Report {
	t.Helper()
	report, err := Examine(t.Context(), o)
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range report.Findings {
		if f.Status == Problem && f.Fix == "" {
			t.Errorf("no fix: %+v", f)
		}
	}
	return report
}

// expect takes each of a check's findings, in order, as its status and a part of its place, text or fix.
func expect(t *testing.T, report Report, check string, want ...string) {
	t.Helper()
	var got []string
	for _, f := range report.Findings {
		if f.Check == check {
			got = append(got, fmt.Sprintf("%s %s:%d %s %s", f.Status, f.Path, f.Line, f.Text, f.Fix))
		}
	}
	if !slices.EqualFunc(got, want, func(got, want string) bool {
		status, part, _ := strings.Cut(want, " ")
		return strings.HasPrefix(got, status+" ") && strings.Contains(got, part)
	}) {
		t.Errorf("%s gave:\n%s\nwant %q", check, strings.Join(got, "\n"), want)
	}
}

func TestOneFailingCheckHidesNoOther(t *testing.T) {
	dir := checkout(t, "", gittest.Files{".assay.toml": "ingore = []\n", ".github/workflows/a.yml": "jobs:\n  Assay:\n    steps: []\n"})
	report := examine(t, options(t, dir, "ASSAY_MODEL_RETRIES=many"))
	expect(t, report, "git", "ok git 2.")
	expect(t, report, "settings", `problem did you mean "ignore"`, "problem ASSAY_MODEL_RETRIES")
	expect(t, report, "model", "note Not checked")
	expect(t, report, "workflows", "problem a.yml:2 This job has the name", "note assay init")

	report = examine(t, options(t, dir, "ASSAY_ENFORCE_GATE=false", "ASSAY_BASE=main"))
	expect(t, report, "settings", "problem ingore", "problem gate is off", "note base has no effect")
	expect(t, report, "model", "note No model is set")
	if report.Problems != 3 {
		t.Errorf("%d problems", report.Problems)
	}
}

func TestGitMustBeThereAndRecent(t *testing.T) {
	bin := t.TempDir()
	t.Setenv("PATH", bin)
	expect(t, examine(t, options(t, bin)), "git", "problem not on PATH")
	if err := os.WriteFile(bin+"/git", []byte("#!/bin/sh\necho git version 2.9.5\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	expect(t, examine(t, options(t, bin)), "git", "problem 2.9.5 is too old")
}

func TestTheTokenIsOnlyReadWith(t *testing.T) {
	hub := githubtest.New(t, gittest.Files{"a": "a\n"})
	writer, reader := hub.User("writer", githubtest.Write, "MEMBER"), hub.User("reader", githubtest.Read, "NONE")
	dir := checkout(t, strings.Replace(hub.URL, "//", "//me:a-password-9@", 1)+"/octo/demo.git", nil)
	with := func(dir string, variables ...string) Report {
		return examine(t, options(t, dir, append(variables, "GITHUB_SERVER_URL="+hub.URL, "GITHUB_API_URL="+hub.API)...))
	}

	expect(t, with(dir), "token", "note set GITHUB_TOKEN")
	expect(t, with(checkout(t, "", nil), "GITHUB_TOKEN="+writer.Token), "token", "note no remote")
	expect(t, with(checkout(t, "http://127.0.0.1:2/octo/demo", nil), "GITHUB_TOKEN="+writer.Token), "token", "note If you trust that server with your token")
	if requests := hub.Requests(); len(requests) > 0 {
		t.Fatalf("asked %v", requests)
	}

	report := with(dir, "GITHUB_TOKEN="+writer.Token)
	expect(t, report, "token", "ok acts as writer", "ok octo/demo", "ok other people's", "ok has write", "note Only a write")
	if strings.Contains(fmt.Sprint(report), "a-password-9") {
		t.Error("the remote's password was shown")
	}
	expect(t, with(dir, "GITHUB_TOKEN="+hub.Actions.Token), "token", "ok github-actions[bot]", "ok", "ok", "note Only a write")
	expect(t, with(dir, "GITHUB_TOKEN="+reader.Token), "token", "ok", "ok", "problem Grant the token's account write permission")
	expect(t, with(dir, "GITHUB_TOKEN=not-a-real-token"), "token", "problem")
	expect(t, with(checkout(t, "git@127.0.0.1:octo/gone.git", nil), "GITHUB_TOKEN="+writer.Token), "token", "ok", "problem no such repository")
	several := gittest.New(t)
	several.Git("remote", "add", "backup", t.TempDir())
	several.Git("remote", "add", "upstream", hub.URL+"/octo/demo")
	expect(t, with(several.Dir, "GITHUB_TOKEN="+writer.Token), "token", "ok", "ok octo/demo", "ok", "ok", "note")
	for _, path := range []string{"octo/demo/../../elsewhere", "../elsewhere", "octo/demo%2F..%2Felsewhere"} {
		before := len(hub.Requests())
		expect(t, with(checkout(t, "git@127.0.0.1:"+path, nil), "GITHUB_TOKEN="+writer.Token), "token", "problem")
		if requests := hub.Requests()[before:]; len(requests) > 0 {
			t.Errorf("%s chose a route: %v", path, requests)
		}
	}
	for _, request := range hub.Requests() {
		if request.Method != http.MethodGet {
			t.Errorf("wrote: %s", request)
		}
	}

	app := hub.App("reviewer", nil)
	asApp := []string{"GITHUB_TOKEN=" + hub.Actions.Token, "ASSAY_APP_ID=" + app.ID, "ASSAY_APP_KEY=" + app.Key}
	expect(t, with(dir, asApp...), "token", "ok reviewer[bot]", "ok", "ok", "note")
	hub.Uninstall(app)
	expect(t, with(dir, asApp...), "token", "problem install the App", "ok github-actions[bot]", "ok", "ok", "note")
}

func TestAGitLabTokenNeedsNoCheckout(t *testing.T) {
	lab := gitlabtest.New(t, gittest.Files{"a": "a\n"})
	t.Chdir(t.TempDir())
	o := options(t, "", "GITLAB_URL="+lab.URL, "GITLAB_TOKEN="+lab.Bot.Token)
	o.Address, _ = all.ParseRepositoryAddress(lab.URL + "/" + gitlabtest.Repo)
	report := examine(t, o)
	expect(t, report, "git", "ok", "note not in a git repository")
	expect(t, report, "token", "ok GitLab", "ok "+gitlabtest.Repo, "ok", "ok has write", "note scope api")

	reporter := options(t, "", "GITLAB_URL="+lab.URL, "GITLAB_TOKEN="+lab.User("reporter", gitlabtest.Reporter).Token)
	reporter.Address = o.Address
	expect(t, examine(t, reporter), "token", "ok", "ok", "ok", "problem Give reporter write", "note")
}

func TestTheModelGetsOneTinyCallAtMost(t *testing.T) {
	const key = "model-key-4f9Qz7Lw2Xv8"
	dir := checkout(t, "", nil)
	for _, c := range []struct {
		reply          modeltest.Reply
		variable, want string
		calls          int
	}{
		{modeltest.Reply{Text: "ok"}, "", "ok first answered", 1},
		{modeltest.Reply{Thinking: "Hmm", Finish: "length"}, "", "note its address and key work", 1},
		{modeltest.Reply{Status: 503}, "", "problem", 1},
		{modeltest.Reply{Status: 401, Error: "bad key " + key}, "", "problem key", 1},
		{modeltest.Reply{}, "ASSAY_RULES_ONLY=true", "note Not called", 0},
		{modeltest.Reply{}, "ASSAY_MAX_COST_PER_RUN=1", "note Not called", 0},
		{modeltest.Reply{}, "ASSAY_MAX_TOKENS_PER_RUN=10", "problem ceiling", 0},
	} {
		server := modeltest.New(t, modeltest.InTurn(c.reply))
		report := examine(t, options(t, dir, "ASSAY_MODEL=first", "ASSAY_FALLBACK_MODELS=second", "ASSAY_MODEL_URL="+server.URL, "ASSAY_MODEL_KEY="+key, c.variable))
		expect(t, report, "model", c.want)
		if requests := server.Requests(); len(requests) != c.calls || c.calls > 0 && (requests[0].Limit > answerTokens || requests[0].Bytes() > 100) {
			t.Errorf("%s: sent %+v", c.want, requests)
		}
	}
}

func TestAnOpenSandboxIsAProblemOnlyWhereCheckersExecute(t *testing.T) {
	dir := checkout(t, "", nil)
	expect(t, examine(t, options(t, dir)), "sandbox", "note reached a file")
	expect(t, examine(t, options(t, dir, "ASSAY_ALLOW_EXEC=true")), "sandbox", "problem reached a file")
	expect(t, examine(t, options(t, dir, "ASSAY_ALLOW_EXEC=true", "ASSAY_DENY_EXEC=true")), "sandbox", "note No checker executes")

	_, err := sandbox.New(sandbox.Options{}).Kind()
	sandboxtest.Need(t, err)
	expect(t, examine(t, options(t, dir, "ASSAY_ALLOW_EXEC=true", "ASSAY_SANDBOX=auto")), "sandbox", "ok neither read nor change")
}

const (
	pinned = "octo/assay@0123456789abcdef0123456789abcdef01234567"
	// opening takes four lines.
	opening      = "on: pull_request_target\njobs:\n  review:\n    steps:\n"
	assayStep    = "      - uses: " + pinned + "\n"
	headCheckout = "      - uses: actions/checkout@v4\n        with:\n          ref: ${{ github.event.pull_request.head.sha }}\n"
	injection    = "      - run: echo \"${{ github.event.pull_request.title }}\"\n"
)

func TestWorkflows(t *testing.T) {
	const hubs = ".github/workflows/a.yml"
	for name, c := range map[string]struct {
		files gittest.Files
		want  []string
	}{
		"clean":                {gittest.Files{hubs: opening + assayStep}, []string{"ok files read: 1"}},
		"a rule":               {gittest.Files{".forgejo/workflows/x/a.yaml": opening + assayStep + injection}, []string{"problem a.yaml:6 Untrusted text"}},
		"a concern":            {gittest.Files{hubs: opening + assayStep + "      - uses: other/tool@v1\n"}, []string{"ok", "note unpinned-action"}},
		"a waiver":             {gittest.Files{hubs: opening + assayStep + injection, ".assay.toml": "[rules.script-injection]\nseverity = 'off'\n"}, []string{"ok", "note waives: 1"}},
		"a checkout":           {gittest.Files{hubs: opening + headCheckout}, []string{"problem privileged-checkout", "note assay init"}},
		"one beside Assay":     {gittest.Files{hubs: opening + headCheckout + assayStep}, []string{"problem :7 The pull request's code is checked out beside Assay"}},
		"one without secrets":  {gittest.Files{hubs: strings.Replace(opening, "_target", "", 1) + headCheckout + assayStep}, []string{"ok"}},
		"unfilled":             {gittest.Files{".gitea/workflows/a.yml": opening + "      - uses: https://YOUR-GITEA/OWNER/assay@COMMIT # fill in\n"}, []string{"problem :5 Assay's address was never"}},
		"the gate, by input":   {gittest.Files{hubs: opening + assayStep + "        with: {enforce_gate: False}\n"}, []string{"problem :6 The gate is off"}},
		"the gate, as in cora": {gittest.Files{hubs: "env: {REVIEW_TRIGGER_ENFORCE: 'false'}\n" + opening + "      - run: assay action\n"}, []string{"problem :1 The gate is off"}},
		"the gate, back on":    {gittest.Files{hubs: "env: {ASSAY_ENFORCE_GATE: false}\n" + opening + assayStep + "        with: {enforce_gate: true}\n"}, []string{"ok"}},
		"a job's id":           {gittest.Files{hubs: "jobs:\n  assay:\n    name: Other\n    steps:\n" + assayStep}, []string{"problem :2 This job has the name"}},
		"a renamed check": {gittest.Files{
			hubs:                      opening + assayStep + "        with: {check_name: Verdict}\n",
			".github/workflows/b.yml": "jobs:\n  assay: {}\n  other:\n    name: Verdict\n",
		}, []string{"problem b.yml:4 This job has the name"}},
		"as typed on Windows": {gittest.Files{hubs: "\uFEFF" + strings.ReplaceAll(opening+assayStep+injection, "\n", "\r\n")}, []string{"problem :6 Untrusted text"}},
		"unreadable": {
			gittest.Files{hubs: "jobs: [", ".github/workflows/b.yml": strings.Repeat("#", 1<<20+1), ".github/workflows/c.yml": ""},
			[]string{"problem not valid YAML", "problem b.yml", "note assay init"},
		},
		"a pipeline": {
			gittest.Files{".gitlab-ci.yml": "spec:\n  inputs: {}\n---\nAssay:\n  image: REGISTRY/assay@DIGEST\n  variables: {ASSAY_ENFORCE_GATE: 'false'}\nassay:\n  script: [assay action]\n"},
			[]string{"problem :4 This job has the name", "problem :5 Assay's address", "problem :6 The gate", "note do not know GitLab's"},
		},
		"a header after a comment": {
			gittest.Files{".gitlab-ci.yml": "# Ours\n---\nspec:\n  inputs: {}\n---\nAssay:\n  script: assay action\n"},
			[]string{"problem :6 This job has the name", "note"},
		},
		"no header": {gittest.Files{".gitlab-ci.yml": "# See spec: below\n---\nAssay:\n  script: assay action\n"}, []string{"problem :3 This job has the name", "note"}},
		"the gate, with a description": {
			gittest.Files{".gitlab-ci.yml": "variables:\n  ASSAY_ENFORCE_GATE: {value: 'false', description: Why}\nreview:\n  script: assay action\n"},
			[]string{"problem :2 The gate is off", "note"},
		},
		"the gate, in a script": {gittest.Files{hubs: opening + "      - run: ASSAY_ENFORCE_GATE='false' assay action\n"}, []string{"problem :5 The gate is off"}},
		"a job that is not included": {
			gittest.Files{".gitlab-ci.yml": "test: {script: make}\n", ".gitlab/assay.yml": "review: {script: assay action}\n"},
			[]string{"problem assay.yml:0 Nothing includes", "note"},
		},
		"one that is": {
			gittest.Files{".gitlab-ci.yml": "include: .gitlab/*.yml\n", ".gitlab/assay.yml": "review: {script: assay action}\n"},
			[]string{"ok", "note"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			expect(t, examine(t, options(t, checkout(t, "", c.files))), "workflows", c.want...)
		})
	}
}

func TestSecretsAndEscapesAreNotPrinted(t *testing.T) {
	const leaked, key = "ghp_" + "r8Kq2ZxV7mTn4LwB9cYd3HsF6jPe1GuA5oXi", "state-key-of-the-host"
	report := examine(t, options(t, checkout(t, "", gittest.Files{
		".assay.toml": "fail_on = '" + leaked + "'\n",
		".github/workflows/\x1b[2J\n::error::" + key + ".yml": "jobs: [",
	}), "ASSAY_STATE_KEY="+key))
	var text strings.Builder
	encoded, err := json.Marshal(report)
	if err = cmp.Or(err, report.WriteText(&text)); err != nil || report.Problems != 2 {
		t.Fatal(err, text.String())
	}
	for _, unwanted := range []string{leaked[4:20], key, "\x1b", "\n::"} {
		if strings.Contains(text.String()+string(encoded), unwanted) {
			t.Errorf("%q is in:\n%s", unwanted, &text)
		}
	}
}

func TestARemoteNamesItsForgeAndNeverWhereATokenGoes(t *testing.T) {
	host, err := config.LoadHost("", config.Env{"GITEA_URL": "http://127.0.0.2:3000/git", "GITLAB_URL": "https://127.0.0.3"}, nil)
	if err != nil {
		t.Fatal(err)
	}
	for remote, want := range map[string]string{
		"git@github.com:o/r.git": "github o/r", "ssh://git@ssh.github.com:443/o/r": "github o/r", "GitHub.com/o/r/": "github o/r",
		"http://u:p@127.0.0.2:3000/git/o/r.git": "gitea o/r", "ssh://git@127.0.0.2:2222/o/r.git": "gitea o/r", "127.0.0.3:g/s/r.git": "gitlab g/s/r",
		"http://127.0.0.2:3000/o/r": "", "http://127.0.0.3/g/r": "", "https://github.com@127.0.0.9/o/r": "",
		"../o/r": "", "/srv/o/r.git": "", "file:///srv/o/r": "", "o/r": "", "": "",
	} {
		got := ""
		if address, err := all.ParseRepositoryAddress(remote); err == nil {
			if on, repo, err := address.Resolve(host); err == nil {
				got = fmt.Sprint(on.Forge(), " ", repo)
			}
		}
		if got != want {
			t.Errorf("%q gave %q, want %q", remote, got, want)
		}
	}
}

func TestAnAddressForSSHPicksNoneOfTwoForgesOnOneServer(t *testing.T) {
	dir := checkout(t, "git@127.0.0.1:octo/demo", nil)
	expect(t, examine(t, options(t, dir, "GITHUB_TOKEN=a-token", "GITEA_URL=http://127.0.0.1:2")), "token", "note several forges")
}
