package setup

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"
	"pgregory.net/rapid"

	"assay/internal/config"
)

const (
	commit = "@0123456789abcdef0123456789abcdef01234567"
	digest = "@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
)

// files is a work tree. Content that starts with "-> " makes a symlink.
type files map[string]string

func (f files) ReadFile(name string, _ int64) (string, error) {
	if content, found := f[name]; found {
		return content, nil
	}
	return "", fs.ErrNotExist
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (f files) open(t *testing.T) *os.Root {
	t.Helper()
	root, err := os.OpenRoot(t.TempDir())
	must(t, err)
	t.Cleanup(func() { root.Close() })
	for name, content := range f {
		must(t, root.MkdirAll(filepath.Dir(name), 0o755))
		if target, isLink := strings.CutPrefix(content, "-> "); isLink {
			must(t, root.Symlink(target, name))
		} else {
			must(t, root.WriteFile(name, []byte(content), 0o644))
		}
	}
	return root
}

func filesIn(t *testing.T, root *os.Root) files {
	t.Helper()
	found := files{}
	must(t, fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		if target, err := root.Readlink(name); err == nil {
			found[name] = "-> " + target
			return nil
		}
		content, err := root.ReadFile(name)
		found[name] = string(content)
		return err
	}))
	return found
}

func setUp(t *testing.T, root *os.Root, request Request) Plan {
	t.Helper()
	plan, err := Prepare(root, request)
	must(t, err)
	must(t, plan.Write(root))
	return plan
}

func hostWith(t *testing.T, env config.Env) config.Host {
	t.Helper()
	host, err := config.LoadHost("", env, nil)
	must(t, err)
	return host
}

func TestThePagesShowTheTemplatesOnceTheyBlock(t *testing.T) {
	block, reportOnly := regexp.MustCompile("(?ms)^```yaml[^\n]*\n(.*?)^```"), regexp.MustCompile(`.*# report-only.*\n`)
	for page, names := range map[string][]string{"github.md": {"github.yml", "github-forks.yml"}, "gitea.md": {"gitea.yml"}, "gitlab.md": {"gitlab.yml"}} {
		text, err := os.ReadFile("../../docs/" + page)
		must(t, err)
		shown := block.FindAllStringSubmatch(strings.ReplaceAll(string(text), "\r\n", "\n"), -1)
		for i, name := range names {
			if want := reportOnly.ReplaceAllString(template(name), ""); want == template(name) || shown[i][1] != want {
				t.Errorf("%s has no line marked report-only, or block %d of %s is not\n%s", name, i+1, page, want)
			}
		}
	}
}

func TestTheForgeComesFromTheFlagThenTheRemoteThenTheFolders(t *testing.T) {
	host := hostWith(t, config.Env{"GITEA_URL": "https://code.test/tea", "GITLAB_URL": "https://code.test/lab", "ASSAY_GITHUB_URL": "https://hub.test"})
	hub, lab := files{".github/CODEOWNERS": ""}, files{gitlabFile: ""}
	for _, c := range []struct {
		flag    Forge
		remotes string
		has     files
		want    Forge
	}{
		{Gitea, "https://github.com/a/b", hub, Gitea},
		{"", "https://me:pass@GitHub.com/a/b.git", lab, GitHub},
		{"", "git@gitlab.com:a/b/c.git", hub, GitLab},
		{"", "ssh://git@codeberg.org/a/b", nil, Forgejo},
		{"", "git://github.com/a/b", lab, GitHub},
		{"", "ssh://git@hub.test:2222/a/b", nil, GitHub},
		{"", "https://code.test/tea/a/b", hub, Gitea},
		{"", "https://code.test/tea/a/b", files{".forgejo/a": ""}, Forgejo},
		{"", "https://code.test/lab/a/b", nil, GitLab},
		{"", "https://github.com.other.test/github.com/b", lab, GitLab},
		{"", "../github.com:a", files{".gitea/a": ""}, Gitea},
		{"", "", hub, GitHub},
		{"", "git@code.test:a/b", hub, ""},
		{"", "git@github.com:a/b git@gitlab.com:a/b", nil, ""},
		{"", "", files{".github/a": "", gitlabFile: ""}, ""},
		{"", "https://me:pass@other.test/a/b", nil, ""},
	} {
		plan, err := Prepare(c.has.open(t), Request{Forge: c.flag, Remotes: strings.Fields(c.remotes), Host: host})
		if plan.Forge != c.want || c.want == "" && (err == nil || !strings.HasPrefix(err.Error(), "--forge: ") || strings.Contains(err.Error(), "pass@")) {
			t.Errorf("%+v: got %q, %v", c, plan.Forge, err)
		}
	}
}

func TestEachForgeGetsItsFilesOnce(t *testing.T) {
	const ci = ".github/workflows/ci.yml"
	for _, c := range []struct {
		forge      Forge
		has        files
		want, says string
	}{
		{GitHub, nil, ".github/workflows/assay-forks.yml .github/workflows/assay.yml", "MODEL_KEY"},
		{Gitea, nil, ".gitea/workflows/assay.yml", "BOT_TOKEN"},
		{Gitea, files{ci: ""}, ".github/workflows/assay.yml", "would turn off"},
		{Forgejo, nil, ".forgejo/workflows/assay.yml", "BOT_TOKEN"},
		{Forgejo, files{ci: "", ".gitea/workflows/ci.yml": ""}, ".gitea/workflows/assay.yml", "would turn off"},
		{GitLab, nil, gitlabFile, "Pipelines must succeed"},
		{GitLab, files{gitlabFile: "# assay action\nreview: {}\n"}, gitlabIncluded, "include: [{ local: .gitlab/assay.yml }]"},
		{GitLab, files{gitlabFile: "-> elsewhere"}, gitlabIncluded, "include:"},
	} {
		root := c.has.open(t)
		plan, after := setUp(t, root, Request{Forge: c.forge}), filesIn(t, root)
		added := maps.Clone(after)
		maps.DeleteFunc(added, func(name, content string) bool { was, found := c.has[name]; return found && was == content })
		said := strings.Join(slices.Concat(plan.Notes, plan.Steps), "\n")
		if got := strings.Join(slices.Sorted(maps.Keys(added)), " "); got != config.RepoFile+" "+c.want || !strings.Contains(said, c.says) {
			t.Errorf("%+v: wrote %s, and said\n%s", c, got, said)
		}

		again := setUp(t, root, Request{Forge: c.forge})
		if !maps.Equal(filesIn(t, root), after) || len(again.Steps) > 0 || len(again.Notes) != len(plan.Notes) {
			t.Errorf("%+v: a second run gave %q, %q", c, again.Notes, again.Steps)
		}
	}
}

func TestNothingIsOverwrittenOrWrittenThroughALink(t *testing.T) {
	const first, second = ".github/workflows/assay.yml", ".github/workflows/assay-forks.yml"
	has := files{first: "mine", second: "-> nowhere.yml", config.RepoFile: "-> notes", "notes": "mine"}
	root := has.open(t)
	if setUp(t, root, Request{Forge: GitHub}); !maps.Equal(filesIn(t, root), has) {
		t.Errorf("it became %q", filesIn(t, root))
	}

	outside := t.TempDir()
	for _, has := range []files{{".github": "-> " + outside}, {".github": "-> src", "src/a": ""}, {".github/workflows": "-> ../src", "src/a": ""}, {".github": "a file"}} {
		if _, err := Prepare(has.open(t), Request{Forge: GitHub}); err == nil || !strings.Contains(err.Error(), "a real folder") {
			t.Errorf("%q: %v", has, err)
		}
	}

	// What appears between the plan and the write is as safe, and undoes the rest.
	plan, err := Prepare(files{}.open(t), Request{Forge: GitHub})
	must(t, err)
	for _, late := range []files{{config.RepoFile: "mine"}, {second: "-> nowhere.yml"}, {".github": "-> src", "src/a": ""}} {
		root := late.open(t)
		if err := plan.Write(root); err == nil || !maps.Equal(filesIn(t, root), late) {
			t.Errorf("%q became %q: %v", late, slices.Collect(maps.Keys(filesIn(t, root))), err)
		}
	}
}

func TestTheAddressComesFromAFlagOrTheReleaseOrIsMarked(t *testing.T) {
	const released = "maker/assay" + commit
	for _, c := range []struct {
		request     Request
		line, fault string
	}{
		{Request{Forge: GitHub}, "uses: OWNER/assay@COMMIT # fill in", ""},
		{Request{Forge: GitHub, ReleasedAction: released}, "uses: " + released, ""},
		{Request{Forge: GitHub, ReleasedAction: "a/b@v1\nrun: x"}, "uses: OWNER/assay@COMMIT # fill in", ""},
		{Request{Forge: GitHub, ReleasedAction: released, Action: " me/copy" + commit + "\r\n"}, "uses: me/copy" + commit, ""},
		{Request{Forge: Gitea, ReleasedAction: released}, "uses: https://github.com/" + released, ""},
		{Request{Forge: Gitea}, "uses: https://YOUR-GITEA/OWNER/assay@COMMIT # fill in", ""},
		{Request{Forge: Forgejo, Action: "http://a.test:3000/sub/" + released}, "uses: http://a.test:3000/sub/" + released, ""},
		{Request{Forge: GitLab, ReleasedAction: released}, "image: REGISTRY/assay@DIGEST # fill in", ""},
		{Request{Forge: GitLab, Image: "a.test:5000/b/assay:v1" + digest}, "image: a.test:5000/b/assay:v1" + digest, ""},
		{Request{Forge: GitHub, Action: "me/assay@v1"}, "", "--action: want"},
		{Request{Forge: GitHub, Action: "./a" + commit}, "", "--action: want"},
		{Request{Forge: GitHub, Action: released + "\n      - run: x"}, "", "--action: want"},
		{Request{Forge: GitHub, Action: strings.Repeat("a", maxAddressBytes) + released}, "", "--action: want"},
		{Request{Forge: Gitea, Action: released}, "", "--action: want https://"},
		{Request{Forge: Gitea, Action: "https://me:pass@a.test/" + released}, "", "--action: want"},
		{Request{Forge: GitLab, Action: released}, "", "--image: "},
		{Request{Forge: GitLab, Image: "a.test/assay:latest"}, "", "--image: want"},
	} {
		plan, err := Prepare(files{}.open(t), c.request)
		if c.fault != "" {
			if err == nil || !strings.HasPrefix(err.Error(), c.fault) || strings.Contains(err.Error(), "pass@") {
				t.Errorf("%+v: %v", c.request.Action+c.request.Image, err)
			}
			continue
		}
		must(t, err)
		for _, job := range plan.Files[:len(plan.Files)-1] {
			if !strings.Contains(job.Content, " "+c.line+"\n") || strings.Contains(plan.Steps[0], "fill in") != strings.Contains(c.line, fillIn) {
				t.Errorf("%s lacks %q, or the first step is wrong: %s", job.Path, c.line, plan.Steps[0])
			}
		}
	}
}

func TestAnAddressThatIsAcceptedStaysText(t *testing.T) {
	valid := map[Forge]string{GitHub: "a/b" + commit, Gitea: "https://a.test:1/b/c" + commit, GitLab: "a.test:1/b:v1" + digest}
	rapid.Check(t, func(t *rapid.T) {
		forge := rapid.SampledFrom([]Forge{GitHub, Gitea, GitLab}).Draw(t, "forge")
		at := rapid.IntRange(0, len(valid[forge])).Draw(t, "at")
		for _, extra := range []string{"\n", "\r", " #", ": ", "${{", "$A", "$[[", "*", "&", "!", "'", `"`, "- ", "|", "[", "%", "\u2028", "\x1b", "-", ".", "1", ":1"} {
			address := valid[forge][:at] + extra + valid[forge][at:]
			var step map[string]string
			if forge.addressForm().fits(address) && (yaml.Unmarshal([]byte("uses: "+address), &step) != nil || step["uses"] != address || strings.Contains(address, "$")) {
				t.Fatalf("%q became %q", address, step)
			}
		}
	})
}

func TestOtherSetUpsAreNoticed(t *testing.T) {
	for _, c := range []struct{ path, line, want string }{
		{".github/workflows/a.yml", "run: python3 -m cora", "cora"},
		{".github/workflows/a.yaml", "uses: qodo-ai/pr-agent@main", "PR-Agent"},
		{".gitea/workflows/a.yml", "\ufeffuses: The-PR-Agent/PR-Agent@v1\r", "PR-Agent"},
		{gitlabFile, "image: codiumai/pr-agent:latest", "PR-Agent"},
		{".github/workflows/a.yml", "uses: ajaysurya1221/dorian/action@main", "dorian"},
		{".github/workflows/a.yml", "run: dorian revalidate --since main", "dorian"},
		{".github/workflows/a.yml", "uses: me/assay@abc # this was `run: python -m cora`", "Assay"},
		{".github/workflows/a.yml", "run: python -m coral\n# uses: qodo-ai/pr-agent@main", ""},
	} {
		notes := setUp(t, files{c.path: c.line + "\n"}.open(t), Request{Forge: GitHub}).Notes
		if c.want == "" && len(notes) > 0 || c.want != "" && (len(notes) != 1 || !strings.Contains(notes[0], c.path+`" runs `+c.want+".")) {
			t.Errorf("%q: %q", c.line, notes)
		}
	}
	if notes := setUp(t, files{}.open(t), Request{Forge: GitHub, Tracked: []string{"a.go", "docs/a.md.warrant"}}).Notes; len(notes) != 1 || !strings.Contains(notes[0], "docs/a.md.warrant") {
		t.Errorf("a sidecar: %q", notes)
	}

	root := files{config.PRAgentFile: "[ignore]\nglob = ['a']\n"}.open(t)
	notes := setUp(t, root, Request{Forge: GitHub}).Notes
	if written := filesIn(t, root); len(written) != 3 || len(notes) != 1 || !strings.Contains(notes[0], "assay config migrate") {
		t.Errorf("beside PR-Agent's file: %q, %q", slices.Collect(maps.Keys(written)), notes)
	}
}

func TestTheSettingsLoadAndOutrankNoOption(t *testing.T) {
	load := func(content string) config.Settings {
		repo, err := config.LoadRepo(files{config.RepoFile: content}, "main")
		must(t, err)
		settings, err := config.Combine(hostWith(t, config.Env{}), repo)
		must(t, err)
		return settings
	}
	// An option would outrank an organisation's settings, which init cannot see.
	if set := load(template("settings.toml")).Overrides(); len(set) != 1 || set[0].Key != "max_tokens_per_run" {
		t.Errorf("it sets %+v", set)
	}
	examples := load(regexp.MustCompile(`(?m)^# (\[|\w+ = )`).ReplaceAllString(template("settings.toml"), "$1")).Repo
	if !examples.Ignore.Match("vendor/a") || len(examples.Instructions) != 1 || len(examples.Rules) != 1 {
		t.Errorf("its examples give %+v", examples)
	}
}
