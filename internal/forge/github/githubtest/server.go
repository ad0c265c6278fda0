// Package githubtest is a strict, stateful GitHub for tests. It serves one repository,
// and any neighbours, on loopback, laid out as Enterprise Server is: git at the root
// and the API under a prefix. A request that it does not know fails the test.
package githubtest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"assay/internal/git/gittest"
)

// The repository that has the pull requests. An organisation owns it.
const (
	Repo          = "octo/demo"
	DefaultBranch = "main"
)

const (
	owner       = "octo"
	repoName    = "demo"
	apiPrefix   = "/api/v3"
	graphQLPath = "/api/graphql"
)

// Server is a running fake. Its methods are safe for concurrent use, and inside a hook.
type Server struct {
	// URL is the base for pages and git, and API the base for REST.
	URL, API string
	// Git is the repository that is served. Between calls, it is on the default branch.
	Git *gittest.Repo
	// Actions is github-actions[bot]. Its Token may read contents, issues and actions, and
	// write pull requests and checks. ReadOnlyToken is what a fork's run gets instead, and
	// CodeToken is Token with the right to write contents.
	Actions                  *User
	ReadOnlyToken, CodeToken string

	t      testing.TB
	routes *http.ServeMux

	mu         sync.Mutex
	clock      time.Time
	sameSecond bool
	lastID     int64
	private    bool
	rules      Rules

	users      map[string]*User
	tokens     map[string]credential
	apps       []*App
	neighbours []*Neighbour
	pulls      []*PullRequest
	issues     []*Issue
	moves      []move
	comments   []*Comment
	reviews    []Review
	checks     []*Check
	statuses   []Status
	webhook    webhook

	requests []Request
	hook     func(Request)
	fault    faultState
	limit    RateLimit
}

// New starts a public repository whose first commit holds files. It stops when the test
// ends, and then checks its traffic against GitHub's description if [OctokitDir] is set.
func New(t testing.TB, files gittest.Files) *Server {
	t.Helper()
	s := &Server{t: t, Git: gittest.New(t), lastID: 1000, users: map[string]*User{}, tokens: map[string]credential{}}
	s.Git.Commit("Start", files)
	s.Actions = s.Bot("github-actions")
	s.Actions.Token = s.WorkflowToken(Grants{"contents": "read", "pull_requests": "write", "checks": "write", "actions": "read", "issues": "read"})
	s.ReadOnlyToken = s.WorkflowToken(Grants{"contents": "read", "pull_requests": "read", "checks": "read"})
	s.CodeToken = s.WorkflowToken(Grants{"contents": "write", "pull_requests": "write", "checks": "write", "actions": "read", "issues": "read"})
	s.routes = s.newRoutes()

	server := httptest.NewUnstartedServer(http.HandlerFunc(s.serve))
	s.URL = "http://" + server.Listener.Addr().String()
	s.API = s.URL + apiPrefix
	server.Start()
	t.Cleanup(func() {
		server.Close()
		conform(t, s.Requests())
	})
	return s
}

// lock is used as `defer s.lock()()`.
func (s *Server) lock() (unlock func()) {
	s.mu.Lock()
	return s.mu.Unlock
}

func (s *Server) nextID() int64 {
	s.lastID++
	return s.lastID
}

// tick dates a deed. GitHub counts whole seconds, so each deed takes one. The clock
// starts a minute slow, so that a busy test does not run far into the future.
func (s *Server) tick() time.Time {
	if s.sameSecond {
		s.sameSecond = false
		return s.clock
	}
	s.clock = slices.MaxFunc([]time.Time{s.clock.Add(time.Second), time.Now().UTC().Add(-time.Minute).Truncate(time.Second)}, time.Time.Compare)
	return s.clock
}

// SameSecond gives the next deed the same time as the last.
func (s *Server) SameSecond() {
	defer s.lock()()
	s.sameSecond = true
}

// MakePrivate hides the repository and its forks from those without access.
func (s *Server) MakePrivate() {
	defer s.lock()()
	s.private = true
}

// Rules are settings under which GitHub refuses more. The zero value is the most lenient.
type Rules struct {
	// NoDrafts is a plan without draft pull requests.
	NoDrafts bool
	// NoPullsFromActions is the setting that keeps a workflow's token from opening any.
	NoPullsFromActions bool
	// NoNewLabels makes an installation need "issues": "write" to add a label, as if each were new.
	NoNewLabels bool
	// Protected is a branch that takes no commit through the API.
	Protected string
}

// Enforce sets the repository's rules.
func (s *Server) Enforce(rules Rules) {
	defer s.lock()()
	s.rules = rules
}

// Request is an exchange with the server.
type Request struct {
	// Path is below the API's base, and still escaped.
	Method, Path string
	Query        url.Values
	// Route is as in GitHub's description: "GET /repos/{owner}/{repo}/pulls". For git it is "git".
	Route       string
	Token, Body string
	// Status and Answer are not yet set when a hook runs.
	Status int
	Answer string
}

func (r Request) String() string {
	return strings.TrimSuffix(r.Method+" "+r.Path+"?"+r.Query.Encode(), "?")
}

// Requests lists the API requests so far, refused ones included, and none of git's.
func (s *Server) Requests() []Request {
	defer s.lock()()
	return slices.Clone(s.requests)
}

// Before sets a hook that runs ahead of each request, git's included. Nil removes it.
func (s *Server) Before(hook func(Request)) {
	defer s.lock()()
	s.hook = hook
}

func (s *Server) runHook(request Request) {
	s.mu.Lock()
	hook := s.hook
	s.mu.Unlock()
	if hook != nil {
		hook(request)
	}
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	r.Body, r.ContentLength, r.TransferEncoding = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
	if _, pattern := s.routes.Handler(r); pattern == "" {
		s.t.Errorf("githubtest: unknown route %s %s", r.Method, r.URL)
	}
	s.routes.ServeHTTP(w, r)
}

// A call is an API request on its way through a handler, which holds the lock.
type call struct {
	*http.Request
	credential
	// neighbour is set when the address names one.
	neighbour *Neighbour
	body      []byte
	header    http.Header
}

type answer struct {
	status int
	body   any
}

type object = map[string]any

func refuse(status int, message string) answer {
	return answer{status, object{"message": message, "documentation_url": "https://docs.github.com/rest"}}
}

var notFound = refuse(http.StatusNotFound, "Not Found")

func (s *Server) handle(route route) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // It is already in memory.
		request := Request{
			Method: r.Method, Path: strings.TrimPrefix(r.URL.EscapedPath(), apiPrefix), Query: r.URL.Query(), Route: strings.Replace(route.pattern, "...}", "}", 1),
			Token: strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), Body: string(body),
		}
		s.runHook(request)

		defer s.lock()()
		c := &call{Request: r, body: body, header: w.Header()}
		result := s.withFaults(c, request, func() answer { return s.dispatch(c, route, request.Token) })
		encoded, err := json.Marshal(result.body)
		if err != nil {
			s.t.Errorf("githubtest: %v", err)
		}
		request.Status, request.Answer = cmp.Or(result.status, http.StatusOK), string(encoded)
		s.requests = append(s.requests, request)
		w.Header().Set("Content-Type", "application/json; charset=utf-8")
		w.WriteHeader(request.Status)
		_, _ = w.Write(encoded) // The client may have gone.
	}
}

// decode is stricter than GitHub: a field that is not known here fails the test.
func (s *Server) decode(c *call, into any) (ok bool) {
	decoder := json.NewDecoder(bytes.NewReader(c.body))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(into)
	if err != nil {
		s.t.Errorf("githubtest: %s %s: %v", c.Method, c.URL, err)
	}
	return err == nil
}
