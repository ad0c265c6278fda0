package config

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"assay/internal/slash"
)

// reached says where a forge's token would go, or why nowhere.
func reached(h Host, forge ForgeName) string {
	i, err := h.On(forge).Instance()
	if err != nil {
		return err.Error()
	}
	return fmt.Sprintf("%s<%s>", i.URL, i.Token)
}

func TestATokenGoesOnlyToTheAddressThatItWasGivenFor(t *testing.T) {
	const inFile = "gitlab_url = 'https://a.test'\ngitlab_token = 'filed'"
	for _, test := range []struct {
		forge                 ForgeName
		file, variables, want string
	}{
		{OnGitLab, "", "GITLAB_URL=https://a.test/git/ GITLAB_TOKEN=t", "https://a.test/git<t>"},
		{OnGitLab, "", "GITLAB_URL=https://a.test/git/api/v4/", "https://a.test/git<>"},
		{OnGitLab, "", "GITLAB_TOKEN=t", "GITLAB_URL: not set"},
		{OnGitLab, "", "ASSAY_GITLAB_TOKEN=t GITLAB__PERSONAL_ACCESS_TOKEN=theirs", "GITLAB_URL: not set"},
		{OnGitLab, "", "GITLAB_TOKEN=t CONFIG__GIT_PROVIDER=gitlab", "GITLAB_URL: not set"},
		{OnGitLab, "", "GITLAB__PERSONAL_ACCESS_TOKEN=theirs", "https://gitlab.com<theirs>"},
		{OnGitLab, "", "gitlab__url=https://a.test gitlab.personal_access_token=theirs", "https://a.test<theirs>"},
		{OnGitLab, "", "GITLAB__URL=https://a.test GITLAB__PERSONAL_ACCESS_TOKEN=theirs ASSAY_GITLAB_URL=https://b.test", "https://b.test<>"},
		{OnGitLab, "", "GITLAB_URL=https://a.test GITLAB_TOKEN=t ASSAY_GITLAB_URL=https://a.test/other", "https://a.test/other<>"},
		{OnGitLab, inFile, "", "https://a.test<filed>"},
		{OnGitLab, inFile, "GITLAB_URL=https://A.test:443/", "https://A.test:443<filed>"},
		{OnGitLab, inFile, "GITLAB_URL=https://b.test", "https://b.test<>"},
		{OnGitLab, inFile, "GITLAB_URL=https://b.test ASSAY_GITLAB_TOKEN=t", "https://b.test<t>"},
		{OnGitea, inFile, "GITHUB_TOKEN=t GITEA_URL=https://a.test", "https://a.test<>"},
		{OnGitea, "", "FORGEJO_URL=https://a.test FORGEJO_TOKEN=t", "https://a.test<t>"},
		{OnGitea, "", "FORGEJO_URL=https://a.test FORGEJO_TOKEN=t GITEA_URL=https://b.test", "https://b.test<>"},
		{OnGitea, "", "GITEA__PERSONAL_ACCESS_TOKEN=theirs", "https://gitea.com<theirs>"},
	} {
		if got := reached(mustHost(t, hostFile(t, test.file), test.variables), test.forge); !strings.HasPrefix(got, test.want) {
			t.Errorf("%+v: got %s", test, got)
		}
	}
}

func TestAnotherToolsVariableStopsOnlyARunOnItsForge(t *testing.T) {
	for _, variable := range []string{
		"GITLAB_URL=gitlab.test", "GITLAB_URL=https://me:hush@a.test", "GITLAB_URL=https://a.test?t=hush", "GitLab__Url=git@a.test:b", "GITLAB_TOKEN=hush hush",
	} {
		s, plain := mustSettings(t, variable, nil), mustSettings(t, "", nil)
		name, _, _ := strings.Cut(variable, "=")
		if got := reached(s.Host, OnGitLab); !strings.HasPrefix(got, name+": ") || strings.Contains(fmt.Sprint(got, s.Effective()), "hush") {
			t.Errorf("%s gives %s, and is shown as %v", variable, got, s.Overrides())
		}
		if reached(s.Host, OnGitHub) != "https://github.com<>" || len(s.Warnings)+len(s.Notes) > 0 || !slices.Equal(s.chosen.effective(), plain.chosen.effective()) {
			t.Errorf("%s changes a run on GitHub: %q %q", variable, s.Warnings, s.Notes)
		}
	}
	_, err := LoadHost("", env("ASSAY_GITLAB_URL=gitlab.test"), nil)
	wantError(t, err, "ASSAY_GITLAB_URL: want an address")
}

func TestEverySpellingOfAForgesCredentialIsASecret(t *testing.T) {
	for name := range strings.FieldsSeq(`GITEA_TOKEN FORGEJO_TOKEN GITLAB_TOKEN ASSAY_GITEA_WEBHOOK_SECRET ASSAY_GITLAB_WEBHOOK_SECRET
		GITEA__PERSONAL_ACCESS_TOKEN GITEA__WEBHOOK_SECRET GITLAB__PERSONAL_ACCESS_TOKEN GITLAB__SHARED_SECRET`) {
		e := env("ASSAY_GITEA_TOKEN=stronger ASSAY_GITLAB_TOKEN=stronger " + name + "=hush-hush")
		if h, err := LoadHost("", e, nil); err != nil || !slices.Contains(h.Secrets, "hush-hush") || !slices.Contains(e.Secrets(), "hush-hush") {
			t.Errorf("%s is not masked: %v", name, err)
		}
		e["ASSAY_MCP_TOOLS"], e["ASSAY_MCP_SERVERS"] = "a", `[{"name": "a", "url": "http://localhost:1", "token_env": "`+name+`"}]`
		if _, err := LoadHost("", e, nil); strings.Contains(name, "ASSAY_") || strings.Contains(name, "__") {
			wantError(t, err, "names a credential of the forge")
		}
	}
}

func TestAnMCPServerMayHaveTheTokenOfAForgeThatTheRunIsNotOn(t *testing.T) {
	lending := func(name, variables string) Env {
		e := env("HOME=/nowhere ASSAY_WEBHOOK_SECRET=hush ASSAY_ALLOWED_OWNERS=a GITHUB_TOKEN=hub ASSAY_MCP_TOOLS=a " + variables)
		e["ASSAY_MCP_SERVERS"] = `[{"name": "a", "url": "http://localhost:1", "token_env": "` + name + `"}]`
		return e
	}
	for prefix, forge := range map[string]ForgeName{"GITLAB": OnGitLab, "GITEA": OnGitea, "FORGEJO": OnGitea} {
		for _, load := range []func(string, Env, []Flag) (Host, error){LoadHost, LoadCIHost, LoadServerHost} {
			h, err := load("", lending(prefix+"_TOKEN", prefix+"_URL=https://a.test "+prefix+"_TOKEN=lent"), nil)
			if err != nil || h.MCP.Servers[0].Token != "lent" || reached(h, OnGitHub) != "https://github.com<hub>" {
				t.Fatalf("%s: %v, %+v", prefix, err, h.MCP)
			}
			if got := reached(h, forge); !strings.Contains(got, "names a credential of the forge") {
				t.Errorf("a run on %s reaches %s", forge, got)
			}
		}
		_, err := LoadHost("", lending(prefix+"_TOKEN", prefix+"_TOKEN=hub"), nil)
		wantError(t, err, "names a credential of the forge")
	}
	ci := CI{Forge: OnGitLab}
	_, err := ci.LoadHost("", lending("CI_JOB_TOKEN", "CI_JOB_TOKEN=job CI_SERVER_URL=https://a.test"), nil)
	wantError(t, err, "names a credential of the forge")
}

func TestAGiteaJobsTokenIsNeverGitHubs(t *testing.T) {
	for _, runner := range []string{"GITEA_ACTIONS=true", "FORGEJO_ACTIONS=true"} {
		job := runner + " GITHUB_SERVER_URL=https://a.test GITHUB_API_URL=https://a.test/api/v1 GITHUB_TOKEN=job GH_TOKEN=job"
		for more, want := range map[string]string{
			"": "https://github.com<>", " ASSAY_GITHUB_URL=https://b.test": "https://b.test<>", " ASSAY_GITHUB_TOKEN=own": "https://github.com<own>",
		} {
			if h := mustHost(t, "", job+more); reached(h, OnGitHub) != want || h.GitHub.API.Host == "a.test" || !slices.Contains(h.Secrets, "job") {
				t.Errorf("%s reaches %s and %s", job+more, reached(h, OnGitHub), h.GitHub.API)
			}
		}
	}
}

func TestBesideGitHubABareNameIsGitHubs(t *testing.T) {
	host, err := LoadServerHost("", env("HOME=/nowhere GITHUB_TOKEN=t GITLAB_URL=https://b.test GITLAB_TOKEN=t ASSAY_WEBHOOK_SECRET=hush "+
		"ASSAY_GITLAB_WEBHOOK_SECRET=other ASSAY_ALLOWED_OWNERS=*,gitlab:top ASSAY_ALLOWED_AUTHORS=kit ASSAY_SIBLING_REPOS=a/lib"), nil)
	for forge, want := range map[ForgeName]string{OnGitHub: "[kit] [a/lib] [*]", OnGitLab: "[] [] [top]"} {
		if h := host.On(forge); err != nil || fmt.Sprint(h.Gate.Logins, h.Context.Siblings, h.Server.Owners) != want {
			t.Errorf("on %s: %v %v %v, %v", forge, h.Gate.Logins, h.Context.Siblings, h.Server.Owners, err)
		}
	}
}

func TestARepositoryCannotNameAForge(t *testing.T) {
	for _, s := range instanceSettings {
		if _, err := load("", tree{RepoFile: s.key + " = 'https://a.test'"}, Organisation{}); err == nil {
			t.Errorf("a repository set %s", s.key)
		}
	}
	s := mustSettings(t, "GITLAB_TOKEN=t", tree{PRAgentFile: "gitlab.url = 'https://a.test'\nconfig.git_provider = 'gitlab'"})
	if wantNotes(t, s, "only the host may set them: gitlab.url"); s.GitLab.URL != nil {
		t.Errorf("the token would go to %s", s.GitLab.URL)
	}
}

func TestPRAgentsSectionForAForgeActsOnThatForgeAlone(t *testing.T) {
	repo, err := LoadRepo(tree{PRAgentFile: "github_app.pr_commands = ['/review']\ngitlab.pr_commands = ['/describe']"}, "main")
	if err != nil {
		t.Fatal(err)
	}
	host := mustHost(t, "", "GITEA__PR_COMMANDS=['/improve']")
	for forge, want := range map[ForgeName]slash.Name{OnGitHub: slash.Review, OnGitLab: slash.Describe, OnGitea: slash.Improve} {
		s, _ := Combine(host.On(forge), repo)
		notes := strings.Join(s.Notes, "\n")
		if got := s.chosen.automatic.commands; len(got) != 1 || got[0].Name != want ||
			strings.Contains(notes, "gitlab.pr") == (forge == OnGitLab) || strings.Contains(notes, "GITEA__PR") == (forge == OnGitea) {
			t.Errorf("on %s, %v runs, with the notes %q", forge, got, notes)
		}
	}
}

func TestWhichForgesAreServed(t *testing.T) {
	const (
		gitea  = " GITEA_URL=https://a.test GITEA_TOKEN=t"
		gitlab = " GITLAB_URL=https://b.test GITLAB_TOKEN=t"
		apart  = " ASSAY_GITLAB_WEBHOOK_SECRET=other"
		both   = gitlab + " GITHUB_TOKEN=t ASSAY_ALLOWED_OWNERS=github:a,GitLab:b"
	)
	for more, want := range map[string]string{
		gitea: "[gitea] []",
		"GITLAB__PERSONAL_ACCESS_TOKEN=t GITLAB__SHARED_SECRET=s ASSAY_WEBHOOK_SECRET=": "[gitlab] []",
		both + apart: "[github gitlab] []",
		gitea + gitlab + apart + " ASSAY_ALLOWED_OWNERS=*":                         "[gitea gitlab] []",
		"GITHUB_TOKEN=t GITLAB_TOKEN=stray":                                        "[github] [gitlab is not served",
		"GITHUB_TOKEN=t GITEA_URL=stray GITEA_TOKEN=t":                             "[github] [gitea is not served",
		"GITHUB_TOKEN=t ASSAY_ALLOWED_OWNERS=* ASSAY_ALLOWED_AUTHORS=kit" + gitlab: "[github] [gitlab is not served, as allowed_owners",
		"GITHUB_TOKEN=t ASSAY_ALLOWED_OWNERS=a,gitlab:b GITLAB_TOKEN=t":            "[github] [gitlab is not served: GITLAB_URL: not set",
		"GITHUB_TOKEN=t ASSAY_SIBLING_REPOS=https://a.test/a/lib":                  "[github] [an entry in allowed_authors or sibling_repos has a colon",

		"":                         "ASSAY_APP_ID: not set",
		"GITLAB_TOKEN=t":           "GITLAB_URL: not set",
		"GITEA_URL=https://a.test": "GITEA_TOKEN: not set",
		"GITHUB_TOKEN=t GITEA_URL=a.test GITEA_TOKEN=t ASSAY_ALLOWED_OWNERS=a,gitea:b": "GITEA_URL: want an address",
		both + " ASSAY_WEBHOOK_SECRET= ASSAY_GITLAB_WEBHOOK_SECRET=gitlabs":            "ASSAY_WEBHOOK_SECRET: not set",
		both:                   "ASSAY_GITLAB_WEBHOOK_SECRET: github and gitlab share a webhook secret",
		gitea + gitlab + apart: "ASSAY_ALLOWED_OWNERS: this server has several forges",
		gitea + gitlab + apart + " ASSAY_ALLOWED_OWNERS=* ASSAY_ALLOWED_AUTHORS=kit": "ASSAY_ALLOWED_AUTHORS: this server has several forges",
		gitea + gitlab + apart + " ASSAY_ALLOWED_OWNERS=* ASSAY_SIBLING_REPOS=a/lib": "ASSAY_SIBLING_REPOS: this server has several forges",
		gitea + gitlab + apart + " ASSAY_ALLOWED_OWNERS=gitlab:b":                    "ASSAY_ALLOWED_OWNERS: it names nobody on gitea",
		gitea + " ASSAY_ALLOWED_OWNERS=lab:a":                                        `ASSAY_ALLOWED_OWNERS: "lab:a" is no account's name`,
	} {
		e := env("HOME=/nowhere ASSAY_WEBHOOK_SECRET=hush ASSAY_ALLOWED_OWNERS=a " + more)
		if strings.Contains(more+" ", "ASSAY_WEBHOOK_SECRET= ") {
			delete(e, "ASSAY_WEBHOOK_SECRET")
		}
		host, err := LoadServerHost("", e, nil)
		got := fmt.Sprint(host.Server.Forges, host.Warnings)
		if err != nil {
			got = err.Error()
		}
		if !strings.HasPrefix(got, want) {
			t.Errorf("%s gives %q, want %q", more, got, want)
		}
	}
}

func TestAQualifiedNameCountsOnItsForgeAlone(t *testing.T) {
	host := mustHost(t, "", "ASSAY_ALLOWED_AUTHORS=all,github:@kit,gitlab:lee,forgejo:max ASSAY_ALLOWED_OWNERS=gitlab:top,gitea:* ASSAY_SIBLING_REPOS=gitlab:top/sub/lib")
	for want, h := range map[string]Host{
		"[all kit] [] false false":           host,
		"[all lee] [top/sub/lib] true false": host.On(OnGitea).On(OnGitLab),
		"[all max] [] true true":             host.On(OnGitea),
	} {
		if got := fmt.Sprint(h.Gate.Logins, h.Context.Siblings, h.Server.Owners.Allow("top/sub/app"), h.Server.Owners.Allow("other/top/app")); got != want {
			t.Errorf("on %s: %s, want %s", h.Forge(), got, want)
		}
	}
	if got := mustSettings(t, "", tree{RepoFile: "[[siblings]]\nrepo = 'top/sub/lib'\npath = 'a.go'"}).Repo.Siblings; len(got) != 1 {
		t.Errorf("a sibling in a subgroup is read as %v", got)
	}
}

func TestAForgesTokenIsRotatedAndABadOneIsNot(t *testing.T) {
	path := writeSecret(t, filepath.Join(t.TempDir(), "token"), "first\r\n")
	host := mustHost(t, "", "GITLAB_URL=https://a.test ASSAY_GITLAB_TOKEN_FILE="+path)
	for _, step := range [][2]string{{"first", "first"}, {"two words", "first"}, {"second", "second"}} {
		writeSecret(t, path, step[0])
		host, _, _ = host.Reread(func(Host) error { return nil })
		if got := reached(host, OnGitLab); got != "https://a.test<"+step[1]+">" || !slices.Contains(host.Secrets, step[1]) {
			t.Errorf("after %q: %s", step[0], got)
		}
	}
}
