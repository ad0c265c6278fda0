package githubtest

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

const maxCommentLength = 65_536

// Comment is a comment on a pull request, or, if Path is set, on its diff.
type Comment struct {
	ID               int64
	Author, Body     string
	Created, Updated time.Time
	// Side is "LEFT" or "RIGHT". StartLine is 0 unless the comment spans lines, and Line for a whole file.
	Commit, Path, Side string
	StartLine, Line    int
	// Reactions are like "eyes", one for each account that gave it.
	Reactions []string
	// ReplyTo is the first comment of its thread, and Resolved is set on that one.
	ReplyTo  int64
	Resolved bool

	pr       *PullRequest
	user     *User
	outdated bool
	reacted  []reaction
}

// Review is a posted review. Event is empty for one left pending.
type Review struct {
	Author, Commit, Event, Body string
	Comments                    []Comment

	pr *PullRequest
}

// Comment adds to the conversation.
func (pr *PullRequest) Comment(by *User, body string) Event {
	defer pr.s.lock()()
	return pr.add(by, Comment{Body: body}).event("created", by)
}

// CommentOnLine comments on a line of the head.
func (pr *PullRequest) CommentOnLine(by *User, path string, line int, body string) Event {
	return pr.CommentOnDiff(by, Comment{Body: body, Path: path, Line: line})
}

// EditComment rewrites anyone's comment, which keeps its author.
func (pr *PullRequest) EditComment(by *User, id int64, body string) Event {
	pr.s.t.Helper()
	defer pr.s.lock()()
	comment := pr.s.comment(id)
	if comment == nil {
		pr.s.t.Fatalf("githubtest: there is no comment %d", id)
		return Event{}
	}
	comment.Body, comment.Updated = body, pr.s.tick()
	return comment.event("edited", by)
}

// DeleteComment removes a comment of either kind.
func (pr *PullRequest) DeleteComment(id int64) {
	defer pr.s.lock()()
	pr.s.comments = slices.DeleteFunc(pr.s.comments, func(c *Comment) bool { return c.ID == id })
}

// Comments lists the conversation, oldest first. If any authors are given, it lists only theirs.
func (pr *PullRequest) Comments(by ...*User) []Comment { return pr.copyComments(false, by) }

// InlineComments is the same for comments on the diff.
func (pr *PullRequest) InlineComments(by ...*User) []Comment { return pr.copyComments(true, by) }

func (pr *PullRequest) copyComments(inline bool, by []*User) (comments []Comment) {
	defer pr.s.lock()()
	for _, c := range pr.s.comments {
		if c.pr == pr && c.isInline() == inline && (len(by) == 0 || slices.Contains(by, c.user)) {
			comments = append(comments, *c)
		}
	}
	return comments
}

// Reviews lists the reviews that were posted through the API, oldest first.
func (pr *PullRequest) Reviews() []Review {
	defer pr.s.lock()()
	return slices.DeleteFunc(slices.Clone(pr.s.reviews), func(r Review) bool { return r.pr != pr })
}

func (pr *PullRequest) add(by *User, c Comment) *Comment {
	c.ID, c.Author, c.Created, c.pr, c.user = pr.s.nextID(), by.Login, pr.s.tick(), pr, by
	c.Updated = c.Created
	pr.s.comments = append(pr.s.comments, &c)
	return &c
}

func (s *Server) comment(id int64) *Comment {
	if i := slices.IndexFunc(s.comments, func(c *Comment) bool { return c.ID == id }); i >= 0 {
		return s.comments[i]
	}
	return nil
}

func (c *Comment) isInline() bool { return c.Path != "" }

func (c *Comment) json() object {
	comment := object{
		"id": c.ID, "body": c.Body, "user": c.user.json(), "author_association": c.user.association,
		"created_at": c.Created, "updated_at": c.Updated,
	}
	if !c.isInline() {
		comment["issue_url"] = c.pr.address("issues")
		return comment
	}
	comment["pull_request_url"] = c.pr.address("pulls")
	c.addPosition(comment)
	if c.ReplyTo != 0 {
		comment["in_reply_to_id"] = c.ReplyTo
	}
	return comment
}

func (s *Server) listWhere(c *call, wanted func(*Comment) bool) answer {
	var found []object
	for _, comment := range s.comments {
		if wanted(comment) {
			found = append(found, comment.json())
		}
	}
	return answer{body: s.page(c, found)}
}

func (s *Server) listComments(c *call, pr *PullRequest) answer {
	return s.listWhere(c, func(comment *Comment) bool { return comment.pr == pr && !comment.isInline() })
}

func (s *Server) listInlineComments(c *call, pr *PullRequest) answer {
	return s.listWhere(c, func(comment *Comment) bool { return comment.pr == pr && comment.isInline() })
}

func (s *Server) listAllComments(c *call) answer {
	since, err := time.Parse(time.RFC3339, cmp.Or(c.FormValue("since"), "2000-01-01T00:00:00Z"))
	if err != nil {
		return invalid("since", "The since parameter needs to be in ISO 8601 format")
	}
	return s.listWhere(c, func(comment *Comment) bool { return !comment.isInline() && !comment.Updated.Before(since) })
}

// bodyProblem says what is wrong with a comment's text, if anything.
func bodyProblem(body string) string {
	if strings.TrimSpace(body) == "" {
		return "Body cannot be blank"
	}
	if utf8.RuneCountInString(body) > maxCommentLength {
		return "Body is too long (maximum is 65536 characters)"
	}
	return ""
}

var badJSON = refuse(http.StatusBadRequest, "Problems parsing JSON")

func (s *Server) createComment(c *call, pr *PullRequest) answer {
	var request struct{ Body string }
	if !s.decode(c, &request) {
		return badJSON
	}
	if problem := bodyProblem(request.Body); problem != "" {
		return invalid("body", problem)
	}
	return answer{http.StatusCreated, pr.add(c.user, Comment{Body: request.Body}).json()}
}

func (s *Server) editComment(c *call) answer {
	var request struct{ Body string }
	comment := s.comment(c.id("comment_id"))
	switch {
	case !s.decode(c, &request):
		return badJSON
	case comment == nil || comment.isInline():
		return notFound
	case !c.user.bot && c.user != comment.user && c.user.role < Write:
		return refuse(http.StatusForbidden, "Must have admin rights to Repository.")
	case bodyProblem(request.Body) != "":
		return invalid("body", bodyProblem(request.Body))
	}
	comment.Body, comment.Updated = request.Body, s.tick()
	return answer{body: comment.json()}
}

type draft struct {
	Path, Body, Side string
	Line             int
	StartSide        string `json:"start_side"`
	StartLine        int    `json:"start_line"`
}

func (d draft) problem(hunks []hunk) string {
	side := cmp.Or(d.Side, "RIGHT")
	i := slices.IndexFunc(hunks, func(h hunk) bool { return h[side].has(d.Line) })
	switch {
	case len(hunks) == 0:
		return "Path could not be resolved"
	case i < 0:
		return "Line could not be resolved"
	case d.StartLine != 0 && d.StartSide == side && d.StartLine >= d.Line:
		return "Pull request review thread start line must precede the end line"
	case d.StartLine != 0 && !hunks[i][d.StartSide].has(d.StartLine):
		return "Pull request review thread start line must be part of the same hunk as the line"
	}
	return bodyProblem(d.Body)
}

var reviewStates = map[string]string{"": "PENDING", "COMMENT": "COMMENTED", "REQUEST_CHANGES": "CHANGES_REQUESTED", "APPROVE": "APPROVED"}

func (s *Server) createReview(c *call, pr *PullRequest) answer {
	var request struct {
		Commit      string `json:"commit_id"`
		Body, Event string
		Comments    []draft
	}
	if !s.decode(c, &request) {
		return badJSON
	}
	review := Review{Author: c.user.Login, Commit: cmp.Or(request.Commit, pr.head), Event: request.Event, Body: request.Body, pr: pr}
	problem := s.reviewProblem(review, c.user)
	for _, d := range request.Comments {
		if problem == "" {
			problem = d.problem(s.hunks(pr.target, review.Commit, d.Path))
		}
	}
	if problem != "" {
		return answer{http.StatusUnprocessableEntity, object{"message": "Unprocessable Entity", "errors": []string{problem}}}
	}
	for _, d := range request.Comments {
		review.Comments = append(review.Comments, *pr.add(c.user, Comment{
			Body: d.Body, Commit: review.Commit, Path: d.Path, Side: cmp.Or(d.Side, "RIGHT"), StartLine: d.StartLine, Line: d.Line,
		}))
	}
	s.reviews = append(s.reviews, review)
	return answer{body: object{"id": s.nextID(), "user": c.user.json(), "body": review.Body, "commit_id": review.Commit, "state": reviewStates[review.Event]}}
}

func (s *Server) reviewProblem(review Review, by *User) string {
	switch {
	case reviewStates[review.Event] == "":
		return "Event is not valid"
	case !s.hasCommit(review.Commit) || !s.isAncestor(review.Commit, review.pr.head) || s.isAncestor(review.Commit, review.pr.base):
		return "The commitOID is not part of the pull request"
	case by == review.pr.author && (review.Event == "APPROVE" || review.Event == "REQUEST_CHANGES"):
		return "Can not approve or request changes on your own pull request"
	case review.Event == "COMMENT" || review.Event == "REQUEST_CHANGES":
		return bodyProblem(review.Body)
	}
	return ""
}
