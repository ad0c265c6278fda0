package gitlabtest

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

// Note is a comment, or with System a record of GitLab's own in the name of whoever acted.
type Note struct {
	ID           int64
	Author, Body string
	Discussion   string
	// Position is set for every note of a thread on the diff.
	Position                   *Position
	System, Internal, Resolved bool
	Awards                     []string

	author *User
	// inThread is false for a note that stands alone.
	inThread             bool
	createdAt, updatedAt time.Time
}

// Notes lists the comments that are not on the diff, oldest first.
func (m *MergeRequest) Notes() []Note {
	return m.copies(func(n *Note) bool { return !n.System && n.Position == nil })
}

// DiffNotes lists the comments on the diff, replies included, oldest first.
func (m *MergeRequest) DiffNotes() []Note {
	return m.copies(func(n *Note) bool { return n.Position != nil })
}

func (m *MergeRequest) copies(keep func(*Note) bool) []Note {
	defer m.s.lock()()
	return each(filter(m.notes, keep), func(n *Note) Note { return *n })
}

// Comment posts a note. One of quick actions alone is not kept, and gives no event.
func (m *MergeRequest) Comment(by *User, body string) Event { return m.say(by, Note{Body: body}) }

// CommentInternally posts a note that only members above guests can read.
func (m *MergeRequest) CommentInternally(by *User, body string) Event {
	return m.say(by, Note{Body: body, Internal: true})
}

// CommentOn begins a thread on a line of the newest diff. It fills in the position's type and commits.
func (m *MergeRequest) CommentOn(by *User, p Position, body string) Event {
	m.s.t.Helper()
	m.s.mu.Lock()
	v := m.newest()
	p.Type, p.Base, p.Start, p.Head, p.OldPath = "text", v.base, v.start, v.head, cmp.Or(p.OldPath, p.NewPath)
	holds := m.holds(p)
	if m.s.mu.Unlock(); !holds {
		m.s.t.Fatalf("gitlabtest: the diff has no line at %+v", p)
	}
	return m.say(by, Note{Body: body, Position: &p, inThread: true})
}

// Reply answers in a note's thread.
func (m *MergeRequest) Reply(by *User, to Note, body string) Event { return m.say(by, to.answer(body)) }

func (n *Note) answer(body string) Note {
	return Note{Body: body, Discussion: n.Discussion, Position: n.Position, Internal: n.Internal, inThread: true}
}

// EditNote gives a note a new body.
func (m *MergeRequest) EditNote(by *User, id int64, body string) Event {
	defer m.s.lock()()
	note := find(m.notes, func(n *Note) bool { return n.ID == id })
	m.rewrite(by, note, body)
	return m.noteEvent(note, "update")
}

func (m *MergeRequest) say(by *User, draft Note) Event {
	defer m.s.lock()()
	if note := m.post(by, draft); note != nil {
		return m.noteEvent(note, "create")
	}
	return Event{}
}

// post gives nil for a note that held nothing but quick actions.
func (m *MergeRequest) post(by *User, draft Note) *Note {
	if draft.Body = m.obey(by, draft.Body); draft.Body == "" {
		return nil
	}
	return m.add(by, draft)
}

func (m *MergeRequest) rewrite(by *User, note *Note, body string) {
	note.Body, note.updatedAt = m.obey(by, body), m.s.tick()
	m.updatedAt = note.updatedAt
	if note.Body == "" {
		m.notes = filter(m.notes, func(n *Note) bool { return n != note })
	}
}

func (m *MergeRequest) systemNote(by *User, body string) { m.add(by, Note{Body: body, System: true}) }

func (m *MergeRequest) add(by *User, draft Note) *Note {
	note := m.s.newNote(by, draft)
	for _, earlier := range m.thread(note.Discussion) {
		earlier.inThread = true
	}
	m.notes, m.updatedAt = append(m.notes, note), note.createdAt
	return note
}

func (s *Server) newNote(by *User, note Note) *Note {
	note.ID, note.author, note.Author, note.createdAt = s.nextID(), by, by.Login, s.tick()
	note.Discussion, note.updatedAt = cmp.Or(note.Discussion, fmt.Sprintf("d%039x", note.ID)), note.createdAt
	return &note
}

func (m *MergeRequest) thread(id string) []*Note {
	return filter(m.notes, func(n *Note) bool { return n.Discussion == id })
}

func (c *call) readable(notes []*Note) []*Note {
	return filter(notes, func(n *Note) bool { return !n.Internal || c.project.level(c.user) > Guest })
}

func (n *Note) kind() any {
	switch {
	case n.Position != nil:
		return "DiffNote"
	case n.inThread:
		return "DiscussionNote"
	}
	return nil
}

func (n *Note) json() object {
	shown := object{
		"id": n.ID, "type": n.kind(), "body": n.Body, "author": n.author.json(), "created_at": n.createdAt, "updated_at": n.updatedAt,
		"system": n.System, "internal": n.Internal, "confidential": n.Internal, "resolvable": n.inThread,
	}
	if n.inThread {
		shown["resolved"] = n.Resolved
	}
	if n.Position != nil {
		shown["position"] = n.Position
	}
	return shown
}

func threadJSON(notes []*Note) object {
	return object{"id": notes[0].Discussion, "individual_note": !notes[0].inThread, "notes": each(notes, (*Note).json)}
}

func pageOfNotes(c *call, notes []*Note) answer {
	if notes = c.readable(notes); c.query.Get("order_by") == "updated_at" {
		slices.SortFunc(notes, func(a, b *Note) int { return a.updatedAt.Compare(b.updatedAt) })
	}
	return page(c, sorted(c, notes), (*Note).json)
}

func (s *Server) listNotes(c *call) answer { return pageOfNotes(c, c.merge.notes) }

func (s *Server) listDiscussions(c *call) answer {
	firsts := filter(c.readable(c.merge.notes), func(n *Note) bool { return c.merge.thread(n.Discussion)[0] == n })
	return page(c, firsts, func(n *Note) object { return threadJSON(c.merge.thread(n.Discussion)) })
}

func (s *Server) onNote(handler func(*call, *Note) answer) func(*call) answer {
	return func(c *call) answer {
		if note := find(c.readable(c.merge.notes), func(n *Note) bool { return c.is("note", n.ID) }); note != nil {
			return handler(c, note)
		}
		return absent
	}
}

func (s *Server) onDiscussion(handler func(*call, []*Note) answer) func(*call) answer {
	return func(c *call) answer {
		if notes := c.readable(c.merge.thread(c.PathValue("discussion"))); len(notes) > 0 {
			return handler(c, notes)
		}
		return notFound("Discussion")
	}
}

var (
	onlyCommands = answer{http.StatusAccepted, object{"commands_changes": object{}, "summary": []string{"Commands applied"}}}
	badBody      = refuse(http.StatusBadRequest, `400 Bad request - Note {:note=>["can't be blank, or is too long"]}`)
)

func fits(body string) bool {
	const maxNote = 1_000_000
	return strings.TrimSpace(body) != "" && utf8.RuneCountInString(body) <= maxNote
}

func (s *Server) bodyOf(c *call) string {
	var in struct{ Body string }
	s.decode(c, &in)
	return in.Body
}

func (c *call) post(draft Note, show func(*Note) object) answer {
	if !fits(draft.Body) {
		return badBody
	}
	if note := c.merge.post(c.user, draft); note != nil {
		return created(show(note))
	}
	return onlyCommands
}

func (s *Server) createNote(c *call) answer { return c.post(Note{Body: s.bodyOf(c)}, (*Note).json) }

func (s *Server) reply(c *call, thread []*Note) answer {
	if thread[0].System {
		return refuse(http.StatusBadRequest, "400 Bad request - Discussion can not be replied to.")
	}
	return c.post(thread[0].answer(s.bodyOf(c)), (*Note).json)
}

func (s *Server) createDiscussion(c *call) answer {
	var in struct {
		Body     string
		Position *Position
	}
	s.decode(c, &in)
	switch p := in.Position; {
	case p == nil:
	case slices.Contains([]string{p.Base, p.Start, p.Head, p.Type}, ""):
		return invalid("position[base_sha], position[start_sha], position[head_sha] or position[position_type] is missing")
	case !c.merge.holds(*p):
		return refuse(http.StatusBadRequest, `400 Bad request - Note {:line_code=>["can't be blank", "must be a valid line code"]}`)
	}
	return c.post(Note{Body: in.Body, Position: in.Position, inThread: true}, func(n *Note) object { return threadJSON([]*Note{n}) })
}

func (s *Server) updateNote(c *call, note *Note) answer {
	body := s.bodyOf(c)
	switch {
	case note.System || note.author != c.user && c.project.level(c.user) < Maintainer:
		return forbidden
	case !fits(body):
		return badBody
	}
	if c.merge.rewrite(c.user, note, body); note.Body == "" {
		return onlyCommands
	}
	return answer{body: note.json()}
}

func (s *Server) resolve(c *call, thread []*Note) answer {
	var in struct{ Resolved *bool }
	switch s.decode(c, &in); {
	case in.Resolved == nil:
		return invalid("resolved is missing")
	case !thread[0].inThread || thread[0].author != c.user && !c.merge.mayUpdate(c.user):
		return forbidden
	}
	for _, note := range thread {
		note.Resolved = *in.Resolved
	}
	return answer{body: threadJSON(thread)}
}

func (s *Server) listAwards(c *call, note *Note) answer {
	return page(c, note.Awards, func(name string) object { return object{"name": name, "awardable_id": note.ID} })
}

func (s *Server) award(c *call, note *Note) answer {
	var in struct{ Name string }
	if s.decode(c, &in); slices.Contains(note.Awards, in.Name) {
		return notFound("Award Emoji Name has already been taken")
	}
	note.Awards = append(note.Awards, in.Name)
	return created(object{"id": s.nextID(), "name": in.Name, "user": c.user.json(), "awardable_id": note.ID, "awardable_type": "Note"})
}
