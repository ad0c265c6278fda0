package githubtest

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
)

const heads = "refs/heads/"

// Branches lists the repository's own branches, by name.
func (s *Server) Branches() []string {
	defer s.lock()()
	return strings.Fields(s.Git.Git("for-each-ref", "--format=%(refname:lstrip=2)", heads))
}

// tip is empty for a ref that does not exist.
func (s *Server) tip(ref string) string {
	id, _ := s.Git.Command("show-ref", "--verify", "--hash", "--", ref).Output() // It prints nothing when it fails.
	return strings.TrimSpace(string(id))
}

func refJSON(ref, id string) object {
	return object{"ref": ref, "object": object{"type": "commit", "sha": id}}
}

func (s *Server) getRef(c *call) answer {
	ref := "refs/" + c.PathValue("ref")
	if id := s.tip(ref); id != "" {
		return answer{body: refJSON(ref, id)}
	}
	return notFound
}

func (s *Server) createRef(c *call) answer {
	var request struct{ Ref, SHA string }
	switch {
	case !s.decode(c, &request):
		return badJSON
	case s.tip(request.Ref) != "":
		return unprocessable("Reference already exists")
	}
	return s.moveBranch(c, move{ref: request.Ref, before: strings.Repeat("0", len(request.SHA)), after: request.SHA, kind: "branch_creation"}, http.StatusCreated)
}

// updateRef takes any fast-forward, whatever the sender thought the tip to be.
func (s *Server) updateRef(c *call) answer {
	var request struct {
		SHA   string
		Force bool
	}
	ref := "refs/" + c.PathValue("ref")
	before := s.tip(ref)
	switch {
	case !s.decode(c, &request):
		return badJSON
	case request.Force:
		s.t.Errorf("githubtest: %s was forced", ref)
		return notAccessible
	case before == "":
		return unprocessable("Reference does not exist")
	case s.hasCommit(request.SHA) && !s.isAncestor(before, request.SHA):
		return unprocessable("Update is not a fast forward")
	}
	return s.moveBranch(c, move{ref: ref, before: before, after: request.SHA, kind: "push"}, http.StatusOK)
}

func (s *Server) moveBranch(c *call, m move, status int) answer {
	switch {
	case !s.hasCommit(m.after):
		return unprocessable("Object does not exist")
	case m.ref == heads+s.rules.Protected:
		return unprocessable("Changes must be made through a pull request.")
	case !strings.HasPrefix(m.ref, heads) || s.Git.Command("update-ref", m.ref, m.after).Run() != nil:
		return unprocessable("Reference update failed")
	case m.ref == heads+DefaultBranch:
		s.Git.Git("reset", "--quiet", "--hard")
	}
	m.id, m.repo, m.by, m.at = s.nextID(), Repo, c.user, s.tick()
	s.moves = append(s.moves, m)
	for _, pr := range s.pulls {
		if pr.Source == Repo && heads+pr.Branch == m.ref && !pr.closed {
			pr.moveHead(m.after)
		}
	}
	return answer{status, refJSON(m.ref, m.after)}
}

// PullRequests lists every pull request, oldest first. If any authors are given, it lists only theirs.
func (s *Server) PullRequests(by ...*User) []*PullRequest {
	defer s.lock()()
	return slices.DeleteFunc(slices.Clone(s.pulls), func(pr *PullRequest) bool { return len(by) > 0 && !slices.Contains(by, pr.author) })
}

// IsDraft reports whether it is a draft now.
func (pr *PullRequest) IsDraft() bool {
	defer pr.s.lock()()
	return pr.draft
}

// Target is the branch that it would be merged into.
func (pr *PullRequest) Target() string {
	defer pr.s.lock()()
	return pr.target
}

func (s *Server) createPull(c *call) answer {
	var request struct {
		Title, Body, Head, Base string
		Draft                   bool
	}
	if !s.decode(c, &request) {
		return badJSON
	}
	head, base := s.tip(heads+request.Head), s.tip(heads+request.Base)
	isTwin := func(pr *PullRequest) bool {
		return !pr.closed && pr.Source == Repo && pr.Branch == request.Head && pr.target == request.Base
	}
	switch refusal, found := textProblem(request.Title, request.Body); {
	case s.rules.NoPullsFromActions && c.user == s.Actions:
		return refuse(http.StatusForbidden, "GitHub Actions is not permitted to create or approve pull requests.")
	case s.rules.NoDrafts && request.Draft:
		return unprocessable("Draft pull requests are not supported in this repository.")
	case found:
		return refusal
	case head == "":
		return invalid("head", "")
	case base == "":
		return invalid("base", "")
	case s.isAncestor(head, base):
		return invalid("", fmt.Sprintf("No commits between %s and %s", request.Base, request.Head))
	case slices.ContainsFunc(s.pulls, isTwin):
		return invalid("", fmt.Sprintf("A pull request already exists for %s:%s.", owner, request.Head))
	}
	pr := s.addPull(c.user, Proposal{Title: request.Title, Description: request.Body, Branch: request.Head, Target: request.Base, Draft: request.Draft})
	pr.moveHead(head)
	s.tick()
	return answer{http.StatusCreated, pr.json()}
}
