package gitlab

import (
	"math/rand/v2"
	"strings"
	"testing"

	"assay/internal/forge"
	"assay/internal/forge/gitlab/gitlabtest"
	"assay/internal/safetext"

	gl "gitlab.com/gitlab-org/api/client-go/v3"
)

func jumble(random *rand.Rand, pieces ...string) string {
	var text strings.Builder
	for range random.IntN(12) {
		text.WriteString(pieces[random.IntN(len(pieces))])
	}
	return text.String()
}

func hostile(random *rand.Rand) string {
	return jumble(random, "/", "/merge", "/CLOSE", "/shrug", "\n", "\n", "\r", "\r\n", "\x00", " ", "\t", "\f", "```", ">>>", "<p>", `\`, "word", "é")
}

func TestNoLineStartsWithASlashAndNothingElseChanges(t *testing.T) {
	random := rand.New(rand.NewPCG(8, 1))
	words := strings.NewReplacer(" ", "", "\t", "", "\f", "", "\n", "", "\r", "", "\x00", "", `\`, "")
	for range 20_000 {
		raw := hostile(random)
		safe := defuse(raw)
		if strings.Contains(safe, "\r") || strings.Contains("\n"+strings.Trim(safe, " \t\n\f\x00"), "\n/") {
			t.Fatalf("%q became %q", raw, safe)
		}
		if defuse(safe) != safe || words.Replace(safe) != words.Replace(raw) || !strings.ContainsAny(raw, "/\r\x00") && safe != raw {
			t.Fatalf("%q became %q, and then %q", raw, safe, defuse(safe))
		}
	}
}

func TestNoWriteRunsAQuickAction(t *testing.T) {
	s := newScene(t, gitlabtest.Proposal{})
	ctx, api, number, random := t.Context(), s.bot.api, int64(s.mr.Number), rand.New(rand.NewPCG(8, 2))
	s.mr.CommentOn(s.dev, gitlabtest.Position{OldPath: "a.txt", NewPath: "a.txt", NewLine: 1}, "Why?")
	thread, note := s.mr.DiffNotes()[0].Discussion, must(s.bot.Writer().CreateComment(ctx, s.mr.Number, text("First")))
	// These go round safetext, as a future write might.
	for range 10 {
		body := new(hostile(random) + "\n\r/close\n\n/shrug")
		_, _, created := api.Notes.CreateMergeRequestNote(gitlabtest.Repo, number, &gl.CreateMergeRequestNoteOptions{Body: body})
		_, _, edited := api.Notes.UpdateMergeRequestNote(gitlabtest.Repo, number, int64(note), &gl.UpdateMergeRequestNoteOptions{Body: body})
		_, _, begun := api.Discussions.CreateMergeRequestDiscussion(gitlabtest.Repo, number, &gl.CreateMergeRequestDiscussionOptions{Body: body})
		_, _, replied := api.Discussions.AddMergeRequestDiscussionNote(gitlabtest.Repo, number, thread, &gl.AddMergeRequestDiscussionNoteOptions{Body: body})
		_, _, described := api.MergeRequests.UpdateMergeRequest(gitlabtest.Repo, number, &gl.UpdateMergeRequestOptions{Description: body})
		equal(t, "errors", []error{created, edited, begun, replied, described}, make([]error, 5))
	}
	equal(t, "quick actions", len(s.QuickActions()), 0)
}

func TestDescribingTwiceKeepsAnAuthorsSlashesAndChangesNothingMore(t *testing.T) {
	s := newScene(t, gitlabtest.Proposal{})
	s.mr.ImportDescription("/usr/bin is wrong\r\n\r\n/merge")
	describe := func() string {
		layout := safetext.ReadLayout(s.mr.State().Description)
		is(t, "edit", s.bot.Writer().EditPullRequest(t.Context(), s.mr.Number, safetext.Title{}, layout.Whole(safetext.Markdown{}).Fill([]safetext.Markdown{text("Ours")})), nil)
		return s.mr.State().Description
	}
	first := describe()
	if !strings.HasPrefix(first, "\\/usr/bin is wrong\n\n /merge\n") || !safetext.ReadLayout(first).Described() {
		t.Errorf("got %q", first)
	}
	equal(t, "the second time", describe(), first)
	equal(t, "quick actions", len(s.QuickActions()), 0)
	equal(t, "a marker", defuse(safetext.Marker("state", []byte("/?\n/")).String()), safetext.Marker("state", []byte("/?\n/")).String())
}

func TestATitleNeverChangesWhetherItIsADraft(t *testing.T) {
	s := newScene(t, gitlabtest.Proposal{Draft: true})
	retitle := func(title safetext.Title) gitlabtest.State {
		is(t, "edit", s.bot.Writer().EditPullRequest(t.Context(), s.mr.Number, title, safetext.Description{}), nil)
		return s.mr.State()
	}
	equal(t, "a draft's", retitle(safetext.NewTitle("Better")).Title, "Draft: Better")
	s.mr.Ready(s.dev)
	equal(t, "made ready meanwhile", retitle(safetext.NewTitle("Best").Replacing("[Draft] Better")).Title, "Best")
	is(t, "a label that would be two", s.bot.Writer().AddLabels(t.Context(), s.mr.Number, []string{"bug,approved"}), forge.ErrRejected)
}
