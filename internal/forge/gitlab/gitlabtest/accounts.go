package gitlabtest

import (
	"crypto/rand"
	"strings"
)

// Level is an access level.
type Level int

// The access levels. None is no member.
const (
	None       Level = 0
	Guest      Level = 10
	Planner    Level = 15
	Reporter   Level = 20
	Developer  Level = 30
	Maintainer Level = 40
	Owner      Level = 50
)

// User is a person's or a bot's account.
type User struct {
	Login string
	ID    int64
	// Token has the scope api.
	Token string

	bot bool
}

// credential is what a token stands for. Its zero value is no token.
type credential struct {
	user          *User
	readOnly, job bool
}

// User adds a person as a direct member of the project. With a known login it changes the level.
func (s *Server) User(login string, level Level) *User { return s.account(login, level, false) }

// BotUser is like [Server.User], for an access token's or a service's account.
func (s *Server) BotUser(login string, level Level) *User { return s.account(login, level, true) }

func (s *Server) account(login string, level Level, bot bool) *User {
	defer s.lock()()
	user := find(s.users, func(u *User) bool { return strings.EqualFold(u.Login, login) })
	if user == nil {
		user = &User{Login: login, ID: s.nextID(), bot: bot}
		user.Token = s.issue("glpat-", credential{user: user})
		s.users = append(s.users, user)
	}
	s.Project.direct[user] = level
	return user
}

func (s *Server) issue(prefix string, who credential) string {
	token := prefix + rand.Text()[:20]
	s.tokens[token] = who
	return token
}

// json is an account as lists, notes and events show it, which is without "bot".
func (u *User) json() object {
	return object{"id": u.ID, "username": u.Login, "name": "The " + u.Login, "state": "active", "locked": false}
}

func (u *User) profile() answer {
	shown := u.json()
	shown["bot"] = u.bot
	return answer{body: shown}
}

func (s *Server) getSelf(c *call) answer { return c.user.profile() }

func (s *Server) getUser(c *call) answer {
	if user := find(s.users, func(u *User) bool { return c.is("user", u.ID) }); user != nil {
		return user.profile()
	}
	return notFound("User")
}

func (s *Server) listUsers(c *call) answer {
	return page(c, filter(s.users, func(u *User) bool { return strings.EqualFold(u.Login, c.query.Get("username")) }), (*User).json)
}

func (s *Server) membersOf(p *Project) []*User {
	return filter(s.users, func(u *User) bool { return p.level(u) > None })
}

func (p *Project) memberJSON(u *User) object {
	shown := u.json()
	shown["access_level"], shown["expires_at"] = p.level(u), nil
	return shown
}

func (s *Server) listMembers(c *call) answer {
	return page(c, s.membersOf(c.project), c.project.memberJSON)
}

func (s *Server) getMember(c *call) answer {
	if user := find(s.membersOf(c.project), func(u *User) bool { return c.is("user", u.ID) }); user != nil {
		return answer{body: c.project.memberJSON(user)}
	}
	return absent
}
