package gitlabtest

import (
	"bytes"
	"crypto/sha1"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"assay/internal/git/gittest"
)

var project = "/projects/" + url.PathEscape(Repo)

func start(t *testing.T) (*Server, *MergeRequest) {
	t.Helper()
	t.Parallel()
	s := New(t, gittest.Files{"old.txt": "1\n2\n3\n4\n5\n6\n7\n8\n9\n"})
	m, _ := s.Open(s.User("author", Developer), Proposal{
		Edit: func(r *gittest.Repo) { r.Remove("old.txt") }, Files: gittest.Files{"new.txt": "0\n1\n3\n4\n5\n6\n7\n8\n9\n"},
	})
	return s, m
}

func (s *Server) send(token, method, path string, body object) (status int, text string) {
	s.t.Helper()
	request, _ := http.NewRequestWithContext(s.t.Context(), method, s.URL+"/api/v4"+path, bytes.NewReader(s.encode(body)))
	if token == s.JobToken {
		request.Header.Set("Job-Token", token)
	} else {
		request.Header.Set("Private-Token", token)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		s.t.Fatal(err)
	}
	defer response.Body.Close()
	content, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(content)
}

func (s *Server) expect(want int, token, method, path string, body object) string {
	s.t.Helper()
	status, text := s.send(token, method, path, body)
	if status != want {
		s.t.Errorf("%s %s %v: %d %s, want %d", method, path, body, status, text, want)
	}
	return text
}

func TestWhichLinesAreQuickActions(t *testing.T) {
	for body, want := range map[string]int{
		"/merge": 1, "text\n/MERGE\ntext": 1, "text\n\r/merge": 1, "/mer\rge": 1, "/close\n/label ~a": 2, "/merge  \ntext": 1,
		"<!-- marker -->\n/merge": 1, "```\n```\n/merge\n```": 1, "<details>\n\n/merge\n\n</details>": 1, "> a\n\n/merge": 1,

		" /merge": 0, "text\r/merge": 0, `\/merge`: 0, "/merged": 0, "/review": 0, "- a\n/merge": 0, "> a\n/merge": 0, "`a\n/merge\nb`": 0,
		"```\n/merge\n```": 0, "~~~\n\n/merge": 0, "<div>\n/merge\n</div>": 0, ">>>\n\n/merge\n\n>>>": 0,
	} {
		if rest, actions := extract(body); len(actions) != want || want > 0 && strings.Contains(rest, "/"+actions[0].Name) {
			t.Errorf("%q gave %v and left %q, want %d actions", body, actions, rest, want)
		}
	}
}

func TestEveryTextRunsQuickActionsWithItsPostersRights(t *testing.T) {
	s, m := start(t)
	merge, boss := project+"/merge_requests/1", s.User("boss", Maintainer)
	m.Comment(s.Bot, "First")
	first := m.Notes()[0]
	s.expect(201, s.Bot.Token, "POST", merge+"/discussions", object{"body": "Text\n/label ~a"})
	s.expect(201, s.Bot.Token, "POST", merge+"/discussions/"+first.Discussion+"/notes", object{"body": "Text\n/label ~\"b c\""})
	s.expect(200, s.Bot.Token, "PUT", fmt.Sprint(merge, "/notes/", first.ID), object{"body": "Text\n/approve"})
	s.expect(200, s.Bot.Token, "PUT", merge, object{"description": "Text\r\n/title Taken"})
	s.expect(202, s.Bot.Token, "POST", merge+"/notes", object{"body": "/merge"})
	m.Comment(s.User("stranger", None), "/close")
	want := State{Title: "Taken", Description: "Text", Target: "main", State: "opened", Labels: []string{"a", "b c"}, Approvers: []string{s.Bot.Login}}
	if got := m.State(); fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("got %+v, want %+v", got, want)
	}

	s.expect(202, boss.Token, "POST", merge+"/notes", object{"body": "/merge"})
	if m.State().State != "merged" || len(s.QuickActions()) != 7 || len(m.Notes()) != 3 {
		t.Errorf("%+v after %v, with %d notes", m.State(), s.QuickActions(), len(m.Notes()))
	}
}

func TestAPositionMustBeOnTheDiff(t *testing.T) {
	s, m := start(t)
	code := func(oldLine, newLine int) RangeEnd {
		return RangeEnd{Code: fmt.Sprintf("%x_%d_%d", sha1.Sum([]byte("new.txt")), oldLine, newLine)}
	}
	for _, c := range []struct {
		status int
		change func(*Position)
	}{
		{201, func(p *Position) { p.NewLine = 1 }},
		{201, func(p *Position) { p.OldLine = 2 }},
		{201, func(p *Position) { p.OldLine, p.NewLine = 1, 2 }},
		{201, func(p *Position) { p.OldLine, p.NewLine, p.Range = 1, 2, &LineRange{code(1, 1), code(1, 2)} }},
		{400, func(p *Position) { p.OldLine, p.NewLine, p.Range = 1, 2, &LineRange{code(0, 1), code(1, 2)} }},
		{400, func(p *Position) { p.NewLine = 2 }},
		{400, func(p *Position) { p.OldLine, p.NewLine = 2, 2 }},
		{400, func(p *Position) { p.NewLine, p.OldPath = 1, "new.txt" }},
		{400, func(p *Position) { p.NewLine, p.Start = 1, p.Head }},
	} {
		base := s.Project.Tip("main")
		p := Position{Type: "text", Base: base, Start: base, Head: m.Head(), OldPath: "old.txt", NewPath: "new.txt"}
		c.change(&p)
		text := s.expect(c.status, s.Bot.Token, "POST", project+"/merge_requests/1/discussions", object{"body": "Here", "position": p})
		if c.status == 400 && !strings.Contains(text, "line_code") {
			t.Errorf("%+v was refused with %s", p, text)
		}
	}
}

func TestANaiveGreenStatusMasksAFailedPipeline(t *testing.T) {
	s, m := start(t)
	failed := m.RunPipeline(MergeRequestPipeline, Job{Name: "test", State: "failed"})
	status := project + "/statuses/" + m.Head()
	s.expect(201, s.Bot.Token, "POST", status, object{"state": "running", "pipeline_id": failed.ID})
	s.expect(400, s.Bot.Token, "POST", status, object{"state": "running", "pipeline_id": failed.ID})
	s.expect(201, s.Bot.Token, "POST", status, object{"state": "success", "pipeline_id": failed.ID})
	if m.Mergeable() || len(s.Statuses(m.Head())) != 1 {
		t.Errorf("joining the pipeline gave %+v", s.Statuses(m.Head()))
	}
	if s.expect(201, s.Bot.Token, "POST", status, object{"state": "success", "ref": m.Branch}); !m.Mergeable() {
		t.Error("a new green pipeline did not mask the failed one")
	}
}

func TestEachCredentialHasItsLimits(t *testing.T) {
	s, m := start(t)
	notes, stranger := project+"/merge_requests/1/notes", s.User("stranger", None)
	s.expect(200, s.JobToken, "GET", notes, nil)
	s.expect(401, s.JobToken, "POST", notes, object{"body": "Text"})
	s.expect(403, s.ReadOnlyToken, "POST", notes, object{"body": "Text"})
	s.expect(401, "", "GET", notes, nil)
	s.expect(401, "wrong", "GET", project, nil)
	m.CommentInternally(s.Bot, "For members")
	if text := s.expect(200, stranger.Token, "GET", notes, nil); text != "[]" {
		t.Errorf("a stranger reads %s", text)
	}

	s.Project.SetVisibility(Private)
	s.expect(404, stranger.Token, "GET", project, nil)
	s.Project.Inherit(stranger, Reporter)
	s.expect(200, stranger.Token, "GET", fmt.Sprint(project, "/members/all/", stranger.ID), nil)
	s.expect(403, stranger.Token, "POST", project+"/statuses/"+m.Head(), object{"state": "success"})

	for user, want := range map[string]bool{"oauth2:" + stranger.Token + "@": true, "": false} {
		list := s.Project.Git.Command("ls-remote", strings.Replace(s.URL, "//", "//"+user, 1)+"/"+Repo+".git", "refs/merge-requests/1/head")
		list.Env = slices.Concat(list.Env, []string{"GIT_ALLOW_PROTOCOL=http"})
		if refs, _ := list.Output(); strings.HasPrefix(string(refs), m.Head()) != want {
			t.Errorf("git as %q listed %q", user, refs)
		}
	}
}
