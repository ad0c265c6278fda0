package git

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"assay/internal/diff"
	"assay/internal/git/gittest"
)

type files = gittest.Files

const png = "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR\xff\xfe"

// branched returns a repository on the branch topic, which leaves main at base.
func branched(t *testing.T, base files, options ...string) *gittest.Repo {
	t.Helper()
	gittest.Isolate(t)
	repo := gittest.New(t, options...)
	repo.Commit("Base", base)
	repo.Branch("topic")
	return repo
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, dir string) *Local {
	t.Helper()
	local, err := Open(t.Context(), dir)
	check(t, err)
	t.Cleanup(func() { check(t, local.Close()) })
	return local
}

func resolve(t *testing.T, local *Local, revision string) ID {
	t.Helper()
	id, err := local.Resolve(t.Context(), revision)
	check(t, err)
	return id
}

// ends returns HEAD and where it left the default branch.
func ends(t *testing.T, local *Local) (base, head ID) {
	t.Helper()
	branch, err := local.DefaultBranch(t.Context())
	check(t, err)
	head = resolve(t, local, "HEAD")
	base, err = local.MergeBase(t.Context(), resolve(t, local, branch), head)
	check(t, err)
	return base, head
}

func ignoreVendor(name string) bool { return strings.HasPrefix(name, "vendor/") }

func committed(t *testing.T, dir string) []*diff.File {
	t.Helper()
	local := open(t, dir)
	base, head := ends(t, local)
	list, err := local.Files(t.Context(), base, head, ignoreVendor)
	check(t, err)
	return list
}

func working(t *testing.T, dir string) []*diff.File {
	t.Helper()
	local := open(t, dir)
	base, head := ends(t, local)
	list, _, err := local.WorkingFiles(t.Context(), base, head, ignoreVendor)
	check(t, err)
	return list
}

// describe puts a file on one line, with each changed line after its number.
func describe(file *diff.File) string {
	words := []string{string(file.Kind), file.Path}
	if file.Kind == diff.Renamed {
		words = append(words, "from", file.OldPath)
	}
	if file.Mode != diff.Regular && file.Mode != diff.Absent {
		words = append(words, string(file.Mode))
	}
	if content := map[diff.Content]string{diff.Unreadable: "unreadable", diff.Binary: "binary", diff.Ignored: "ignored"}[file.Content]; content != "" {
		words = append(words, content)
	}
	if file.Private != "" {
		words = append(words, "private")
	}
	if file.HadNUL {
		words = append(words, "nul")
	}
	for _, hunk := range file.Hunks {
		for _, line := range hunk.Lines {
			if line.Op != diff.Keep {
				words = append(words, fmt.Sprintf("%c%d:%s", line.Op, line.Old+line.New, line.Text))
			}
		}
	}
	return strings.Join(words, " ")
}

func wantFiles(t *testing.T, list []*diff.File, want ...string) {
	t.Helper()
	var got []string
	for _, file := range list {
		got = append(got, describe(file))
	}
	slices.Sort(got)
	if want = slices.Sorted(slices.Values(want)); !slices.Equal(got, want) {
		t.Errorf("files:\n got %.200q\nwant %.200q", got, want)
	}
}

// wantBothWays checks the work tree's edits before they are committed, and after.
func wantBothWays(t *testing.T, repo *gittest.Repo, want ...string) {
	t.Helper()
	wantFiles(t, working(t, repo.Dir), want...)
	repo.Commit("Change", nil)
	wantFiles(t, committed(t, repo.Dir), want...)
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("error = %v, want one with %q", err, part)
	}
}

func wantUsage(t *testing.T, err error, part string) {
	t.Helper()
	wantError(t, err, part)
	if _, ok := errors.AsType[UsageError](err); !ok {
		t.Errorf("%v is not a UsageError", err)
	}
}

func numbered(count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, "line %d\n", i+1)
	}
	return text.String()
}
