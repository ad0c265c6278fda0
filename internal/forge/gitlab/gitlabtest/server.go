// Package gitlabtest is a strict, stateful GitLab for tests. It serves one project in a
// subgroup, its forks and any neighbours, on loopback and under a sub-path. A route or a
// parameter that it does not know fails the test.
package gitlabtest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"assay/internal/git/gittest"
)

// The project that has the merge requests.
const (
	Repo          = "octo/tools/demo"
	DefaultBranch = "main"
)

const (
	subPath   = "/gitlab"
	apiPrefix = subPath + "/api/v4"
)

// Server is a running fake. Its methods are safe for concurrent use, and inside a hook.
type Server struct {
	// URL is the instance's base, sub-path included.
	URL string
	// Project is [Repo].
	Project *Project
	// Bot is a project access token's account, and a developer.
	Bot *User
	// ReadOnlyToken is the bot's with the scope read_api. JobToken is a CI_JOB_TOKEN.
	ReadOnlyToken, JobToken string

	t testing.TB

	mu     sync.Mutex
	clock  time.Time
	lastID int64

	users     []*User
	tokens    map[string]credential
	projects  []*Project
	merges    []*MergeRequest
	issues    []*Issue
	pipelines []*Pipeline
	actions   []QuickAction
	// renamed dates each label that has been given its name since it was made.
	renamed map[string]time.Time

	requests []Request
	hook     func(Request)
	fault    faultState
}

// New starts a public project whose first commit holds files. It stops when the test ends.
func New(t testing.TB, files gittest.Files) *Server {
	t.Helper()
	s := &Server{t: t, lastID: 1000, tokens: map[string]credential{}, renamed: map[string]time.Time{}}
	s.Project = s.Neighbour(Repo, Public, files)
	s.Bot = s.BotUser("project_1001_bot_5f2c", Developer)
	s.ReadOnlyToken = s.issue("glpat-", credential{user: s.Bot, readOnly: true})
	s.JobToken = s.issue("glcbt-", credential{user: s.Bot, job: true})

	server := httptest.NewUnstartedServer(s.newRoutes())
	s.URL = "http://" + server.Listener.Addr().String() + subPath
	server.Start()
	t.Cleanup(server.Close)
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

// tick dates a deed. Webhooks count whole seconds, so each deed takes one, on a clock that starts slow.
func (s *Server) tick() time.Time {
	if s.clock.IsZero() {
		s.clock = time.Now().UTC().Add(-2 * time.Minute).Truncate(time.Second).Add(250 * time.Millisecond)
	}
	s.clock = s.clock.Add(time.Second)
	return s.clock
}

// Request is an exchange with the server.
type Request struct {
	// Path is below the API's base, and still escaped.
	Method, Path string
	Query        url.Values
	// Route is like "GET /projects/{id}/merge_requests/{iid}". For git it is "git".
	Route       string
	Token, Body string
	// Status is not yet set when a hook runs.
	Status int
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

// A call is an API request on its way through a handler, which holds the lock.
type call struct {
	*http.Request
	credential
	// These are set when the address names them.
	project *Project
	merge   *MergeRequest

	query  url.Values
	body   []byte
	header http.Header
}

// An answer's body is JSON, unless it is a string. Its status is 200 unless set.
type answer struct {
	status int
	body   any
}

type object = map[string]any

func created(body object) answer { return answer{http.StatusCreated, body} }

func refuse(status int, message any) answer { return answer{status, object{"message": message}} }

func notFound(what string) answer { return refuse(http.StatusNotFound, "404 "+what+" Not Found") }

// invalid is how GitLab refuses a parameter, before any handler sees it.
func invalid(reason string) answer { return answer{http.StatusBadRequest, object{"error": reason}} }

var (
	unauthorised = refuse(http.StatusUnauthorized, "401 Unauthorized")
	forbidden    = refuse(http.StatusForbidden, "403 Forbidden")
	absent       = refuse(http.StatusNotFound, "404 Not found")
)

func (s *Server) handle(route route) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return
		}
		request := Request{
			Method: r.Method, Path: strings.TrimPrefix(r.URL.EscapedPath(), apiPrefix), Query: r.URL.Query(), Route: route.pattern, Body: string(body),
			Token: cmp.Or(r.Header.Get("Private-Token"), r.Header.Get("Job-Token"), strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")),
		}
		s.runHook(request)

		defer s.lock()()
		c := &call{Request: r, query: request.Query, body: body, header: w.Header()}
		result := s.withFaults(c, request, func() answer { return s.dispatch(c, route, request.Token) })
		request.Status = cmp.Or(result.status, http.StatusOK)
		s.requests = append(s.requests, request)

		content, isText := result.body.(string)
		w.Header().Set("Content-Type", "text/plain")
		if !isText {
			content = string(s.encode(result.body))
			w.Header().Set("Content-Type", "application/json")
		}
		w.WriteHeader(request.Status)
		_, _ = io.WriteString(w, content) // The client may have gone.
	}
}

func (s *Server) encode(value any) []byte {
	encoded, err := json.Marshal(value)
	if err != nil {
		s.t.Errorf("gitlabtest: %v", err)
	}
	return encoded
}

// decode is stricter than GitLab: a field that is not known here fails the test.
func (s *Server) decode(c *call, into any) {
	decoder := json.NewDecoder(bytes.NewReader(c.body))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		s.t.Errorf("gitlabtest: %s %s: %v", c.Method, c.URL, err)
	}
}

// is reports whether a part of the address is that number.
func (c *call) is(name string, id int64) bool { return c.PathValue(name) == strconv.FormatInt(id, 10) }

// allows reports whether a filter in the query is absent, or is that value.
func (c *call) allows(name, value string) bool {
	return !c.query.Has(name) || c.query.Get(name) == value
}

// page answers with the part of a list that was asked for.
func page[T any](c *call, all []T, show func(T) object) answer {
	number, _ := strconv.Atoi(c.query.Get("page"))
	size, _ := strconv.Atoi(c.query.Get("per_page"))
	number, size = max(number, 1), min(cmp.Or(max(size, 0), 20), 100)
	start, end := min((number-1)*size, len(all)), min(number*size, len(all))

	c.header.Set("X-Page", strconv.Itoa(number))
	c.header.Set("X-Per-Page", strconv.Itoa(size))
	c.header.Set("X-Next-Page", "")
	if end < len(all) {
		query := c.URL.Query()
		query.Set("page", strconv.Itoa(number+1))
		c.header.Set("X-Next-Page", query.Get("page"))
		c.header.Set("Link", "<http://"+c.Host+c.URL.EscapedPath()+"?"+query.Encode()+`>; rel="next"`)
	}
	return answer{body: each(all[start:end], show)}
}

func each[T, U any](all []T, show func(T) U) []U {
	shown := make([]U, len(all))
	for i, item := range all {
		shown[i] = show(item)
	}
	return shown
}

func filter[T any](all []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(item T) bool { return !keep(item) })
}

func find[T any](all []*T, matches func(*T) bool) *T {
	if i := slices.IndexFunc(all, matches); i >= 0 {
		return all[i]
	}
	return nil
}

func reversed[T any](all []T) []T {
	all = slices.Clone(all)
	slices.Reverse(all)
	return all
}

// sorted takes a list that is oldest first. GitLab's own order is newest first.
func sorted[T any](c *call, all []T) []T {
	if c.query.Get("sort") == "asc" {
		return all
	}
	return reversed(all)
}

// orNull is how GitLab shows what is absent.
func orNull[T comparable](value T) any {
	if value == *new(T) {
		return nil
	}
	return value
}
