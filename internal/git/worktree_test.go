package git

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"assay/internal/git/gittest"
)

func TestEveryStageOfWorkIsRead(t *testing.T) {
	repo := branched(t, files{"staged": "1\n", "unstaged": "1\n", "both": "1\n", "undone": "1\n", "uncached": "kept\n"})
	repo.Commit("Change", files{"committed": "c\n", "undone": "2\n"})
	repo.Write(files{"staged": "2\n", "both": "2\n", "intended": "i\n", "abandoned": "a\n"})
	repo.Git("add", "staged", "both", "abandoned")
	repo.Git("add", "--intent-to-add", "intended")
	repo.Git("rm", "--quiet", "--cached", "uncached")
	repo.Remove("abandoned")
	repo.Write(files{"unstaged": "2\n", "both": "3\n", "undone": "1\n", "new/untracked": "u\n"})

	wantFiles(t, working(t, repo.Dir), "added committed +1:c", "modified staged -1:1 +1:2", "modified unstaged -1:1 +1:2",
		"modified both -1:1 +1:3", "added intended +1:i", "added new/untracked +1:u")
}

func TestUncommittedIsTrueOnlyWithWorkOnTop(t *testing.T) {
	repo := branched(t, nil)
	repo.Commit("Change", files{"a": "1\n"})
	local := open(t, repo.Dir)
	base, head := ends(t, local)
	for _, content := range []string{"1\n", "2\n", "1\n"} {
		repo.Write(files{"a": content})
		_, uncommitted, err := local.WorkingFiles(t.Context(), base, head, ignoreVendor)
		if err != nil || uncommitted != (content != "1\n") {
			t.Errorf("with %q: uncommitted = %v, %v", content, uncommitted, err)
		}
	}
}

func TestAMergeInProgress(t *testing.T) {
	repo := branched(t, files{"a": "1\n", "dropped": "1\n", "huge": "1\n"})
	repo.Commit("Theirs", files{"a": "theirs\n", "dropped": "2\n", "huge": "2\n"})
	repo.Git("switch", "--quiet", "--create", "ours", "main")
	repo.Commit("Ours", files{"a": "ours\n", "dropped": "3\n", "huge": "3\n"})
	if repo.Command("merge", "topic").Run() == nil {
		t.Fatal("the merge did not conflict")
	}
	repo.Remove("dropped")
	check(t, os.Truncate(repo.Path("huge"), maxFileBytes+1))

	wantFiles(t, working(t, repo.Dir), "deleted dropped -1:1", "modified huge unreadable",
		"modified a -1:1 +1:<<<<<<< HEAD +2:ours +3:======= +4:theirs +5:>>>>>>> topic")
}

func TestUnusualIndexes(t *testing.T) {
	for name, steps := range map[string][][]string{
		"split":     {{"update-index", "--split-index"}},
		"version 4": {{"update-index", "--index-version=4", "--untracked-cache"}},
		"sparse":    {{"sparse-checkout", "set", "in"}},
		"collapsed": {{"sparse-checkout", "set", "--sparse-index", "in"}},
	} {
		t.Run(name, func(t *testing.T) {
			repo := branched(t, files{"in/a": "1\n", "out/b": "b\n"})
			for _, step := range steps {
				repo.Git(step...)
			}
			repo.Write(files{"in/a": "2\n", "in/new": "n\n"})
			wantFiles(t, working(t, repo.Dir), "modified in/a -1:1 +1:2", "added in/new +1:n")
		})
	}
}

func TestTheUsersSettingsForTheDiskApply(t *testing.T) {
	repo := branched(t, files{"crlf": "1\n2\n", "mode": "1\n"})
	home := gittest.At(t, gittest.Isolate(t))
	home.Write(files{".gitconfig": "[core]\nautocrlf\nexcludesFile = ~/excludes\n", "excludes": "*.swp\n"})
	repo.Git("config", "core.fileMode", "false")
	repo.Write(files{"crlf": "1\r\ntwo\r\n", "a.swp": "x", "notes": "x", ".git/info/exclude": "notes\n"})
	check(t, os.Chmod(repo.Path("mode"), 0o755))

	wantFiles(t, working(t, repo.Dir), "modified crlf -2:2 +2:two")
}

func TestItsOwnGitignoreHidesNothing(t *testing.T) {
	repo := branched(t, files{".gitignore": "*.log\nbuild/\n", "sub/.gitignore": "!keep.log\n"})
	repo.Write(files{
		".gitignore": "*.log\nbuild/\n*evil*\n", "evil.go": "1\n", ":(evil": "2\n", "evil/deep/a.go": "3\n",
		"sub/.gitignore": "", "sub/keep.log": "4\n",
		"evil.log": "the base ignores this", "build/evil.go": "and this",
		"evil.txt": "the user ignores this", ".git/info/exclude": "*.txt\n",
		".venv/.gitignore": "*\n", ".venv/a.py": "a tool's folder that ignores itself is no part of the change",
	})
	wantFiles(t, working(t, repo.Dir), "modified .gitignore +3:*evil*", "modified sub/.gitignore -1:!keep.log",
		"added evil.go private +1:1", "added :(evil private +1:2", "added evil/deep/a.go private +1:3", "added sub/keep.log private +1:4")
}

func TestANewlyIgnoredCrowdIsRefusedAsOne(t *testing.T) {
	repo := branched(t, nil)
	crowd := files{".gitignore": "node_modules\n"}
	for i := range maxNewlyIgnored + 1 {
		crowd[fmt.Sprint("node_modules/", i)] = ""
	}
	repo.Write(crowd)
	wantFiles(t, working(t, repo.Dir), "added .gitignore +1:node_modules", "added node_modules unreadable")
}

func TestAFileThatGitWouldFilterIsPrivate(t *testing.T) {
	repo := branched(t, files{".gitattributes": "*.key filter=crypt\n"})
	repo.Write(files{"a.key": "plain\n", "a.go": "x\n"})
	wantFiles(t, working(t, repo.Dir), "added a.key private +1:plain", "added a.go +1:x")
}

func TestAnUntrackedRepositoryIsListed(t *testing.T) {
	repo := branched(t, nil)
	repo.Git("init", "--quiet", "nested")
	wantFiles(t, working(t, repo.Dir), "added nested unreadable")
}

func TestUncommittedWorkIsBoundedBeforeItIsCopied(t *testing.T) {
	repo := branched(t, nil)
	for i := range maxChangeBytes/maxFileBytes + 1 {
		name := fmt.Sprint(i, ".bin")
		repo.Write(files{name: ""})
		check(t, os.Truncate(repo.Path(name), maxFileBytes))
	}
	local := open(t, repo.Dir)
	base, head := ends(t, local)
	_, _, err := local.WorkingFiles(t.Context(), base, head, ignoreVendor)
	wantUsage(t, err, "over 512 MiB")
}

func TestTheScratchFolderIsNoPartOfTheChange(t *testing.T) {
	repo := branched(t, nil)
	repo.Write(files{"tmp/a": "1\n", ".gitignore": "*.log\n"})
	t.Chdir(repo.Dir)
	t.Setenv("TMPDIR", "tmp")
	local, err := Open(t.Context(), ".")
	check(t, err)
	base, head := ends(t, local)
	list, _, err := local.WorkingFiles(t.Context(), base, head, ignoreVendor)
	check(t, errors.Join(err, local.Close()))

	wantFiles(t, list, "added tmp/a +1:1", "added .gitignore +1:*.log")
	if left, _ := filepath.Glob("tmp/assay-*"); len(left) > 0 {
		t.Errorf("Close left %q", left)
	}
}
