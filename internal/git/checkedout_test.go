package git

import (
	"os"
	"path/filepath"
	"testing"

	"assay/internal/git/gittest"
)

func TestCheckedOut(t *testing.T) {
	repo := branched(t, files{"a": "1\n"})
	head := ID(repo.Commit("Change", files{"a": "2\n"}))
	repo.Branch("later")
	repo.Commit("Later", nil)
	repo.Commit("Later still", nil)
	repo.Git("switch", "--quiet", "--create", "merged", "main")
	repo.Git("merge", "--quiet", "--no-ff", "--no-edit", "topic")
	repo.Git("switch", "--quiet", "main")

	below := func(path string) string {
		dir := t.TempDir()
		check(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, path)), 0o755))
		check(t, os.Rename(repo.Clone("--branch=topic").Dir, filepath.Join(dir, path)))
		return dir
	}
	outer := repo.Clone()
	outer.Git("worktree", "add", "--quiet", "pr", string(head))

	for name, test := range map[string]struct {
		dir  string
		want bool
	}{
		"the head":                        {repo.Clone("--branch=topic").Dir, true},
		"the head at depth 1":             {repo.Clone("--branch=topic", "--depth=1").Dir, true},
		"a merge at depth 1":              {repo.Clone("--branch=merged", "--depth=1").Dir, true},
		"a descendant":                    {repo.Clone("--branch=later").Dir, true},
		"one past a deeper cut":           {repo.Clone("--branch=later", "--depth=2").Dir, true},
		"two levels down":                 {below("a/b"), true},
		"a work tree inside the base's":   {outer.Dir, true},
		"three levels down":               {below("a/b/c"), false},
		"the base, with the head fetched": {repo.Dir, false},
		"the base at depth 1":             {repo.Clone("--depth=1").Dir, false},
		"no commits":                      {gittest.New(t).Dir, false},
		"an empty folder":                 {t.TempDir(), false},
		"a missing folder":                {repo.Path("missing"), false},
		"no folder":                       {"", false},
	} {
		if got, err := CheckedOut(t.Context(), test.dir, head); got != test.want || err != nil {
			t.Errorf("%s: %v, %v", name, got, err)
		}
	}
}

func TestARepositoryThatCannotBeReadIsNotANo(t *testing.T) {
	repo := branched(t, files{"a": "1\n"})
	head := ID(repo.Commit("Change", files{"a": "2\n"}))
	for name, damage := range map[string]files{
		"settings": {".git/config": "["},
		"HEAD":     {".git/HEAD": "nonsense"},
		"branch":   {".git/refs/heads/topic": "nonsense"},
	} {
		clone := repo.Clone()
		clone.Write(damage)
		if found, err := CheckedOut(t.Context(), clone.Dir, head); err == nil {
			t.Errorf("damaged %s: %v, and no error", name, found)
		}
	}

	if os.Getuid() != 0 {
		t.Skip("only root can give a folder to another user")
	}
	check(t, os.Chown(repo.Dir, 1, 1))
	_, err := CheckedOut(t.Context(), repo.Dir, head)
	wantError(t, err, "safe.directory")
}
