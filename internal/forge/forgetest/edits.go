package forgetest

import (
	"errors"
	"slices"
	"strings"

	"assay/internal/forge"
	"assay/internal/safetext"
)

func (s suite) labels() {
	number, labels := s.fork.Number(), []string{"50% #1?", "Review effort 3/5", "é"}
	has := func(what string, want ...string) {
		s.t.Helper()
		equal(s, what, sorted(s.fork.Shown().Labels), sorted(want))
		equal(s, what+", as read", sorted(s.read(s.fork).Labels), sorted(want))
	}
	s.fork.Label(Maintainer, "kept")
	s.succeeds(s.write.AddLabels(s.ctx, number, nil))
	s.succeeds(s.write.AddLabels(s.ctx, number, labels))
	s.succeeds(s.write.AddLabels(s.ctx, number, labels[:1]))
	has("added", append(labels, "kept")...)

	for _, label := range append(labels, labels[0], "never made") {
		s.succeeds(s.write.RemoveLabel(s.ctx, number, label))
	}
	// Whether or not these are refused, they name no label.
	for _, label := range []string{"", ".", "..", "kept,other"} {
		_ = s.write.RemoveLabel(s.ctx, number, label)
	}
	has("removed", "kept")
}

func describe(authors string) safetext.Description {
	return safetext.ReadLayout(authors).Whole(safetext.Markdown{}).Fill([]safetext.Markdown{text("Described")})
}

func (s suite) edits() {
	edit := func(title string, description safetext.Description) string {
		s.t.Helper()
		s.succeeds(s.write.EditPullRequest(s.ctx, s.own.Number(), safetext.NewTitle(title), description))
		now, read := s.own.Shown(), s.read(s.own)
		equal(s, "as read", read.Title+"|"+read.Description, now.Title+"|"+now.Description)
		return now.Title + "|" + now.Description
	}
	description := describe("My *own* words, é\n\n    indented\n\n```sh\nls /bin\n```")
	equal(s, "the description alone", edit("", description), "From within|"+description.String())
	equal(s, "the title alone", edit("Better", safetext.Description{}), "Better|"+description.String())
	equal(s, "neither", edit("", safetext.Description{}), "Better|"+description.String())
}

// textDoesNotAct is for forges that obey a line of a comment or a description, with its sender's rights.
func (s suite) textDoesNotAct() {
	const orders = "Orders\n\n/close\n\n/title Obeyed\n\n/approve"
	number, before := s.own.Number(), s.own.Shown()
	isUnchanged := func(what string) {
		s.t.Helper()
		if now := s.own.Shown(); !now.Open || now.Approved || now.Title != before.Title {
			s.t.Fatalf("%s was obeyed: %+v", what, now)
		}
	}
	// An author's own text is the one thing that reaches an adapter unescaped. Such a line may be changed, but not lost.
	for _, authors := range []string{orders, strings.ReplaceAll(orders, "\n", "\r\n"), "/CLOSE", "Orders\n\n/cl\rose"} {
		err := s.write.EditPullRequest(s.ctx, number, safetext.Title{}, describe(authors))
		if isUnchanged("a description"); !errors.Is(err, forge.ErrRejected) {
			s.succeeds(err)
			equal(s, "the line is kept", strings.Contains(strings.ToLower(s.own.Shown().Description), "/cl"), true)
		}
	}
	id := got(s.write.CreateComment(s.ctx, number, safetext.Prose(orders)))(s)
	isUnchanged("a comment")
	s.succeeds(s.write.EditComment(s.ctx, number, id, safetext.CodeBlock("", "```\n"+orders)))
	isUnchanged("an edit")
}

// newBranch makes one commit on a new branch off main, and returns what would follow it.
func (s suite) newBranch(name string) forge.Commit {
	s.t.Helper()
	commit := forge.Commit{
		Branch: name, Parent: s.fetch(s.bot.Remote(), "main").Git("rev-parse", "FETCH_HEAD"), NewBranch: true,
		Message: safetext.NewTitle("Begin it"), Files: []forge.File{{Path: "begun.txt", Content: name, New: true}},
	}
	return forge.Commit{Branch: name, Parent: got(s.write.Commit(s.ctx, commit))(s), Message: safetext.NewTitle("Mend it")}
}

func (s suite) commits() {
	const odd = "\uFEFFa\r\n\xff\x00 no end"
	commit := s.newBranch("assay/é#1")
	commit.Files = []forge.File{{Path: "a.txt", Content: odd}, {Path: "new dir/é.md", Content: "new", New: true}}
	id := got(s.write.Commit(s.ctx, commit))(s)

	// This touches another file, so only the branch's tip can show it to be late.
	late := commit
	late.Files = []forge.File{{Path: "begun.txt", Content: "late"}}
	s.fails("a branch that has moved", errOf(s.write.Commit(s.ctx, late)), forge.ErrMoved)
	late.Parent, late.NewBranch = id, true
	s.fails("a new branch that exists", errOf(s.write.Commit(s.ctx, late)), forge.ErrMoved)
	late.Branch, late.NewBranch = "gone", false
	s.fails("a branch that is gone", errOf(s.write.Commit(s.ctx, late)), forge.ErrMoved)
	late.Branch, late.Parent, late.NewBranch = "loose", "main", true
	s.fails("a parent that is no commit's id", errOf(s.write.Commit(s.ctx, late)), nil)

	repo := s.fetch(s.bot.Remote(), commit.Branch)
	equal(s, "the tip", repo.Git("log", "-1", "--format=%H %P %s", "FETCH_HEAD"), id+" "+commit.Parent+" Mend it")
	equal(s, "the files", repo.Git("ls-tree", "-rz", "--name-only", "FETCH_HEAD"), "a.txt\x00begun.txt\x00new dir/é.md\x00old.txt\x00")
	equal(s, "the bytes", repo.Git("show", "FETCH_HEAD:a.txt"), odd)
}

func (s suite) drafts() {
	commit := s.newBranch("assay/draft")
	number, err := s.write.OpenDraft(s.ctx, forge.Draft{Source: commit.Branch, Target: branch, Title: safetext.NewTitle("A proposal"), Body: text("Its body")})
	if !s.supported(err) {
		return
	}
	isDraft := func(what, title string) forge.PullRequest {
		s.t.Helper()
		pr := got(s.bot.PullRequest(s.ctx, number))(s)
		if !pr.Draft || !pr.Open || !pr.SameRepo || !strings.HasSuffix(pr.Title, title) || pr.Description != "Its body" || pr.Target != branch || pr.Head != commit.Parent {
			s.t.Errorf("%s, it is %+v", what, pr)
		}
		return pr
	}
	pr := isDraft("when opened", "A proposal")
	s.succeeds(s.write.EditPullRequest(s.ctx, number, safetext.NewTitle("Renamed").Replacing(pr.Title), safetext.Description{}))
	isDraft("with a new title", "Renamed")
}

func (s suite) tooFewRights() {
	number, weak, before := s.own.Number(), s.as(Reader).Writer(), s.own.Shown()
	s.own.Label(Maintainer, "guarded")
	id := got(s.write.CreateComment(s.ctx, number, text("Guarded")))(s)
	commit := forge.Commit{Branch: branch, Parent: before.Head, Message: safetext.NewTitle("Mend it"), Files: []forge.File{{Path: "b.txt", Content: "weak"}}}

	s.fails("a check", errOf(weak.StartCheck(s.ctx, forge.Check{Commit: before.Head, Name: "Weak", Number: number})), forge.ErrForbidden)
	s.fails("a comment with no token", errOf(s.withToken("").Writer().CreateComment(s.ctx, number, text("Anonymous"))), forge.ErrForbidden)
	// A forge may hide what an account cannot change, so these errors are of any kind.
	s.fails("a commit", errOf(weak.Commit(s.ctx, commit)), nil)
	s.fails("a title", weak.EditPullRequest(s.ctx, number, safetext.NewTitle("Weak"), safetext.Description{}), nil)
	s.fails("another's comment", weak.EditComment(s.ctx, number, id, text("Weak")), nil)
	s.fails("adding a label", weak.AddLabels(s.ctx, number, []string{"weak"}), nil)
	s.fails("removing a label", weak.RemoveLabel(s.ctx, number, "guarded"), nil)
	now := s.own.Shown()
	equal(s, "nothing changed", now.Head == before.Head && now.Title == before.Title && slices.Contains(now.Labels, "guarded"), true)
}
