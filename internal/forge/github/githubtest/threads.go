package githubtest

import (
	"cmp"
	"net/http"
)

// CommentOnDiff begins a thread with the Body, Path, Side and lines of c. Side is "RIGHT" unless set.
func (pr *PullRequest) CommentOnDiff(by *User, c Comment) Event {
	defer pr.s.lock()()
	c.Commit, c.Side = pr.head, cmp.Or(c.Side, "RIGHT")
	return pr.add(by, c).event("created", by)
}

// Reply adds to the thread that a comment on the diff is in.
func (pr *PullRequest) Reply(by *User, to Comment, body string) Event {
	defer pr.s.lock()()
	return pr.reply(by, cmp.Or(pr.s.comment(to.ID), &to), body).event("created", by)
}

func (pr *PullRequest) reply(by *User, to *Comment, body string) *Comment {
	return pr.add(by, Comment{
		Body: body, Commit: to.Commit, Path: to.Path, Side: to.Side, StartLine: to.StartLine, Line: to.Line,
		ReplyTo: cmp.Or(to.ReplyTo, to.ID), outdated: to.outdated,
	})
}

// Outdate takes a thread's lines out of the diff, as a push that changes them does.
func (pr *PullRequest) Outdate(first Comment) {
	defer pr.s.lock()()
	for _, c := range pr.s.comments {
		c.outdated = c.outdated || cmp.Or(c.ReplyTo, c.ID) == first.ID
	}
}

// Replies lists what followed the comment that began a thread, oldest first.
func (pr *PullRequest) Replies(first int64) (replies []Comment) {
	for _, c := range pr.InlineComments() {
		if c.ReplyTo == first {
			replies = append(replies, c)
		}
	}
	return replies
}

func (c *Comment) addPosition(comment object) {
	comment["path"], comment["side"], comment["subject_type"] = c.Path, c.Side, "line"
	comment["commit_id"], comment["original_commit_id"] = c.Commit, c.Commit
	comment["line"], comment["original_line"] = max(c.Line, 1), max(c.Line, 1)
	if c.Line == 0 {
		comment["subject_type"] = "file"
	}
	if c.StartLine != 0 {
		comment["start_side"], comment["start_line"], comment["original_start_line"] = c.Side, c.StartLine, c.StartLine
	}
	if c.outdated {
		comment["commit_id"] = c.pr.head
		delete(comment, "line")
		delete(comment, "start_line")
	}
}

func (s *Server) createReply(c *call, pr *PullRequest) answer {
	var request struct{ Body string }
	first := s.comment(c.id("comment_id"))
	switch {
	case !s.decode(c, &request):
		return badJSON
	case first == nil || first.pr != pr || !first.isInline():
		return refuse(http.StatusNotFound, "Parent comment not found")
	case first.ReplyTo != 0:
		return invalid("in_reply_to", "Replies to replies are not supported")
	case bodyProblem(request.Body) != "":
		return invalid("body", bodyProblem(request.Body))
	}
	return answer{http.StatusCreated, pr.reply(c.user, first, request.Body).json()}
}
