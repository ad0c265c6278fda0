package forgetest

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"assay/internal/forge"
	"assay/internal/forge/rest"
	"assay/internal/git/gittest"
	"assay/internal/safetext"
)

// Run holds an adapter to the contract. It calls newWorld once, for a world whose first commit holds files.
func Run(t *testing.T, newWorld func(t *testing.T, files gittest.Files) World) {
	w := newWorld(t, gittest.Files{"a.txt": numbered("a"), "old.txt": numbered("moved")})
	shared := suite{World: w, repo: w.Options(Bot).Repo}
	shared.fork = w.Open(Stranger, Change{
		Title: "From a fork", Description: "Why", Branch: branch, Fork: true, Removed: []string{"old.txt"},
		Files: gittest.Files{"a.txt": "first\n" + numbered("a", 20), "dir/naïve name.txt": "one\ntwo\n", "new.txt": numbered("moved", 10)},
	})
	shared.own = w.Open(Maintainer, Change{Title: "From within", Branch: branch, Files: gittest.Files{"b.txt": "b\n"}})

	// A real forge is slow to set up, so the clauses share a world. Each holds when it is run alone, too.
	for _, clause := range []struct {
		name  string
		check func(suite)
	}{
		{"self", suite.self},
		{"pull requests", suite.pullRequests},
		{"remote", suite.remote},
		{"permissions", suite.permissions},
		{"pushes", suite.pushes},
		{"labellings", suite.labellings},
		{"issues", suite.issues},
		{"neighbours", suite.neighbours},
		{"comments", suite.comments},
		{"reactions", suite.reactions},
		{"reviews", suite.reviews},
		{"a bad line", suite.badLine},
		{"replies", suite.replies},
		{"locating", suite.locating},
		{"threads", suite.threads},
		{"checks", suite.checks},
		{"a check on a fork", suite.forkCheck},
		{"conclusions", suite.conclusions},
		{"labels", suite.labels},
		{"edits", suite.edits},
		{"text does not act", suite.textDoesNotAct},
		{"commits", suite.commits},
		{"drafts", suite.drafts},
		{"too few rights", suite.tooFewRights},
		{"lost answers", suite.lostAnswers},
		{"broken servers", suite.brokenServers},
		{"redirects", suite.redirects},
		{"long lists", suite.longLists},
	} {
		t.Run(clause.name, func(t *testing.T) {
			s := shared
			s.t, s.ctx = t, t.Context()
			s.bot = s.as(Bot)
			s.write = s.bot.Writer()
			clause.check(s)
		})
	}
}

// branch is the name of both pull requests' branches. It needs escaping in an address.
const branch = "fix/a&b"

type suite struct {
	World
	repo string
	// fork is Stranger's, and own is Maintainer's from the repository itself. Only own is pushed to.
	fork, own PullRequest

	t     *testing.T
	ctx   context.Context
	bot   forge.Forge
	write forge.Writer
}

// numbered is thirty lines, of which the given ones differ.
func numbered(word string, changed ...int) string {
	var lines strings.Builder
	for line := 1; line <= 30; line++ {
		if slices.Contains(changed, line) {
			lines.WriteString("changed ")
		}
		fmt.Fprintln(&lines, word, "line", line)
	}
	return lines.String()
}

func text(words string) safetext.Markdown { return safetext.Paragraph(safetext.Text(words)) }

func (s suite) as(role Role) forge.Forge { return s.connect(s.Options(role)) }

func (s suite) withToken(token string) forge.Forge {
	options := s.Options(Bot)
	options.Token = token
	return s.connect(options)
}

func (s suite) connect(options rest.Options) forge.Forge {
	s.t.Helper()
	options.Wait = func(context.Context, time.Duration) error { return nil }
	return got(s.Connect(options))(s)
}

func (s suite) read(pr PullRequest) forge.PullRequest {
	s.t.Helper()
	return got(s.bot.PullRequest(s.ctx, pr.Number()))(s)
}

// shown lists the comments that start with a word.
func shown(pr PullRequest, word string) (comments []Comment) {
	for _, comment := range pr.Shown().Comments {
		if strings.HasPrefix(comment.Body, word) {
			comments = append(comments, comment)
		}
	}
	return comments
}

// got is used as got(call())(s), and ends the clause if the call failed.
func got[T any](value T, err error) func(suite) T {
	return func(s suite) T {
		s.t.Helper()
		s.succeeds(err)
		return value
	}
}

func errOf[T any](_ T, err error) error { return err }

func (s suite) succeeds(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// supported is for what a forge may lack, as long as it says so.
func (s suite) supported(err error) bool {
	s.t.Helper()
	if errors.Is(err, errors.ErrUnsupported) {
		s.t.Log(err)
		return false
	}
	s.succeeds(err)
	return true
}

// fails takes nil for an error of any kind.
func (s suite) fails(what string, err, kind error) {
	s.t.Helper()
	if err == nil {
		s.t.Errorf("%s: got no error", what)
	} else if kind != nil && !errors.Is(err, kind) {
		s.t.Errorf("%s: got the error %q, want one that wraps %q", what, err, kind)
	}
}

func equal[T any](s suite, what string, got, want T) {
	s.t.Helper()
	if !reflect.DeepEqual(got, want) {
		s.t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

// each is nil for an empty list, however that was made.
func each[T, U any](items []T, part func(T) U) (parts []U) {
	for _, item := range items {
		parts = append(parts, part(item))
	}
	return parts
}

func sorted(items []string) []string { return slices.Sorted(slices.Values(items)) }

func bodyOf(comment forge.Comment) string { return comment.Body }

func postOf(post forge.Post) string { return post.Author.Login + ": " + post.Body }

// isPerson leaves out the association, which not every forge gives.
func (s suite) isPerson(what string, user forge.User, role Role) {
	s.t.Helper()
	user.Association = ""
	equal(s, what, user, forge.User{Login: s.Login(role), Person: true})
}
