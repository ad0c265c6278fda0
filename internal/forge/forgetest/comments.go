package forgetest

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"assay/internal/forge"
	"assay/internal/safetext"
)

func (s suite) comments() {
	number, marker := s.fork.Number(), safetext.MarkerStart("contract")
	body := func(words string) safetext.Markdown {
		return safetext.Join(safetext.Marker("contract", []byte("state")), text(words))
	}
	s.fork.Comment(Stranger, body("forged").String())
	s.fork.Comment(Maintainer, body("copied").String())
	s.fork.Comment(Bot, "Quoted: "+body("quoted").String())
	s.fork.CommentOnLine(Bot, "a.txt", 1, body("on the diff").String())
	first := got(s.write.CreateComment(s.ctx, number, body("first")))(s)
	second := got(s.write.CreateComment(s.ctx, number, text("Second, é")))(s)
	other := got(s.write.CreateComment(s.ctx, s.own.Number(), body("elsewhere")))(s)
	s.succeeds(s.write.EditComment(s.ctx, number, first, body("edited")))

	edited := forge.Comment{ID: first, Number: number, Body: body("edited").String()}
	equal(s, "own comments", got(s.bot.OwnComments(s.ctx, number, "Second", marker))(s), []forge.Comment{edited, {ID: second, Number: number, Body: "Second, é"}})
	equal(s, "with no marker", each(got(s.bot.OwnComments(s.ctx, number))(s), bodyOf), nil)
	equal(s, "on the diff", each(got(s.bot.OwnInlineComments(s.ctx, number, marker))(s), bodyOf), []string{body("on the diff").String()})
	equal(s, "what is shown", shown(s.fork, edited.Body), []Comment{{Author: s.Login(Bot), Body: edited.Body}})
	s.fails("a missing pull request's", errOf(s.bot.OwnComments(s.ctx, 99_999, marker)), nil)
	s.fails("editing a missing comment", s.write.EditComment(s.ctx, number, 99_999_999, text("Lost")), nil)

	if recent, err := s.bot.OwnCommentsSince(s.ctx, time.Now().Add(-time.Hour), marker); s.supported(err) {
		equal(s, "recent ones", recent, []forge.Comment{edited, {ID: other, Number: s.own.Number(), Body: body("elsewhere").String()}})
		equal(s, "later ones", each(got(s.bot.OwnCommentsSince(s.ctx, time.Now().Add(time.Hour), marker))(s), bodyOf), nil)
	}
}

func (s suite) reactions() {
	comments := map[bool]forge.CommentID{
		false: s.fork.Comment(Maintainer, "Seen false"), true: s.fork.CommentOnLine(Maintainer, "a.txt", 1, "Seen true"),
	}
	for onDiff, id := range comments {
		if s.supported(s.write.React(s.ctx, s.fork.Number(), id, onDiff)) {
			s.succeeds(s.write.React(s.ctx, s.fork.Number(), id, onDiff))
			equal(s, fmt.Sprint("a reaction, with onDiff ", onDiff), each(shown(s.fork, fmt.Sprint("Seen ", onDiff)), func(c Comment) bool { return c.Reacted }), []bool{true})
		}
	}
}

// added is a comment on a line that the fork adds.
func added(words string) forge.InlineComment {
	return forge.InlineComment{Path: "a.txt", OldPath: "a.txt", Line: 21, EndLine: 21, Body: text(words)}
}

func (s suite) review(words string, comments ...forge.InlineComment) forge.Review {
	return forge.Review{Commit: s.fork.Shown().Head, Body: text(words), Comments: comments}
}

func (s suite) isNeitherApprovedNorPending() {
	s.t.Helper()
	if now := s.fork.Shown(); now.Approved || now.Pending {
		s.t.Errorf("approved: %v, pending: %v", now.Approved, now.Pending)
	}
}

func (s suite) reviews() {
	const odd = "dir/naïve name.txt"
	// The fork puts a line at the top of a.txt, so its two sides count differently.
	review := s.review("Summary of the places",
		added("Place added"),
		forge.InlineComment{Path: "a.txt", OldPath: "a.txt", Line: 20, EndLine: 20, Removed: true, Body: text("Place removed")},
		forge.InlineComment{Path: "a.txt", OldPath: "a.txt", Line: 23, EndLine: 23, OldEndLine: 22, Body: text("Place unchanged")},
		forge.InlineComment{Path: "new.txt", OldPath: "old.txt", Line: 10, EndLine: 10, Body: text("Place renamed and added")},
		forge.InlineComment{Path: "new.txt", OldPath: "old.txt", Line: 10, EndLine: 10, Removed: true, Body: text("Place renamed and removed")},
		forge.InlineComment{Path: odd, OldPath: odd, Line: 1, EndLine: 2, Body: text("Place range")},
	)
	s.succeeds(s.write.CreateReview(s.ctx, s.fork.Number(), review))
	for _, c := range review.Comments {
		equal(s, c.Body.String(), shown(s.fork, c.Body.String()), []Comment{{Author: s.Login(Bot), Body: c.Body.String(), Path: c.Path, Line: c.EndLine, Removed: c.Removed}})
	}
	equal(s, "the body", shown(s.fork, "Summary of the places"), []Comment{{Author: s.Login(Bot), Body: "Summary of the places"}})
	equal(s, "read back", len(got(s.bot.OwnInlineComments(s.ctx, s.fork.Number(), "Place "))(s)), len(review.Comments))
	equal(s, "changes requested unasked", s.fork.Shown().ChangesRequested, false)
	s.isNeitherApprovedNorPending()

	if s.bot.Traits().RequestsChanges {
		review = s.review("Please change it")
		review.RequestChanges = true
		s.succeeds(s.write.CreateReview(s.ctx, s.fork.Number(), review))
		equal(s, "changes requested", s.fork.Shown().ChangesRequested, true)
		s.isNeitherApprovedNorPending()
	}
	s.fails("a review of no commit", s.write.CreateReview(s.ctx, s.fork.Number(), forge.Review{Body: text("Loose"), Comments: []forge.InlineComment{added("Loose")}}), nil)
}

// badLine allows a forge to take a line that is not in the diff, but the error must tell what was posted.
func (s suite) badLine() {
	bad := forge.InlineComment{Path: "a.txt", OldPath: "a.txt", Line: 900, EndLine: 900, Body: text("Mixed bad")}
	err := s.write.CreateReview(s.ctx, s.fork.Number(), s.review("Mixed body", added("Mixed first"), bad, added("Mixed last")))
	posted := sorted(each(shown(s.fork, "Mixed "), func(c Comment) string { return c.Body }))
	switch partly, isPartly := errors.AsType[*forge.PartlyPostedError](err); {
	case err == nil:
		equal(s, "all is posted", posted, []string{"Mixed bad", "Mixed body", "Mixed first", "Mixed last"})
	case isPartly:
		s.fails("a part", err, forge.ErrRejected)
		equal(s, "refused", partly.Refused, []int{1})
		equal(s, "the rest is posted", posted, []string{"Mixed body", "Mixed first", "Mixed last"})
	default:
		s.fails("the whole", err, forge.ErrRejected)
		equal(s, "nothing is posted", posted, nil)
	}
	s.isNeitherApprovedNorPending()
}

func (s suite) replies() {
	// Some forges know a thread only by its line, so no other clause uses this one.
	const path = "dir/naïve name.txt"
	first := s.fork.CommentOnLine(Stranger, path, 1, "Thread begun")
	s.fork.CommentOnLine(Stranger, "a.txt", 1, "Another thread")
	s.fork.Reply(Maintainer, first, "Thread answered")
	want := []string{s.Login(Stranger) + ": Thread begun", s.Login(Maintainer) + ": Thread answered"}
	if s.supported(s.write.Reply(s.ctx, s.fork.Number(), first, text("Thread ended"))) {
		want = append(want, s.Login(Bot)+": Thread ended")
		equal(s, "the reply", shown(s.fork, "Thread ended"), []Comment{{Author: s.Login(Bot), Body: "Thread ended", Path: path, Line: 1}})
	}
	equal(s, "the thread", each(got(s.bot.Replies(s.ctx, s.fork.Number(), first))(s), postOf), want)
	s.isNeitherApprovedNorPending()
}

// locating holds whether a forge's events tell a comment's place or leave that to be looked up.
func (s suite) locating() {
	const path = "located.txt" // Some forges know a thread only by its line.
	s.own.Push(Maintainer, map[string]string{path: "1\n2\n"})
	event := func(id forge.CommentID) forge.Event {
		return forge.Event{Kind: forge.Commented, Repo: s.repo, Number: s.own.Number(), Comment: id, Body: "Located"}
	}
	onDiff := event(s.own.CommentOnLine(Maintainer, path, 2, "Located"))
	onDiff.On = forge.Place{Path: path, Commit: s.own.Shown().Head, Line: 2, EndLine: 2}
	equal(s, "a place that is told", got(s.bot.Locate(s.ctx, onDiff))(s), onDiff)
	if untold := got(s.bot.Locate(s.ctx, event(onDiff.Comment)))(s); untold.On != (forge.Place{}) {
		equal(s, "a place that is looked up", untold, onDiff)
	}
	for _, elsewhere := range []forge.Event{event(s.own.Comment(Maintainer, "Located")), event(99_999_999)} {
		equal(s, "a comment on no line", got(s.bot.Locate(s.ctx, elsewhere))(s), elsewhere)
	}
}

func (s suite) threads() {
	if !s.bot.Traits().Resolves {
		s.fails("resolving", s.write.ResolveThreads(s.ctx, s.own.Number(), []forge.ThreadID{"1"}), errors.ErrUnsupported)
		return
	}
	s.own.Push(Maintainer, map[string]string{"threads.txt": "1\n2\n3\n4\n"})
	s.own.Reply(Bot, s.own.CommentOnLine(Stranger, "threads.txt", 1, "Finding forged"), "Finding in a reply")
	s.own.CommentOnLine(Bot, "threads.txt", 2, "Finding fixed")
	s.own.CommentOnLine(Bot, "threads.txt", 3, "Finding open")
	s.own.CommentOnLine(Bot, "threads.txt", 4, "Unmarked")
	threads := func() []forge.Thread {
		found := got(s.bot.OwnThreads(s.ctx, s.own.Number(), "Finding"))(s)
		slices.SortFunc(found, func(a, b forge.Thread) int { return strings.Compare(a.Body, b.Body) })
		return found
	}
	state := func(thread forge.Thread) string { return fmt.Sprint(thread.Body, " ", thread.Resolved) }
	before := threads()
	if equal(s, "own threads", each(before, state), []string{"Finding fixed false", "Finding open false"}); s.t.Failed() {
		return
	}
	for range 2 {
		s.succeeds(s.write.ResolveThreads(s.ctx, s.own.Number(), []forge.ThreadID{before[0].ID}))
	}
	equal(s, "after resolving", each(threads(), state), []string{"Finding fixed true", "Finding open false"})
	equal(s, "shown as resolved", each(shown(s.own, "Finding fixed"), func(c Comment) bool { return c.Resolved }), []bool{true})
}

// longLists passes the longest page of any forge, which holds 100.
func (s suite) longLists() {
	number := s.own.Number()
	first := got(s.write.CreateComment(s.ctx, number, text("Long first")))(s)
	want := []string{s.Login(Bot) + ": Long first"}
	for i := range 100 {
		s.own.Comment(Stranger, fmt.Sprint("Long ", i))
		want = append(want, fmt.Sprint(s.Login(Stranger), ": Long ", i))
	}
	last := got(s.write.CreateComment(s.ctx, number, text("Long last")))(s)
	want = append(want, s.Login(Bot)+": Long last")
	s.own.Label(Maintainer, "after the flood")

	equal(s, "own comments", each(got(s.bot.OwnComments(s.ctx, number, "Long"))(s), func(c forge.Comment) forge.CommentID { return c.ID }), []forge.CommentID{first, last})
	// The forge's own notes, such as the one about that label, are no part of it.
	posts := each(got(s.bot.Conversation(s.ctx, number, false))(s), postOf)
	equal(s, "the conversation's end", posts[max(0, len(posts)-len(want)):], want)
	labels := each(got(s.bot.Labellings(s.ctx, number))(s), func(l forge.Labelling) string { return l.Label })
	equal(s, "the last labelling", labels[max(0, len(labels)-1):], []string{"after the flood"})
}
