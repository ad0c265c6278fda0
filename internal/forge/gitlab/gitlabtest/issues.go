package gitlabtest

// Issue is an issue of the project. Issues are numbered apart from merge requests.
type Issue struct {
	Number int

	s                  *Server
	id                 int64
	author             *User
	title, description string
	confidential       bool
	notes              []*Note
}

// Issue opens an issue.
func (s *Server) Issue(author *User, title, description string) *Issue {
	defer s.lock()()
	issue := &Issue{Number: len(s.issues) + 1, s: s, id: s.nextID(), author: author, title: title, description: description}
	s.issues = append(s.issues, issue)
	return issue
}

// Comment posts a note.
func (i *Issue) Comment(by *User, body string) {
	defer i.s.lock()()
	i.notes = append(i.notes, i.s.newNote(by, Note{Body: body}))
}

// MakeConfidential hides it from guests and strangers.
func (i *Issue) MakeConfidential() {
	defer i.s.lock()()
	i.confidential = true
}

func (s *Server) onIssue(c *call, handler func(*Issue) answer) answer {
	issue := find(s.issues, func(i *Issue) bool { return c.project == s.Project && c.is("issue", int64(i.Number)) })
	if issue == nil || issue.confidential && c.project.level(c.user) <= Guest {
		return absent
	}
	return handler(issue)
}

func (s *Server) getIssue(c *call) answer {
	return s.onIssue(c, func(i *Issue) answer {
		return answer{body: object{
			"id": i.id, "iid": i.Number, "project_id": c.project.ID, "title": i.title, "description": orNull(i.description), "state": opened,
			"author": i.author.json(), "confidential": i.confidential, "user_notes_count": len(i.notes), "moved_to_id": nil,
		}}
	})
}

func (s *Server) listIssueNotes(c *call) answer {
	return s.onIssue(c, func(i *Issue) answer { return pageOfNotes(c, i.notes) })
}
