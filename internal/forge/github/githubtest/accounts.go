package githubtest

import (
	"crypto/rand"
	"net/http"
	"slices"
	"strings"
)

// Role is what an account may do in the repository.
type Role int

// The roles, from least to most. In a public repository, None can read.
const (
	None Role = iota
	Read
	Triage
	Write
	Maintain
	Admin
)

// User is a person's or a bot's account.
type User struct {
	Login string
	// Token acts as this account. A bot made by [Server.Bot] has none.
	Token string

	id          int64
	bot         bool
	role        Role
	association string
}

// Grants are an installation token's permissions, such as "pull_requests": "write".
type Grants map[string]string

func (g Grants) allow(scope, level string) bool {
	return g[scope] == level || g[scope] == "write" || scope == "metadata" && level == "read"
}

// credential is what a token stands for. Its zero value is no token.
type credential struct {
	user   *User
	grants Grants
	// only names the repositories that a minted token was narrowed to.
	only []string
	// app is set instead of user for an App's JWT.
	app *App
}

func (c credential) reaches(repo string) bool {
	return c.only == nil || slices.ContainsFunc(c.only, func(name string) bool { return strings.EqualFold(owner+"/"+name, repo) })
}

// User adds a person. The association is GitHub's word, such as "MEMBER" or "NONE".
// Calling it again with the same login changes the role and association.
func (s *Server) User(login string, role Role, association string) *User {
	defer s.lock()()
	user := s.users[strings.ToLower(login)]
	if user == nil {
		user = s.addUser(login, false)
		user.Token = s.issue("ghp_", user, nil)
	}
	user.role, user.association = role, association
	return user
}

// Bot adds the account slug[bot], such as Dependabot's.
func (s *Server) Bot(slug string) *User {
	defer s.lock()()
	return s.addUser(slug+"[bot]", true)
}

func (s *Server) addUser(login string, bot bool) *User {
	user := &User{Login: login, id: s.nextID(), bot: bot, association: "NONE"}
	s.users[strings.ToLower(login)] = user
	return user
}

// WorkflowToken makes a token of github-actions[bot] with just these permissions.
func (s *Server) WorkflowToken(grants Grants) string {
	defer s.lock()()
	return s.issue("ghs_", s.Actions, grants)
}

// Alias makes another token with the same rights as token, but with the given prefix.
func (s *Server) Alias(token, prefix string) string {
	defer s.lock()()
	return s.issue(prefix, s.tokens[token].user, s.tokens[token].grants)
}

func (s *Server) issue(prefix string, user *User, grants Grants) string {
	token := prefix + (rand.Text() + rand.Text())[:36]
	s.tokens[token] = credential{user: user, grants: grants}
	return token
}

// mayRead reports whether the credential can see the scope, which may be empty.
func (s *Server) mayRead(who credential, scope string) bool {
	switch {
	case !s.private || who.app != nil:
		return true
	case who.user == nil:
		return false
	case who.user.bot:
		return who.reaches(Repo) && (scope == "" || who.grants.allow(scope, "read"))
	}
	return who.user.role >= Read
}

var notAccessible = refuse(http.StatusForbidden, "Resource not accessible by integration")

func (s *Server) getUser(c *call) answer {
	if c.user.bot {
		return notAccessible
	}
	return answer{body: c.user.json()}
}

var (
	roleNames  = [...]string{"", "read", "triage", "write", "maintain", "admin"}
	roleLevels = [...]string{"none", "read", "read", "write", "write", "admin"}
)

func (s *Server) getPermission(c *call) answer {
	if !s.mayListPeople(c) {
		return refuse(http.StatusForbidden, "Must have push access to view collaborator permission.")
	}
	user := s.users[strings.ToLower(c.PathValue("username"))]
	if user == nil {
		return refuse(http.StatusNotFound, c.PathValue("username")+" is not a user")
	}
	role := c.roleOf(user)
	if s.visibilityOf(c.neighbour) != Private && !user.bot {
		role = max(role, Read)
	}
	return answer{body: object{"permission": roleLevels[role], "role_name": roleNames[role], "user": user.json()}}
}

func (u *User) json() object {
	kind := "User"
	if u.bot {
		kind = "Bot"
	}
	return object{"login": u.Login, "id": u.id, "type": kind}
}

func (u *User) slug() string { return strings.TrimSuffix(u.Login, "[bot]") }
