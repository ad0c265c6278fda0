package gitlab

import (
	"errors"
	"net/http"
	"strings"
	"testing"

	"assay/internal/forge"
	"assay/internal/forge/gitlab/gitlabtest"
	"assay/internal/git/gittest"
	"assay/internal/safetext"
)

func TestWhoCanWrite(t *testing.T) {
	s := newScene(t, gitlabtest.Proposal{})
	s.User("planner", gitlabtest.Planner)
	s.BotUser("deploys", gitlabtest.Maintainer)
	s.Project.Inherit(s.User("heir", gitlabtest.None), gitlabtest.Developer)
	outsider := s.User("outsider", gitlabtest.None)
	for login, want := range map[string]forge.Permission{
		"dev": forge.CanWrite, "heir": forge.CanWrite, s.Bot.Login: forge.CanWrite,
		"planner": forge.CannotWrite, "outsider": forge.CannotWrite, "nobody": forge.CannotWrite, "deploys": forge.CannotWrite,
	} {
		equal(t, login, must(s.bot.Permission(t.Context(), login)), want)
	}
	for name, token := range map[string]string{"an outsider's": outsider.Token, "a job's": s.JobToken, "no": ""} {
		permission, err := must(New(optionsFor(s.Server, token))).Permission(t.Context(), "outsider")
		if right, ok := errors.AsType[*forge.RightError](err); !ok || !strings.Contains(right.Right, "Reporter") || permission != forge.UnknownPermission {
			t.Errorf("with %s token: got %v, %v", name, permission, err)
		}
	}
}

func TestAListedMemberWhoCannotActIsNoWriter(t *testing.T) {
	for fields, want := range map[string]forge.Permission{
		`"state":"active","membership_state":"active","expires_at":"2999-01-01"`: forge.CanWrite,
		`"state":"active","expires_at":"2020-01-01"`:                             forge.CannotWrite,
		`"state":"active","membership_state":"awaiting"`:                         forge.CannotWrite,
		`"state":"blocked"`: forge.CannotWrite,
	} {
		c := canned(t, map[string]string{
			"users": `[{"id":7,"username":"dev"}]`, "users/7": `{"id":7}`, "P/members/all/7": `{"access_level":50,` + fields + `}`,
		})
		equal(t, fields, must(c.Permission(t.Context(), "Dev")), want)
	}
}

func TestBotsAreKnownByName(t *testing.T) {
	for _, login := range []string{"", "project_12_bot", "project_12_bot_0af3", "group_3_bot1", "service_account_group_4_ab", "ghost", "support-bot", "GitLabDuo"} {
		equal(t, login, userOf(login).Person, false)
	}
	for _, login := range []string{"dev", "abbot", "project_lead", "ghostwriter"} {
		equal(t, login, userOf(login).Person, true)
	}
}

func TestWhatFewerCanReadIsLeftOut(t *testing.T) {
	s := newScene(t, gitlabtest.Proposal{})
	s.mr.Comment(s.dev, "Open")
	s.mr.CommentInternally(s.dev, "Hidden")
	s.mr.Retarget(s.dev, "other")
	equal(t, "the conversation", must(s.bot.Conversation(t.Context(), s.mr.Number, false)), []forge.Post{{Author: userOf("dev"), Body: "Open"}})
	issue := s.Issue(s.dev, "A hole", "Hidden")
	issue.Comment(s.dev, "Hidden")
	issue.MakeConfidential()
	is(t, "a confidential issue", errOf(s.bot.Issue(t.Context(), issue.Number)), forge.ErrNoIssue)
	is(t, "its notes", errOf(s.bot.Conversation(t.Context(), issue.Number, true)), forge.ErrNoIssue)

	c := canned(t, map[string]string{
		"P":          `{"path_with_namespace":"g/p","default_branch":"main","visibility":"public","issues_access_level":"private","public_jobs":false}`,
		"P/issues/1": `{"id":1,"title":"Hidden"}`, "P/jobs/1/trace": "Hidden",
		"P/merge_requests/1/discussions": `[{"notes":[{"id":1,"type":"DiffNote","body":"Open"},{"id":2,"body":"Hidden","internal":true},` +
			`{"id":3,"body":"Hidden","confidential":true},{"id":4,"body":"changed this line","system":true}]}]`,
	})
	is(t, "an issue for members", errOf(c.Issue(t.Context(), 1)), forge.ErrNoIssue)
	equal(t, "a log for members is refused", errOf(c.JobLog(t.Context(), 1)) != nil, true)
	equal(t, "replies", must(c.Replies(t.Context(), 1, 1)), []forge.Post{{Body: "Open"}})
}

func TestAHeadThatComesBackIsNew(t *testing.T) {
	s := newScene(t, gitlabtest.Proposal{})
	pr := must(s.bot.PullRequest(t.Context(), s.mr.Number))
	first := must(s.bot.HeadSince(t.Context(), pr))
	s.mr.Push(s.dev, gittest.Files{"c.txt": "c\n"})
	is(t, "an old head", errOf(s.bot.HeadSince(t.Context(), pr)), errOtherHead)
	s.mr.PushWith(s.dev, func(r *gittest.Repo) { r.Git("reset", "--hard", pr.Head) })
	if again := must(s.bot.HeadSince(t.Context(), pr)); !again.After(first) {
		t.Errorf("got %v, want a time after %v", again, first)
	}
}

func TestAReviewGoesOnTheDiffThatWasRead(t *testing.T) {
	s := newScene(t, gitlabtest.Proposal{})
	read := s.mr.Head()
	s.mr.Push(s.dev, gittest.Files{"a.txt": "all new\n"})
	on := func(line, old int) forge.InlineComment {
		return forge.InlineComment{Path: "a.txt", OldPath: "a.txt", Line: 1, EndLine: line, OldEndLine: old, Body: text("Here")}
	}
	err := s.bot.Writer().CreateReview(t.Context(), s.mr.Number, forge.Review{Commit: read, Comments: []forge.InlineComment{on(90, 0), on(2, 1)}})
	if partly, ok := errors.AsType[*forge.PartlyPostedError](err); !ok || len(partly.Refused) != 1 || partly.Refused[0] != 0 {
		t.Fatalf("got %v, want the first refused", err)
	}
	at := last(s.mr.DiffNotes()).Position
	equal(t, "the position", []any{at.Head, at.OldLine, at.NewLine}, []any{read, 1, 2})
}

func TestAPushAtTheLastMomentIsNeverOverwritten(t *testing.T) {
	s := newScene(t, gitlabtest.Proposal{})
	race := func(theirs string) error {
		s.Before(func(r gitlabtest.Request) {
			if r.Method == http.MethodPost {
				s.mr.Push(s.dev, gittest.Files{theirs: "theirs\n"})
			}
		})
		return errOf(s.bot.Writer().Commit(t.Context(), forge.Commit{
			Branch: s.mr.Branch, Parent: s.mr.Head(), Message: safetext.NewTitle("Fix"), Files: []forge.File{{Path: "a.txt", Content: "ours\n"}},
		}))
	}
	is(t, "to the same file", race("a.txt"), forge.ErrMoved)
	equal(t, "the file", s.Project.Git.Git("show", s.mr.Head()+":a.txt"), "theirs")
	if err := race("b.txt"); err == nil || errors.Is(err, forge.ErrMoved) || !strings.Contains(err.Error(), s.mr.Head()[:12]) {
		t.Errorf("to another file: got %v, want the commit that was made", err)
	}
}

func TestALabelThatWasRenamedWasNeverAddedUnderItsNewName(t *testing.T) {
	s := newScene(t, gitlabtest.Proposal{})
	added := func() (labels []string) {
		for _, labelling := range must(s.bot.Labellings(t.Context(), s.mr.Number)) {
			labels = append(labels, labelling.Label)
		}
		return labels
	}
	s.mr.Label(s.dev, "bug")
	s.mr.Label(s.dev, "docs")
	s.RenameLabel("bug", "approved")
	equal(t, "after the renaming", added(), []string{"docs"})
	s.mr.Unlabel(s.dev, "approved")
	s.mr.Label(s.dev, "approved")
	equal(t, "once it is added again", added(), []string{"docs", "approved"})
}
