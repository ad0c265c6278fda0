package gitlabtest

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"assay/internal/git/gittest"
)

const (
	opened = "opened"
	closed = "closed"
	merged = "merged"
)

// Proposal is a merge request to be. Every field may be left out.
type Proposal struct {
	Title, Description, Branch, Target string
	Fork, Draft                        bool
	// Files are written after Edit has run.
	Files gittest.Files
	Edit  func(*gittest.Repo)
}

// MergeRequest is a merge request. A deed on it returns the webhook that GitLab would send.
type MergeRequest struct {
	Number int
	Branch string

	s      *Server
	id     int64
	author *User
	// source is nil once the fork is deleted.
	source *Project
	fields
	createdAt, updatedAt time.Time

	approvers                []string
	versions                 []version
	notes                    []*Note
	labelEvents, stateEvents []object
	headPipeline             *Pipeline
	collapsed                []string
}

// fields are what an update can change.
type fields struct {
	title, description, target, state string
	labels                            []string
}

var draftPattern = regexp.MustCompile(`(?i)^\s*(\[draft\]|\(draft\)|draft:)\s*`)

func (f fields) draft() bool { return draftPattern.MatchString(f.title) }

// Open pushes a branch and proposes it.
func (s *Server) Open(author *User, p Proposal) (*MergeRequest, Event) {
	s.t.Helper()
	defer s.lock()()
	source, title, target := s.Project, cmp.Or(p.Title, "A change"), cmp.Or(p.Target, DefaultBranch)
	if p.Fork {
		source = s.forkOf(author)
	}
	if p.Draft {
		title = "Draft: " + title
	}
	branch := cmp.Or(p.Branch, fmt.Sprint("change-", len(s.merges)+1))
	head := s.Project.build(s.Project.Tip(target), "Propose "+branch, func(r *gittest.Repo) {
		if p.Edit != nil {
			p.Edit(r)
		}
		r.Write(p.Files)
	})
	source.move(author, branch, "", head)
	m := s.addMerge(author, source, branch, head, fields{title: title, description: p.Description, target: target})
	return m, m.event(author, "open", m.fields, nil)
}

func (s *Server) addMerge(author *User, source *Project, branch, head string, f fields) *MergeRequest {
	m := &MergeRequest{Number: len(s.merges) + 1, Branch: branch, s: s, id: s.nextID(), author: author, source: source, createdAt: s.tick()}
	m.fields = fields{title: f.title, target: f.target, state: opened}
	s.merges = append(s.merges, m)
	m.addVersion(head)
	m.update(author, func(next *fields) { next.description = f.description })
	return m
}

// Merges lists every merge request, oldest first.
func (s *Server) Merges() []*MergeRequest {
	defer s.lock()()
	return slices.Clone(s.merges)
}

// URL is its page.
func (m *MergeRequest) URL() string {
	return fmt.Sprint(m.s.Project.url(), "/-/merge_requests/", m.Number)
}

// State is a merge request as it stands.
type State struct {
	// State is "opened", "closed" or "merged".
	Title, Description, Target, State string
	Draft                             bool
	Labels, Approvers                 []string
}

// State tells how it stands.
func (m *MergeRequest) State() State {
	defer m.s.lock()()
	return State{m.title, m.description, m.target, m.state, m.draft(), slices.Clone(m.labels), slices.Clone(m.approvers)}
}

// Head is its newest commit.
func (m *MergeRequest) Head() string {
	defer m.s.lock()()
	return m.head()
}

// Push adds a commit.
func (m *MergeRequest) Push(by *User, files gittest.Files) Event {
	return m.PushWith(by, func(r *gittest.Repo) { r.Write(files) })
}

// PushWith pushes what edit makes of a checkout of the head, by force if need be.
func (m *MergeRequest) PushWith(by *User, edit func(*gittest.Repo)) Event {
	defer m.s.lock()()
	before := m.head()
	m.source.move(by, m.Branch, before, m.s.Project.build(before, "Push again", edit))
	return m.event(by, "update", m.fields, object{"oldrev": before})
}

// Edit leaves alone whichever of the two is empty.
func (m *MergeRequest) Edit(by *User, title, description string) Event {
	return m.act(by, "update", func(f *fields) { f.title, f.description = cmp.Or(title, f.title), cmp.Or(description, f.description) })
}

// ImportDescription stores a text with its quick actions still in it, as an import does.
func (m *MergeRequest) ImportDescription(description string) {
	defer m.s.lock()()
	m.description = description
}

// Ready ends a draft.
func (m *MergeRequest) Ready(by *User) Event {
	return m.act(by, "update", func(f *fields) { f.title = draftPattern.ReplaceAllString(f.title, "") })
}

// Retarget proposes it for another branch, which is made if need be.
func (m *MergeRequest) Retarget(by *User, branch string) Event {
	return m.act(by, "update", func(f *fields) {
		if f.target = branch; m.s.Project.Tip(branch) == "" {
			m.s.Project.Git.Git("branch", branch)
		}
	})
}

// Label adds a label.
func (m *MergeRequest) Label(by *User, label string) Event {
	return m.act(by, "update", func(f *fields) { f.relabel([]string{label}, nil) })
}

// Unlabel removes a label.
func (m *MergeRequest) Unlabel(by *User, label string) Event {
	return m.act(by, "update", func(f *fields) { f.relabel(nil, []string{label}) })
}

// Close closes it.
func (m *MergeRequest) Close(by *User) Event {
	return m.act(by, "close", func(f *fields) { f.state = closed })
}

// Reopen opens it again.
func (m *MergeRequest) Reopen(by *User) Event {
	return m.act(by, "reopen", func(f *fields) { f.state = opened })
}

// DeleteFork removes the source project, which closes the merge request.
func (m *MergeRequest) DeleteFork() {
	m.Close(m.author)
	defer m.s.lock()()
	m.s.projects = filter(m.s.projects, func(p *Project) bool { return p != m.source })
	m.source = nil
}

func (m *MergeRequest) act(by *User, action string, change func(*fields)) Event {
	defer m.s.lock()()
	before := m.fields
	m.update(by, change)
	return m.event(by, action, before, nil)
}

func (f *fields) relabel(add, remove []string) {
	all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(f.labels, add))))
	f.labels = filter(all, func(label string) bool { return label != "" && !slices.Contains(remove, label) })
}

// update runs a new description's quick actions, and takes them out of it. Like an older GitLab, it does not spare those that the last one held too.
func (m *MergeRequest) update(by *User, change func(*fields)) {
	next := m.fields
	change(&next)
	if next.description != m.description {
		var actions []QuickAction
		next.description, actions = extract(next.description)
		m.perform(by, actions, &next)
	}
	m.store(by, next)
}

// store leaves the records that GitLab keeps of a change.
func (m *MergeRequest) store(by *User, next fields) {
	before := m.fields
	m.fields, m.updatedAt = next, m.s.tick()
	record := func(events *[]object, event object) {
		event["id"], event["user"], event["created_at"] = m.s.nextID(), by.json(), m.updatedAt
		event["resource_type"], event["resource_id"] = "MergeRequest", m.id
		*events = append(*events, event)
	}
	for _, label := range slices.Concat(before.labels, next.labels) {
		if had := slices.Contains(before.labels, label); had != slices.Contains(next.labels, label) {
			record(&m.labelEvents, object{"action": map[bool]string{false: "add", true: "remove"}[had], "label": labelJSON(label, "name")})
		}
	}
	if before.state != next.state {
		record(&m.stateEvents, object{"state": strings.Replace(next.state, opened, "reopened", 1)})
	}
	if before.title != next.title {
		m.systemNote(by, "changed title from **"+before.title+"** to **"+next.title+"**")
	}
	if before.target != next.target {
		m.systemNote(by, "changed target branch from `"+before.target+"` to `"+next.target+"`")
		m.addVersion(m.head())
	}
}

func (m *MergeRequest) mayUpdate(u *User) bool {
	return u == m.author || m.s.Project.level(u) >= Developer
}

// json is the form that lists have.
func (m *MergeRequest) json() object {
	shown := object{
		"id": m.id, "iid": m.Number, "project_id": m.s.Project.ID, "target_project_id": m.s.Project.ID, "source_project_id": nil,
		"title": m.title, "description": orNull(m.description), "state": m.state, "draft": m.draft(), "work_in_progress": m.draft(),
		"author": m.author.json(), "labels": append([]string{}, m.labels...), "sha": m.head(), "web_url": m.URL(),
		"source_branch": m.Branch, "target_branch": m.target, "created_at": m.createdAt, "prepared_at": m.createdAt, "updated_at": m.updatedAt,
	}
	if m.source != nil {
		shown["source_project_id"] = m.source.ID
	}
	return shown
}

func (m *MergeRequest) jsonFor(u *User) object {
	shown, v := m.json(), m.newest()
	shown["diff_refs"], shown["head_pipeline"] = object{"base_sha": v.base, "start_sha": v.start, "head_sha": v.head}, nil
	if p := m.headPipeline; p != nil && p.project.showsCodeTo(u) {
		shown["head_pipeline"] = p.json()
	}
	return shown
}

func (s *Server) getMerge(c *call) answer { return answer{body: c.merge.jsonFor(c.user)} }

func (s *Server) listMerges(c *call) answer {
	since, err := time.Parse(time.RFC3339, c.query.Get("updated_after"))
	if err != nil && c.query.Has("updated_after") {
		return invalid("updated_after is invalid")
	}
	found := filter(s.merges, func(m *MergeRequest) bool {
		return c.project == s.Project && (c.allows("state", m.state) || c.allows("state", "all")) &&
			c.allows("source_branch", m.Branch) && !m.updatedAt.Before(since)
	})
	if c.query.Get("order_by") == "updated_at" {
		slices.SortFunc(found, func(a, b *MergeRequest) int { return a.updatedAt.Compare(b.updatedAt) })
	}
	return page(c, sorted(c, found), (*MergeRequest).json)
}

const maxTitle = 255

var longTitle = refuse(http.StatusBadRequest, object{"title": []string{"is too long (maximum is 255 characters)"}})

func (s *Server) createMerge(c *call) answer {
	var in struct {
		Title, Description string
		Source             string `json:"source_branch"`
		Target             string `json:"target_branch"`
	}
	s.decode(c, &in)
	head := c.project.Tip(in.Source)
	twin := find(s.merges, func(m *MergeRequest) bool {
		return m.state == opened && m.source == c.project && m.Branch == in.Source && m.target == in.Target
	})
	switch {
	case c.project != s.Project || c.project.level(c.user) < Developer:
		return forbidden
	case in.Title == "":
		return invalid("title is missing")
	case utf8.RuneCountInString(in.Title) > maxTitle:
		return longTitle
	case head == "" || c.project.Tip(in.Target) == "":
		return refuse(http.StatusBadRequest, object{"source_branch": []string{"does not exist"}})
	case twin != nil:
		return refuse(http.StatusConflict, []string{fmt.Sprint("Another open merge request already exists for this source branch: !", twin.Number)})
	}
	return created(s.addMerge(c.user, c.project, in.Source, head, fields{title: in.Title, description: in.Description, target: in.Target}).jsonFor(c.user))
}

func (s *Server) updateMerge(c *call) answer {
	var in struct {
		Title       string
		Description *string
		Add         string `json:"add_labels"`
		Remove      string `json:"remove_labels"`
	}
	s.decode(c, &in)
	switch {
	case in.Title+in.Add+in.Remove == "" && in.Description == nil:
		return invalid("at least one parameter must be provided")
	case !c.merge.mayUpdate(c.user):
		return forbidden
	case utf8.RuneCountInString(in.Title) > maxTitle:
		return longTitle
	}
	names := func(list string) []string { return each(strings.Split(list, ","), strings.TrimSpace) }
	c.merge.update(c.user, func(f *fields) {
		if f.title = cmp.Or(in.Title, f.title); in.Description != nil {
			f.description = *in.Description
		}
		// An author's labels are dropped without a word.
		if c.project.level(c.user) >= Developer {
			f.relabel(names(in.Add), names(in.Remove))
		}
	})
	return s.getMerge(c)
}

func (s *Server) listLabelEvents(c *call) answer {
	return page(c, c.merge.labelEvents, func(event object) object { return event })
}

func (s *Server) listStateEvents(c *call) answer {
	return page(c, c.merge.stateEvents, func(event object) object { return event })
}
