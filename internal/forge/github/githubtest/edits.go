package githubtest

import (
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	maxTitleLength = 256
	maxLabelLength = 50
)

// Title is the title that it has now.
func (pr *PullRequest) Title() string {
	defer pr.s.lock()()
	return pr.title
}

// Description is the description that it has now.
func (pr *PullRequest) Description() string {
	defer pr.s.lock()()
	return pr.description
}

// textProblem refuses a pull request's title or description, if it must.
func textProblem(title, description string) (refusal answer, found bool) {
	switch {
	case strings.TrimSpace(title) == "":
		return invalid("title", "title cannot be blank"), true
	case utf8.RuneCountInString(title) > maxTitleLength:
		return invalid("title", "title is too long (maximum is 256 characters)"), true
	case utf8.RuneCountInString(description) > maxCommentLength:
		return invalid("body", "body is too long (maximum is 65536 characters)"), true
	}
	return answer{}, false
}

func (s *Server) editPull(c *call, pr *PullRequest) answer {
	request := struct{ Title, Body string }{pr.title, pr.description}
	switch {
	case !c.user.bot && c.user != pr.author && c.user.role < Write:
		return notFound
	case !s.decode(c, &request):
		return badJSON
	}
	if refusal, found := textProblem(request.Title, request.Body); found {
		return refusal
	}
	pr.edit(c.user, request.Title, request.Body)
	return answer{body: pr.json()}
}

func (s *Server) addLabels(c *call, pr *PullRequest) answer {
	var request struct{ Labels []string }
	isInvalid := func(name string) bool {
		return strings.TrimSpace(name) == "" || utf8.RuneCountInString(name) > maxLabelLength
	}
	switch {
	case !c.user.bot && c.user.role < Triage:
		return refuse(http.StatusForbidden, "Must have admin rights to Repository.")
	case s.rules.NoNewLabels && c.user.bot && !c.grants.allow("issues", "write"):
		return refuse(http.StatusForbidden, "You do not have permission to create labels on this repository.")
	case !s.decode(c, &request):
		return badJSON
	case len(request.Labels) == 0 || slices.ContainsFunc(request.Labels, isInvalid):
		return invalid("name", "name is invalid")
	}
	for _, label := range request.Labels {
		if !slices.ContainsFunc(pr.labels, func(name string) bool { return strings.EqualFold(name, label) }) {
			pr.label(c.user, label)
		}
	}
	return answer{body: pr.labelsJSON()}
}

type reaction struct {
	by      *User
	content string
}

var reactionContents = []string{"+1", "-1", "laugh", "confused", "heart", "hooray", "rocket", "eyes"}

// react serves one kind of comment. As on GitHub, the other kind's ids are unknown to it.
func (s *Server) react(inline bool) func(*call) answer {
	return func(c *call) answer {
		var request struct{ Content string }
		comment := s.comment(c.id("comment_id"))
		switch {
		case !s.decode(c, &request):
			return badJSON
		case comment == nil || comment.isInline() != inline:
			return notFound
		case !slices.Contains(reactionContents, request.Content):
			return invalid("content", "content is not included in the list")
		}
		given, status := reaction{c.user, request.Content}, http.StatusOK
		if !slices.Contains(comment.reacted, given) {
			comment.reacted, comment.Reactions = append(comment.reacted, given), append(comment.Reactions, given.content)
			status = http.StatusCreated
		}
		return answer{status, object{"user": c.user.json(), "content": given.content}}
	}
}
