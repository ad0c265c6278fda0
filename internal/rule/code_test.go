package rule

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"assay/internal/diff"
	"assay/internal/git"
	"assay/internal/git/gittest"
	"assay/internal/lookup"
	"assay/internal/secret"
	"assay/internal/syntax"
)

func TestMain(m *testing.M) {
	syntax.ServeIfChild()
	os.Exit(m.Run())
}

// tree maps paths to diff lines: "-" starts one of the base alone, and "+" one of the head.
type tree map[string]string

// commit returns the input for a real commit.
func (files tree) commit(t *testing.T) Input {
	t.Helper()
	repo, sides := gittest.New(t), [2]gittest.Files{{}, {}}
	for name, text := range files {
		for i, signs := range [2]string{"+-", "-+"} {
			var side strings.Builder
			for line := range strings.SplitSeq(text, "\n") {
				if !strings.HasPrefix(line, signs[:1]) {
					side.WriteString(strings.TrimPrefix(line, signs[1:]) + "\n")
				}
			}
			if side.Len() > 0 {
				sides[i][name] = side.String()
			}
		}
	}
	base := git.ID(repo.Commit("Start", sides[0]))
	for name := range sides[0] {
		repo.Remove(name)
	}
	head := git.ID(repo.Commit("Change", sides[1]))
	local, err := git.Open(t.Context(), repo.Dir)
	if err != nil {
		t.Fatal(err)
	}
	parser := syntax.NewParser()
	t.Cleanup(func() { parser.Close(); local.Close() })

	isIgnored := func(name string) bool { return strings.Contains(name, "ignored") }
	in := Input{Masked: &diff.Change{}, Secrets: secret.NewScanner(secret.NewMasker())}
	in.Code = lookup.New(lookup.Options{Head: local.Tree(head), Base: local.Tree(base), Parser: parser, Hidden: isIgnored})
	if in.Masked.Files, err = local.Files(t.Context(), base, head, isIgnored); err != nil {
		t.Fatal(err)
	}
	if in.Scrubbed, err = in.Secrets.Scrub(t.Context(), in.Masked); err != nil {
		t.Fatal(err)
	}
	return in
}

func check(t *testing.T, in Input) Result {
	t.Helper()
	result, err := Check(t.Context(), in)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// digest gives each finding as "blocker a.go:3", and then the notes.
func digest(result Result) string {
	var all []string
	for _, f := range result.Findings {
		all = append(all, fmt.Sprintf("%s %s:%d", f.Severity, f.Path, f.Line))
	}
	return strings.Join(append(all, result.Notes...), "; ")
}

type codeCase struct {
	name, want string
	files      tree
}

func expectCode(t *testing.T, cases []codeCase) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			if got := digest(check(t, c.files.commit(t))); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}
