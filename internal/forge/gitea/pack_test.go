package gitea

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	sdk "code.gitea.io/sdk/gitea"

	"assay/internal/forge"
	"assay/internal/git/gittest"
	"assay/internal/safetext"
)

func TestGitTakesAPackOfEitherKindOfID(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, format := range []string{"sha1", "sha256"} {
		repo := gittest.New(t, "--object-format="+format)
		commit, files := forge.Commit{Parent: repo.Commit("Begin", nil), Message: safetext.NewTitle("Add")}, gittest.Files{}
		for size := range 18 {
			path := strings.Repeat([]string{"a/", "a.b/", "a0/"}[random.IntN(3)], random.IntN(3)) + "a-" + string(rune('a'+size))
			files[path] = strings.Repeat("x", 1<<size-random.IntN(2))
			commit.Files = append(commit.Files, forge.File{Path: path, Content: files[path]})
		}
		objects := newPack(commit.Parent, func(string) ([]sdk.GitEntry, error) { return nil, nil })
		id, err := objects.addCommit(commit, &sdk.User{UserName: "bot", Email: "<bot>\n@example.test"}, time.Now())
		if err != nil {
			t.Fatal(err)
		}
		repo.Feed(string(objects.bytes()), "index-pack", "--stdin", "--strict")
		if differs := repo.Git("diff", "--stat", id, repo.Commit("Add", files)); differs != "" {
			t.Errorf("with %s:\n%s", format, differs)
		}
	}
}
