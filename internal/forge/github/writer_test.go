package github

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"assay/internal/forge"
	"assay/internal/forge/github/githubtest"
	"assay/internal/git/gittest"
	"assay/internal/safetext"
)

func TestReviewsNameTheirCommitAndLines(t *testing.T) {
	w := newWorld(t)
	const odd = "dir/naïve name.txt"
	w.pr.Push(w.stranger, gittest.Files{odd: "one\r\ntwo"})
	reviewed := w.pr.Head()
	w.pr.Push(w.stranger, gittest.Files{"later.txt": "x\n"})

	writer := w.workflow().Writer()
	succeeds(t, writer.CreateReview(t.Context(), 1, forge.Review{Commit: reviewed, Body: someText, Comments: []forge.InlineComment{
		{Path: "a.txt", Line: 2, EndLine: 8, Body: someText},
		{Path: "a.txt", Line: 30, EndLine: 30, Removed: true, Body: someText},
		{Path: odd, Line: 2, Body: someText},
	}}))
	succeeds(t, writer.CreateReview(t.Context(), 1, forge.Review{Commit: reviewed, Body: someText, RequestChanges: true}))
	w.spent(2)

	var got []string
	for _, review := range w.pr.Reviews() {
		equal(t, review.Commit, reviewed)
		got = append(got, review.Event)
		for _, c := range review.Comments {
			got = append(got, fmt.Sprintf("%s %s %d-%d", c.Path, c.Side, c.StartLine, c.Line))
		}
	}
	equal(t, got, []string{"COMMENT", "a.txt RIGHT 2-8", "a.txt LEFT 0-30", odd + " RIGHT 0-2", "REQUEST_CHANGES"})
	fails(t, writer.CreateReview(t.Context(), 1, forge.Review{Body: someText}), nil, "full commit id")
}

func TestOneBadLineRejectsAWholeReview(t *testing.T) {
	w := newWorld(t)
	for why, bad := range map[string]forge.InlineComment{
		"Line could not": {Path: "a.txt", Line: 9, Body: someText},
		"same hunk":      {Path: "a.txt", Line: 8, EndLine: 27, Body: someText},
		"Path could not": {Path: "b.txt", Line: 1, Body: someText},
		"blank":          {Path: "a.txt", Line: 5},
	} {
		review := forge.Review{Commit: w.pr.Head(), Body: someText, Comments: []forge.InlineComment{{Path: "a.txt", Line: 5, Body: someText}, bad}}
		fails(t, w.workflow().Writer().CreateReview(t.Context(), 1, review), forge.ErrRejected, why)
	}
	equal(t, len(w.pr.Reviews())+len(w.pr.InlineComments()), 0)
	w.spent(4)
}

func TestTheLongestBodyFits(t *testing.T) {
	w := newWorld(t)
	writer := w.workflow().Writer()
	// Each paragraph takes 255 characters with the blank line after it.
	longest := safetext.Join(append(slices.Repeat([]safetext.Markdown{text(strings.Repeat("é", 253))}, 256), text(strings.Repeat("é", 255)))...)
	tooLong := safetext.Join(longest, text("é"))
	equal(t, longest.Len(), forge.MaxBodyLength)
	comment, check := must(writer.CreateComment(t.Context(), 1, longest)), must(writer.StartCheck(t.Context(), w.check()))
	succeeds(t, writer.FinishCheck(t.Context(), check, w.check(), forge.CheckResult{}, longest))
	kept, saysSo := strings.CutPrefix(w.Checks("")[0].Summary, cutNotice)
	if !saysSo || len(kept) < 64_000 || !strings.HasSuffix(kept, "\n") || !strings.HasPrefix(longest.String(), kept) {
		t.Errorf("the check's summary has %d bytes, and starts %.80q", len(kept), kept)
	}
	fails(t, errOf(writer.CreateComment(t.Context(), 1, tooLong)), forge.ErrRejected, "too long")
	fails(t, writer.EditComment(t.Context(), 1, comment, tooLong), forge.ErrRejected, "too long")
}

func TestAReadOnlyTokenIsToldWhichPermissionItLacks(t *testing.T) {
	w := newWorld(t)
	ctx, writer := t.Context(), w.as(w.ReadOnlyToken).Writer()
	for _, err := range []error{
		errOf(writer.CreateComment(ctx, 1, someText)), writer.EditComment(ctx, 1, 1, someText), writer.RemoveLabel(ctx, 1, "x"),
		writer.AddLabels(ctx, 1, []string{"x"}), writer.EditPullRequest(ctx, 1, safetext.Title{}, description("x")),
		writer.CreateReview(ctx, 1, forge.Review{Commit: w.pr.Head(), Body: someText}),
	} {
		fails(t, err, forge.ErrForbidden, "`pull-requests: write`")
	}
	fails(t, errOf(writer.StartCheck(ctx, w.check())), forge.ErrForbidden, "`checks: write`")
	fails(t, writer.FinishCheck(ctx, 1, w.check(), forge.CheckResult{}, someText), forge.ErrForbidden, "`checks: write`")
	fails(t, errOf(w.as("").Writer().CreateComment(ctx, 1, someText)), forge.ErrForbidden, "GITHUB_TOKEN")
	w.spent(9)
}

func TestAWriteThatMayHaveWorkedIsNotSentAgain(t *testing.T) {
	w := newWorld(t)
	ctx, writer := t.Context(), w.workflow().Writer()
	for _, write := range []func() error{
		func() error { return errOf(writer.CreateComment(ctx, 1, someText)) },
		func() error { return errOf(writer.StartCheck(ctx, w.check())) },
		func() error { return writer.CreateReview(ctx, 1, forge.Review{Commit: w.pr.Head(), Body: someText}) },
	} {
		w.Fail(githubtest.Fault{Nth: 1, AfterEffect: true})
		fails(t, write(), nil, "status 502")
		w.spent(1)
	}
	equal(t, []int{len(w.pr.Comments()), len(w.Checks("")), len(w.pr.Reviews())}, []int{1, 1, 1})
}
