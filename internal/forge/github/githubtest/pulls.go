package githubtest

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"net/http"
	"slices"
	"strings"
	"time"

	"assay/internal/git/gittest"
)

// Proposal is a pull request to open. Every field is optional.
type Proposal struct {
	Title, Description string
	// Files are written, and then Edit runs, on a checkout of the target.
	Files gittest.Files
	Edit  func(*gittest.Repo)
	// Fork puts the branch in the author's fork. ForkName is that fork's, if not "demo".
	Fork     bool
	ForkName string
	// Branch is "change-N" unless set. Target must exist, and is "main" unless set.
	Branch, Target string
	Draft          bool
}

// PullRequest is a pull request, and the things that people do to it.
type PullRequest struct {
	Number int
	// URL is its page. Source is like "owner/name", and holds Branch.
	URL, Source, Branch string

	s                          *Server
	author                     *User
	title, description, target string
	head, base                 string
	closed, draft, forkDeleted bool
	labels                     []string
	events                     []object
}

// move is an entry in a repository's activity.
type move struct {
	id                       int64
	repo, ref, before, after string
	kind                     string
	by                       *User
	at                       time.Time
}

// Open pushes a branch, and opens a pull request from it.
func (s *Server) Open(author *User, proposal Proposal) (*PullRequest, Event) {
	s.t.Helper()
	defer s.lock()()
	pr := s.addPull(author, proposal)
	pr.push(author, func(r *gittest.Repo) {
		r.Write(proposal.Files)
		if proposal.Edit != nil {
			proposal.Edit(r)
		}
	})
	s.tick()
	return pr, pr.event("opened", author, nil)
}

func (s *Server) addPull(author *User, proposal Proposal) *PullRequest {
	number := len(s.pulls) + 1
	pr := &PullRequest{
		Number: number, URL: fmt.Sprintf("%s/%s/pull/%d", s.URL, Repo, number),
		Source: Repo, Branch: cmp.Or(proposal.Branch, fmt.Sprint("change-", number)),
		s: s, author: author, title: cmp.Or(proposal.Title, "A change"), description: proposal.Description,
		target: cmp.Or(proposal.Target, DefaultBranch), draft: proposal.Draft,
	}
	if proposal.Fork {
		pr.Source = author.slug() + "/" + cmp.Or(proposal.ForkName, repoName)
	}
	pr.base = s.Git.Git("rev-parse", "refs/heads/"+pr.target)
	s.pulls = append(s.pulls, pr)
	return pr
}

// moveHead also moves the branch, if that is in the repository itself.
func (pr *PullRequest) moveHead(commit string) {
	pr.head = commit
	pr.s.Git.Git("update-ref", fmt.Sprintf("refs/pull/%d/head", pr.Number), commit)
	if pr.Source == Repo {
		pr.s.Git.Git("update-ref", heads+pr.Branch, commit)
	}
}

// Head is the commit that the pull request now ends at.
func (pr *PullRequest) Head() string {
	defer pr.s.lock()()
	return pr.head
}

// Push adds a commit that writes files.
func (pr *PullRequest) Push(by *User, files gittest.Files) Event {
	return pr.PushWith(by, func(r *gittest.Repo) { r.Write(files) })
}

// PushWith runs edit on a checkout of the head, and pushes the result, by force if
// need be. Edit must not call the server.
func (pr *PullRequest) PushWith(by *User, edit func(*gittest.Repo)) Event {
	defer pr.s.lock()()
	before := pr.head
	pr.push(by, edit)
	return pr.event("synchronize", by, object{"before": before, "after": pr.head})
}

func (pr *PullRequest) push(by *User, edit func(*gittest.Repo)) {
	s := pr.s
	m := move{id: s.nextID(), repo: pr.Source, ref: "refs/heads/" + pr.Branch, before: pr.head, kind: "push", by: by, at: s.tick()}
	m.after = s.build(cmp.Or(pr.head, pr.base), fmt.Sprint("Change ", m.id), edit)
	if m.before == "" {
		m.before, m.kind = strings.Repeat("0", len(m.after)), "branch_creation"
	} else if !s.isAncestor(m.before, m.after) {
		m.kind = "force_push"
	}
	s.moves = append(s.moves, m)
	pr.moveHead(m.after)
}

// Edit gives a new title and description. From a hook, it does so in the middle of a run.
func (pr *PullRequest) Edit(by *User, title, description string) Event {
	defer pr.s.lock()()
	return pr.event("edited", by, object{"changes": pr.edit(by, title, description)})
}

func (pr *PullRequest) edit(by *User, title, description string) (changes object) {
	changes = object{}
	if title != pr.title {
		changes["title"] = object{"from": pr.title}
		pr.record("renamed", by, object{"rename": object{"from": pr.title, "to": title}})
	}
	if description != pr.description {
		changes["body"] = object{"from": pr.description}
		pr.s.tick()
	}
	pr.title, pr.description = title, description
	return changes
}

// Act is the pull_request event of any action, such as "review_requested". It changes
// only what "reopened" and "converted_to_draft" say.
func (pr *PullRequest) Act(by *User, action string) Event {
	defer pr.s.lock()()
	pr.closed, pr.draft = pr.closed && action != "reopened", pr.draft || action == "converted_to_draft"
	if action == "reopened" {
		pr.record(action, by, object{})
	} else {
		pr.s.tick()
	}
	return pr.event(action, by, nil)
}

// Ready ends a draft.
func (pr *PullRequest) Ready(by *User) Event {
	defer pr.s.lock()()
	pr.draft = false
	pr.s.tick()
	return pr.event("ready_for_review", by, nil)
}

// Close closes it without merging.
func (pr *PullRequest) Close(by *User) Event {
	defer pr.s.lock()()
	pr.closed = true
	pr.record("closed", by, object{})
	return pr.event("closed", by, nil)
}

// IsOpen reports whether it is open now.
func (pr *PullRequest) IsOpen() bool {
	defer pr.s.lock()()
	return !pr.closed
}

// DeleteFork leaves the pull request with no source repository.
func (pr *PullRequest) DeleteFork() {
	defer pr.s.lock()()
	pr.forkDeleted = true
	pr.s.moves = slices.DeleteFunc(pr.s.moves, func(m move) bool { return m.repo == pr.Source })
}

// Label adds a label, whatever the role of by. One that is there is removed first.
func (pr *PullRequest) Label(by *User, label string) Event {
	defer pr.s.lock()()
	pr.unlabel(by, label)
	pr.label(by, label)
	return pr.event("labeled", by, object{"label": labelJSON(label)})
}

func (pr *PullRequest) label(by *User, label string) {
	pr.labels = append(pr.labels, label)
	pr.record("labeled", by, object{"label": labelJSON(label)})
}

// Unlabel removes a label.
func (pr *PullRequest) Unlabel(by *User, label string) Event {
	defer pr.s.lock()()
	pr.unlabel(by, label)
	return pr.event("unlabeled", by, object{"label": labelJSON(label)})
}

// Labels lists the labels that it has now.
func (pr *PullRequest) Labels() []string {
	defer pr.s.lock()()
	return slices.Clone(pr.labels)
}

func (pr *PullRequest) unlabel(by *User, label string) (found bool) {
	i := slices.IndexFunc(pr.labels, func(name string) bool { return strings.EqualFold(name, label) })
	if i >= 0 {
		pr.record("unlabeled", by, object{"label": labelJSON(pr.labels[i])})
		pr.labels = slices.Delete(pr.labels, i, i+1)
	}
	return i >= 0
}

func (pr *PullRequest) record(kind string, by *User, event object) {
	event["id"], event["event"], event["actor"], event["created_at"] = pr.s.nextID(), kind, by.json(), pr.s.tick()
	pr.events = append(pr.events, event)
}

func labelJSON(name string) object { return object{"name": name, "color": "ededed"} }

func (pr *PullRequest) labelsJSON() []object {
	labels := []object{}
	for _, name := range pr.labels {
		labels = append(labels, labelJSON(name))
	}
	return labels
}

func (s *Server) repoJSON(fullName string) object {
	owner, name, _ := strings.Cut(fullName, "/")
	return object{
		"id": crc32.ChecksumIEEE([]byte(fullName)), "name": name, "full_name": fullName, "owner": object{"login": owner},
		"private": s.private, "fork": fullName != Repo, "default_branch": DefaultBranch, "html_url": s.URL + "/" + fullName,
	}
}

func (pr *PullRequest) sourceJSON() object {
	if pr.forkDeleted {
		return nil
	}
	return pr.s.repoJSON(pr.Source)
}

func (pr *PullRequest) state() string {
	if pr.closed {
		return "closed"
	}
	return "open"
}

func (pr *PullRequest) headLabel() string {
	owner, _, _ := strings.Cut(pr.Source, "/")
	return owner + ":" + pr.Branch
}

func (pr *PullRequest) address(kind string) string {
	return fmt.Sprintf("%s/repos/%s/%s/%d", pr.s.API, Repo, kind, pr.Number)
}

// issueJSON is what a pull request shares with its issue.
func (pr *PullRequest) issueJSON() object {
	issue := object{
		"number": pr.Number, "html_url": pr.URL, "state": pr.state(), "draft": pr.draft, "title": pr.title, "body": nil,
		"user": pr.author.json(), "author_association": pr.author.association, "labels": pr.labelsJSON(),
	}
	if pr.description != "" {
		issue["body"] = pr.description
	}
	return issue
}

func (pr *PullRequest) json() object {
	pull := pr.issueJSON()
	pull["head"] = object{"label": pr.headLabel(), "ref": pr.Branch, "sha": pr.head, "repo": pr.sourceJSON()}
	pull["base"] = object{"ref": pr.target, "sha": pr.base, "repo": pr.s.repoJSON(Repo)}
	return pull
}

func (s *Server) getPull(_ *call, pr *PullRequest) answer { return answer{body: pr.json()} }

func (s *Server) listPulls(c *call) answer {
	state, head := cmp.Or(c.FormValue("state"), "open"), c.FormValue("head")
	var found []object
	for _, pr := range slices.Backward(s.pulls) {
		// GitHub ignores a head that lacks its owner.
		if (state == "all" || state == pr.state()) && (!strings.Contains(head, ":") || strings.EqualFold(head, pr.headLabel())) {
			found = append(found, pr.json())
		}
	}
	return answer{body: s.page(c, found)}
}

func (s *Server) listEvents(c *call, pr *PullRequest) answer {
	return answer{body: s.page(c, pr.events)}
}

func (s *Server) removeLabel(c *call, pr *PullRequest) answer {
	if !c.user.bot && c.user.role < Triage {
		return notFound
	}
	if !pr.unlabel(c.user, c.PathValue("name")) {
		return refuse(http.StatusNotFound, "Label does not exist")
	}
	return answer{body: pr.labelsJSON()}
}

func (s *Server) listActivity(c *call) answer {
	isHere := func(m move) bool { return strings.EqualFold(m.repo, c.repo()) }
	// An installation's token does not reach a private fork.
	if !strings.EqualFold(c.repo(), Repo) && (!slices.ContainsFunc(s.moves, isHere) || s.private && c.user.bot) {
		return notFound
	}
	ref := c.FormValue("ref")
	var found []object
	for _, m := range s.moves {
		if isHere(m) && (ref == "" || m.ref == ref || m.ref == "refs/heads/"+ref) {
			found = append(found, object{
				"id": m.id, "ref": m.ref, "before": m.before, "after": m.after,
				"timestamp": m.at, "activity_type": m.kind, "actor": m.by.json(),
			})
		}
	}
	if c.FormValue("direction") != "asc" {
		slices.Reverse(found)
	}
	return answer{body: s.page(c, found)}
}
