package e2e

import (
	"fmt"
	"strings"
	"testing"

	"assay/internal/check"
	"assay/internal/git/gittest"
	"assay/internal/warrant"
)

const (
	sealedClaims  = 10_000
	claimsPerFile = 10
)

func BenchmarkRevalidate(b *testing.B) {
	for _, sidecars := range []int{1, 100, 1000} {
		repo := sealedRepo(b, sidecars)
		b.Run(fmt.Sprintf("%d-sidecars/git-diff", sidecars), func(b *testing.B) { measure(b, repo, nil, "git", "diff", "--name-status", "main") })
		for _, trust := range []string{"head", "base"} {
			b.Run(fmt.Sprintf("%d-sidecars/%s", sidecars, trust), func(b *testing.B) {
				output := string(measure(b, repo, nil, binary, "warrant", "revalidate", "--since", "main", "--checker-source", trust))
				if !strings.HasPrefix(output, fmt.Sprintf("checked %d ", claimsPerFile)) || strings.Count(output, "\nVERIFIED") != claimsPerFile {
					b.Fatalf("got:\n%.2000s", output)
				}
			})
		}
	}
}

// sealedRepo shares the claims among that many sidecars, ten to a Python file and half of
// them needing its syntax tree, then changes one of the files on a branch.
func sealedRepo(tb testing.TB, sidecars int) *gittest.Repo {
	hash := func(text string) string {
		sum, err := check.Hash(strings.NewReader(text), "")
		if err != nil {
			tb.Fatal(err)
		}
		return sum
	}
	files, warrants := gittest.Files{}, make([]warrant.Warrant, sidecars)
	for file := range sealedClaims / claimsPerFile {
		name := fmt.Sprintf("src/service%d/module%d.py", file/20, file)
		w := &warrants[file%sidecars]
		for i := range claimsPerFile {
			constant := fmt.Sprintf("LIMIT_%d_%d", file, i)
			files[name] += fmt.Sprintf("%s = %d\n", constant, i)
			checker := warrant.NewChecker("C3", fmt.Sprintf([]string{"string:%s::%s = %d", "py-const:%s::%s::%d"}[i%2], name, constant, i))
			checker.Watch = []string{name}
			w.Claims = append(w.Claims, warrant.Claim{
				ID: strings.ToLower(constant), Text: fmt.Sprintf("The limit `%s` in %s is %d.", constant, name, i),
				Kind: warrant.Quantity, LoadBearing: true, Checkers: []warrant.Checker{checker},
			})
		}
		w.ReadSet = append(w.ReadSet, warrant.Entry{ID: fmt.Sprintf("rs-%d", len(w.ReadSet)), URI: name, Hash: hash(files[name]), Scope: warrant.Project})
	}
	repo := gittest.New(tb)
	sealedAt, notes := repo.Commit("Start", files), gittest.Files{}
	for i, w := range warrants {
		const note = "These are the limits.\n"
		w.Artifact = warrant.Artifact{URI: fmt.Sprintf("docs/note%d.md", i), ContentHash: hash(note), GitRef: sealedAt}
		w.ProducedBy, w.SealedAt = warrant.ProducedBy{Runner: "manual", CapturedAt: "2026-01-01T00:00:00+00:00"}, "2026-01-01T00:00:00Z"
		w.FoldPolicy = warrant.DefaultFoldPolicy()
		w.ID = w.ComputeID()
		notes[w.Artifact.URI], notes[w.Path()] = note, string(w.Marshal())
	}
	repo.Commit("Seal the limits", notes)
	repo.Branch("change")
	const changed = "src/service0/module0.py"
	repo.Commit("Add a comment", gittest.Files{changed: "# Limits.\n" + files[changed]})
	return repo
}
