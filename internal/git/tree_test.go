package git

import (
	"errors"
	"io/fs"
	"maps"
	"slices"
	"testing"
)

func TestReadFile(t *testing.T) {
	repo := branched(t, files{"AGENTS.md": "guide\n", "a/b/c": "deep\n", "empty": "", "long": numbered(500), "lost": "lost\n"})
	repo.Symlink("a/CLAUDE.md", "../AGENTS.md")
	repo.Symlink("absolute", repo.Path("AGENTS.md"))
	repo.Symlink("outside", "../AGENTS.md")
	repo.Symlink("loop", "loop")
	commit := repo.Commit("Links", nil)
	lost := repo.Git("rev-parse", "HEAD:lost")
	repo.Remove(".git/objects/" + lost[:2] + "/" + lost[2:])
	repo.Write(files{"AGENTS.md": "uncommitted\n"})
	tree := open(t, repo.Dir).Tree(ID(commit))

	for name, want := range (files{"AGENTS.md": "guide\n", "a/CLAUDE.md": "guide\n", "a/b/c": "deep\n", "empty": ""}) {
		if got, err := tree.ReadFile(name, 1024); got != want || err != nil {
			t.Errorf("%s = %q, %v", name, got, err)
		}
	}
	for _, name := range []string{"absent", "a", "a/b/c/d", "absolute", "outside", "", "../AGENTS.md"} {
		if _, err := tree.ReadFile(name, 1024); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%q: %v, want it absent", name, err)
		}
	}
	for name, want := range (files{"long": "5 KiB is over the limit of 1 KiB", "loop": "loop", "lost": "not in this clone"}) {
		_, err := tree.ReadFile(name, 1024)
		if wantError(t, err, want); errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s: a failure reads as absent", name)
		}
	}
}

func TestMarkedReadsOneCommitsAttributes(t *testing.T) {
	repo := branched(t, files{
		".gitattributes":     "*.pb.go linguist-generated\nno.pb.go linguist-generated=false\n",
		"sub/.gitattributes": "*.pb.go -linguist-generated\n*.js linguist-generated=true\n",
	})
	repo.Commit("Hide", files{".gitattributes": "* linguist-generated\n", "new/.gitattributes": "* linguist-generated\n"})
	local := open(t, repo.Dir)
	base, head := ends(t, local)
	_, _, err := local.WorkingFiles(t.Context(), base, head, ignoreVendor)
	check(t, err)

	paths := []string{"a.pb.go", "é\n.pb.go", "no.pb.go", "a.js", "sub/a.js", "sub/a.pb.go", "new/a.go", "../a.pb.go", "/a.pb.go"}
	marked, err := local.Marked(t.Context(), base, "linguist-generated", paths)
	if got := slices.Sorted(maps.Keys(marked)); !slices.Equal(got, []string{"a.pb.go", "sub/a.js", "é\n.pb.go"}) {
		t.Errorf("marked = %q, %v", got, err)
	}
	if marked, err := local.Marked(t.Context(), head, "linguist-generated", nil); len(marked) > 0 || err != nil {
		t.Errorf("with no paths: %v, %v", marked, err)
	}
}

func TestFolders(t *testing.T) {
	if got := Folders([]string{"a/b/c", "top", "a/d", "e/f"}); !slices.Equal(got, []string{".", "a", "a/b", "e"}) {
		t.Errorf("Folders = %q", got)
	}
}
