package related_test

import (
	"os"
	"os/exec"
	"testing"

	"assay/internal/git"
	"assay/internal/lookup"
	"assay/internal/related"
	"assay/internal/syntax"
)

// realChange names a clone and one of its commits.
func realChange(b *testing.B) (dir, commit string) {
	dir, commit = os.Getenv("BENCH_REPO"), os.Getenv("BENCH_COMMIT")
	if dir == "" || commit == "" {
		b.Skip("set BENCH_REPO to a large clone, and BENCH_COMMIT to a change in it")
	}
	return dir, commit
}

// BenchmarkFind starts cold each time: it opens the repository, and reads the diff.
func BenchmarkFind(b *testing.B) {
	dir, commit := realChange(b)
	ctx := b.Context()
	for b.Loop() {
		local := must(git.Open(ctx, dir))
		base, head := must(local.Resolve(ctx, commit+"^")), must(local.Resolve(ctx, commit))
		files := must(local.Files(ctx, base, head, func(string) bool { return false }))
		parser := syntax.NewParser()
		repo := lookup.New(lookup.Options{Head: local.Tree(head), Base: local.Tree(base), Parser: parser})
		snippets := must(related.Find(ctx, repo, files, 27<<10))
		if len(snippets) == 0 || repo.Partial() {
			b.Fatalf("%d snippets; partial: %t", len(snippets), repo.Partial())
		}
		b.ReportMetric(float64(len(files)), "changed-files")
		b.ReportMetric(float64(len(must(repo.List(ctx, lookup.Head, "")))), "files")
		parser.Close()
		if err := local.Close(); err != nil {
			b.Fatal(err)
		}
	}
}

// BenchmarkGitGrep is the yardstick: one word, in the same commit.
func BenchmarkGitGrep(b *testing.B) {
	dir, commit := realChange(b)
	for b.Loop() {
		if err := exec.CommandContext(b.Context(), "git", "-C", dir, "grep", "-nwF", "timeout", commit).Run(); err != nil {
			b.Fatal(err)
		}
	}
}
