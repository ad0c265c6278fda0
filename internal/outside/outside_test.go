package outside

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"assay/internal/command"
	"assay/internal/config"
	"assay/internal/forge"
	"assay/internal/git/gittest"
	"assay/internal/secret"
)

const hostKey = "a-key-of-the-host"

func gather(t *testing.T, options Options) command.Equipment {
	t.Helper()
	options.Secrets = secret.NewScanner(secret.NewMasker(hostKey))
	found, err := Gather(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	if all := fmt.Sprint(found); strings.Contains(all, hostKey) || strings.Contains(all, os.TempDir()) {
		t.Errorf("the host's key or path is in %s", all)
	}
	return found
}

// want checks the guides' names, and that each note holds its phrase.
func want(t *testing.T, found command.Equipment, names string, notes ...string) {
	t.Helper()
	var got []string
	for _, guide := range found.Guides {
		got = append(got, guide.Name)
	}
	if strings.Join(got, ", ") != names || !slices.EqualFunc(found.Notes, notes, strings.Contains) {
		t.Fatalf("got %q with notes %q, want %q with %q", got, found.Notes, names, notes)
	}
}

// folder writes files into a new folder. Content that starts with "->" makes a link.
func folder(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	for name, content := range files {
		path := filepath.Join(dir, name)
		err := os.MkdirAll(filepath.Dir(path), 0o700)
		if target, isLink := strings.CutPrefix(content, "->"); isLink {
			err = errors.Join(err, os.Symlink(target, path))
		} else {
			err = errors.Join(err, os.WriteFile(path, []byte(content), 0o600))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func skillNamed(name string) string {
	return "---\nname: " + name + "\ndescription: When.\n---\nDo so.\n"
}

func withSkills(paths ...string) (options Options) {
	options.Settings.Skills, options.Settings.Context = true, config.Context{SkillPaths: paths, SkillTokens: 100}
	return options
}

func TestSkillsComeInNameOrderWithTheirMarkdown(t *testing.T) {
	dir := folder(t, map[string]string{
		"1/SKILL.md": skillNamed("zeta"), "1/notes/More.MD": "More " + hostKey, "1/scripts/run.md": "no", "1/assets/a.md": "no", "1/run.py": "no",
		"1/inner/skill.md": "\uFEFF" + strings.ReplaceAll(skillNamed("alpha"), "\n", "\r\n"), "README.md": "no",
		"large/SKILL.md": skillNamed("large"), "large/a.md": strings.Repeat("word ", 100), "unnamed/SKILL.md": "---\n---\nText",
	})
	options := withSkills(dir)
	found := gather(t, options)
	want(t, found, "skill alpha, skill unnamed, skill zeta", "the skill large was left out: the skills are over")
	if alpha, zeta := found.Guides[0].Text, found.Guides[2].Text; alpha != "When.\n\nDo so." || zeta != alpha+"\n\n### notes/More.MD\n\nMore "+secret.Placeholder {
		t.Errorf("got %q and %q", alpha, zeta)
	}
	want(t, gather(t, withSkills(filepath.Join(dir, "1", "SKILL.md"))), "skill zeta")
	options.Settings.Skills = false
	want(t, gather(t, options), "")
}

func TestASkillThatCannotBeReadIsNotedWithItsCause(t *testing.T) {
	elsewhere := folder(t, map[string]string{"SKILL.md": skillNamed("elsewhere")})
	for content, cause := range map[string]string{
		"Just text":                    "front matter",
		"---\nname: a: b\n---\n":       "not YAML",
		"\xff\xfe-\x00-\x00-\x00":      "UTF-8",
		strings.Repeat("a", 300_000):   "256 KiB",
		"->" + elsewhere + "/SKILL.md": "escapes",
		"->.":                          "not a regular file",
	} {
		want(t, gather(t, withSkills(folder(t, map[string]string{"a/SKILL.md": content}))), "", cause)
	}
	want(t, gather(t, withSkills(folder(t, map[string]string{"a": "->" + elsewhere}))), "", "only a link to a Markdown file", "no SKILL.md")
	want(t, gather(t, withSkills(elsewhere+"/absent", elsewhere, elsewhere)), "skill elsewhere", "skills path 1", "the name is taken")
}

func TestNoSkillComesFromACheckout(t *testing.T) {
	elsewhere := folder(t, map[string]string{"SKILL.md": skillNamed("chosen")})
	home := folder(t, map[string]string{
		"work/skills/SKILL.md": skillNamed("planted"), "work/out": "->" + elsewhere, "own/SKILL.md": skillNamed("own"),
		"own/more.md": "->../work/skills/SKILL.md", "links/.in": "->../work/skills", "links/.through": "->../work/out", "links/.work": "->../work",
	})
	t.Chdir(filepath.Join(home, "work"))
	for _, path := range []string{"skills", ".", "out", "../links/.in", "../links/.through"} {
		options := withSkills(path)
		options.Checkouts = []string{home + "/links/.work"}
		want(t, gather(t, options), "", "lies in a checkout")
	}
	options := withSkills(home)
	options.Checkouts = []string{home + "/work"}
	want(t, gather(t, options), "skill own", "work in skills path 1 was left out: it lies in a checkout", "more.md of the skill own was left out: it lies in a checkout")
}

func TestTheArtifactIsMaskedBoundedEvidence(t *testing.T) {
	private := folder(t, map[string]string{"log": "private"})
	dir := folder(t, map[string]string{
		"log": "\uFEFF3 failed\r\n" + hostKey, "long": strings.Repeat("é", artifactCharacters-5) + hostKey + " more", "empty": "",
		"link": "->" + private + "/log", "out": "->" + private,
	})
	t.Chdir(dir)
	read := func(path string) command.Equipment {
		options := Options{Checkouts: []string{dir}}
		options.Settings.Context = config.Context{Artifact: path, ArtifactInstructions: "Explain the failures."}
		return gather(t, options)
	}
	const instructions = "the host's instructions for the CI artifact"
	found := read("log")
	if want(t, found, instructions); found.Background[0].Text != "3 failed\n"+secret.Placeholder {
		t.Errorf("got %q", found.Background)
	}
	found = read("long")
	if want(t, found, instructions, "over 50000 characters"); found.Background[0].Text != strings.Repeat("é", artifactCharacters-5)+secret.Placeholder[:5] {
		t.Error("it was not masked, and then cut")
	}
	for path, cause := range map[string]string{
		"link": "symbolic link", dir + "/link": "symbolic link", "out/log": "symbolic link", dir + "/out/log": "symbolic link",
		"absent": "no such file", ".": "not a regular file", "empty": "no words",
	} {
		found := read(path)
		if want(t, found, "", cause); found.Background != nil {
			t.Errorf("%s gave %q", path, found.Background)
		}
	}
}

// neighbours is a code host with the repositories "org/app" and "org/lib".
type neighbours struct {
	app, lib               forge.Repository
	appReaders, libReaders []string
	// failing names a look-up that gives an error beside its answer.
	failing string
}

func (n *neighbours) fail(call string) error {
	if n.failing == call {
		return fs.ErrPermission
	}
	return nil
}

func (n *neighbours) Repository(_ context.Context, name string) (forge.Repository, error) {
	if name == "org/app" {
		return n.app, n.fail(name)
	}
	return n.lib, n.fail(name)
}

func (n *neighbours) CanRead(_ context.Context, _, login string) (bool, error) {
	return slices.Contains(n.libReaders, login), n.fail("can read")
}

func (n *neighbours) Readers(_ context.Context, name string) ([]string, error) {
	if name == "org/app" {
		return n.appReaders, n.fail("app's readers")
	}
	return n.libReaders, n.fail("lib's readers")
}

func withSiblings(remote forge.Remote, paths ...string) (Options, *neighbours) {
	n := &neighbours{
		app:        forge.Repository{Name: "org/app", Visibility: forge.Private},
		lib:        forge.Repository{Name: "Org/Lib", Visibility: forge.Private, DefaultBranch: "main", Remote: remote},
		appReaders: []string{"Writer"}, libReaders: []string{"writer", "reader"},
	}
	options := Options{Neighbours: n, Repo: "org/app", Requester: "writer"}
	options.Settings.Context = config.Context{Siblings: []string{"org/lib", "other/lib"}, SiblingFiles: 4}
	for _, path := range paths {
		options.Settings.Repo.Siblings = append(options.Settings.Repo.Siblings, config.SiblingFile{Repo: "org/lib", Path: path})
	}
	return options, n
}

func serveLibrary(t *testing.T) (forge.Remote, *gittest.Server) {
	repo := gittest.New(t)
	// The logo is of the largest size, so it is read, and found to be no text.
	repo.Commit("Start", gittest.Files{
		"api.py": "def call():\r\n    " + hostKey, "large": strings.Repeat("a", siblingBytes+1), "logo": strings.Repeat("\x00", siblingBytes),
	})
	repo.Branch("side")
	repo.Commit("Stray", gittest.Files{"api.py": "stray", "side.py": "stray"})
	server := repo.Serve("Bearer token")
	return forge.Remote{URL: server.URL, Authorization: "Bearer token"}, server
}

func TestASiblingsFilesComeFromItsDefaultBranchWithinLimits(t *testing.T) {
	remote, _ := serveLibrary(t)
	options, n := withSiblings(remote, "api.py", "side.py", "large", "logo", "fifth", "sixth")
	found := gather(t, options)
	want(t, found, "Org/Lib:api.py", "not on its repository's default branch", "over 64 KiB", "not text", "allows 4")
	if text := found.Guides[0].Text; text != "def call():\n    "+secret.Placeholder {
		t.Errorf("got %q", text)
	}
	n.lib.Remote.Authorization, options.Settings.Repo.Siblings = "Bearer old", options.Settings.Repo.Siblings[:1]
	want(t, gather(t, options), "", "could not be fetched")
}

func TestARefusedSiblingIsNotFetchedAndEveryRefusalReadsAlike(t *testing.T) {
	remote, server := serveLibrary(t)
	changes := map[string]func(*Options, *neighbours){
		"no requester":             func(o *Options, n *neighbours) { o.Requester, n.lib.Visibility = "", forge.Public },
		"a stranger":               func(o *Options, _ *neighbours) { o.Requester = "stranger" },
		"renamed off the list":     func(_ *Options, n *neighbours) { n.lib.Name = "org/payroll" },
		"moved to another owner":   func(_ *Options, n *neighbours) { n.lib.Name = "other/lib" },
		"a public comment":         func(_ *Options, n *neighbours) { n.app.Visibility = forge.Public },
		"one more reader here":     func(_ *Options, n *neighbours) { n.appReaders = append(n.appReaders, "guest") },
		"readers that are unknown": func(_ *Options, n *neighbours) { n.appReaders = nil },
	}
	for _, call := range []string{"org/app", "org/lib", "can read", "app's readers", "lib's readers"} {
		changes[call+" fails"] = func(_ *Options, n *neighbours) { n.failing = call }
	}
	for name, change := range changes {
		t.Run(name, func(t *testing.T) {
			options, n := withSiblings(remote, "api.py")
			change(&options, n)
			want(t, gather(t, options), "", "sibling file 1 was left out: "+errRefused.Error())
		})
	}
	options, _ := withSiblings(remote, "api.py")
	options.Settings.Context.Siblings = nil
	want(t, gather(t, options), "", errUnlisted.Error())
	options.Neighbours = nil
	want(t, gather(t, options), "", errNoForge.Error())
	if requests := server.Requests.Load(); requests > 0 {
		t.Errorf("made %d requests", requests)
	}
}

func TestASiblingIsAdmittedExactlyWhenNobodyNewWouldSeeIt(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	staff := []string{"writer", "reader", "tester"}
	// draw also gives who can read the repository, which is nil if that is not known.
	draw := func() (visibility forge.Visibility, audience []string) {
		switch random.IntN(5) {
		case 0:
			return forge.Public, append([]string{"anyone", "colleague"}, staff...)
		case 1:
			return forge.Internal, append([]string{"colleague"}, staff...)
		case 2:
			return "", nil
		default:
			return forge.Private, staff[random.IntN(2):][:1+random.IntN(2)]
		}
	}
	for range 500 {
		options, n := withSiblings(forge.Remote{})
		n.app.Visibility, n.appReaders = draw()
		n.lib.Visibility, n.libReaders = draw()
		safe := slices.Contains(n.libReaders, "anyone") || slices.Contains(n.libReaders, options.Requester) && n.appReaders != nil &&
			!slices.ContainsFunc(n.appReaders, func(login string) bool { return !slices.Contains(n.libReaders, login) })
		if _, err := (&gathering{Options: options}).admit(t.Context(), "org/lib"); (err == nil) != safe {
			t.Fatalf("%+v: %v", n, err)
		}
	}
}

func TestOnceReadsOnce(t *testing.T) {
	dir := folder(t, map[string]string{"SKILL.md": skillNamed("first")})
	options := withSkills(dir)
	options.Secrets = secret.NewScanner(secret.NewMasker())
	again := Once(options)
	for range 2 {
		found, err := again(t.Context())
		if err := errors.Join(err, os.RemoveAll(dir)); err != nil {
			t.Fatal(err)
		}
		want(t, found, "skill first")
	}
}
