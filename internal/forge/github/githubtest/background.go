package githubtest

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
)

// Issue is an issue that is no pull request. Its number is above any pull request's.
type Issue struct {
	Number int

	s           *Server
	author      *User
	title, body string
	comments    []object
}

// OpenIssue adds an issue.
func (s *Server) OpenIssue(author *User, title, body string) *Issue {
	defer s.lock()()
	issue := &Issue{Number: int(s.nextID()), s: s, author: author, title: title, body: body}
	s.issues = append(s.issues, issue)
	return issue
}

// Comment adds to the issue's conversation.
func (i *Issue) Comment(by *User, body string) {
	defer i.s.lock()()
	i.comments = append(i.comments, object{"id": i.s.nextID(), "body": body, "user": by.json(), "author_association": by.association})
}

// onIssue leaves a number that is not an issue's to the handler for pull requests.
func (s *Server) onIssue(handler func(*call, *Issue) answer, otherwise func(*call, *PullRequest) answer) func(*call) answer {
	return func(c *call) answer {
		i := slices.IndexFunc(s.issues, func(issue *Issue) bool { return int64(issue.Number) == c.id("issue_number") })
		switch {
		case i < 0:
			return s.onPull(otherwise)(c)
		case !s.mayRead(c.credential, "issues"):
			return notAccessible
		}
		return handler(c, s.issues[i])
	}
}

func (s *Server) getIssue(_ *call, i *Issue) answer {
	return answer{body: object{
		"number": i.Number, "state": "open", "title": i.title, "body": i.body, "comments": len(i.comments),
		"user": i.author.json(), "author_association": i.author.association, "repository_url": s.API + "/repos/" + Repo,
	}}
}

func (s *Server) getPullAsIssue(_ *call, pr *PullRequest) answer {
	issue, comments := pr.issueJSON(), 0
	for _, comment := range s.comments {
		if comment.pr == pr && !comment.isInline() {
			comments++
		}
	}
	issue["comments"], issue["repository_url"], issue["pull_request"] = comments, s.API+"/repos/"+Repo, object{"url": pr.address("pulls")}
	return answer{body: issue}
}

func (s *Server) listIssueComments(c *call, i *Issue) answer {
	return answer{body: s.page(c, i.comments)}
}

// AddJob records a workflow's job, which is a check run with a log. The log lies at
// another origin, where a credential fails the test.
func (s *Server) AddJob(check Check, log string) {
	store := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" || r.Header.Get("Cookie") != "" {
			s.t.Error("githubtest: a credential was sent to the store of logs")
		}
		_, _ = io.WriteString(w, log) // The client may have gone.
	}))
	s.t.Cleanup(store.Close)
	check.logURL = store.URL + "/job-logs.txt?sig=signed"
	s.AddCheck(s.Actions, check)
}

func (s *Server) getJobLog(c *call) answer {
	i := slices.IndexFunc(s.checks, func(check *Check) bool { return check.ID == c.id("job_id") && check.logURL != "" })
	switch {
	case c.user.bot && !c.grants.allow("actions", "read"):
		return notAccessible
	case i < 0:
		return notFound
	}
	c.header.Set("Location", s.checks[i].logURL)
	return answer{status: http.StatusFound}
}
