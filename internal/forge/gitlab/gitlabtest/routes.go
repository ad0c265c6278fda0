package gitlabtest

import (
	"net/http"
	"slices"
	"strings"
)

// An audience is who may call a route, beyond those with an access token.
type audience int

const (
	accounts audience = 0
	// anonymous callers see public projects.
	anonymous audience = 1 << iota
	jobs
)

type route struct {
	pattern string
	handler func(*call) answer
	open    audience
	// query lists the parameters that it knows, apart from paging.
	query string
}

const (
	inProject = " /projects/{id}"
	inMerge   = inProject + "/merge_requests/{iid}"
	graphQL   = "POST /graphql"
)

func (s *Server) newRoutes() http.Handler {
	mux := http.NewServeMux()
	for _, r := range []route{
		{"GET /user", s.getSelf, accounts, ""},
		{"GET /users", s.listUsers, anonymous, "username"},
		{"GET /users/{user}", s.getUser, accounts, ""},
		{"GET" + inProject, s.getProject, anonymous, ""},
		{"GET" + inProject + "/members/all", s.listMembers, accounts, ""},
		{"GET" + inProject + "/members/all/{user}", s.getMember, accounts, ""},
		{"GET" + inProject + "/events", s.listPushes, anonymous, "action sort"},
		{"GET" + inProject + "/issues/{issue}", s.getIssue, anonymous, ""},
		{"GET" + inProject + "/issues/{issue}/notes", s.listIssueNotes, accounts, "sort order_by"},

		{"GET" + inProject + "/merge_requests", s.listMerges, anonymous | jobs, "state source_branch updated_after order_by sort"},
		{"POST" + inProject + "/merge_requests", s.createMerge, accounts, ""},
		{"GET" + inMerge, s.getMerge, anonymous | jobs, ""},
		{"PUT" + inMerge, s.updateMerge, accounts, ""},
		{"GET" + inMerge + "/versions", s.listVersions, accounts, ""},
		{"GET" + inMerge + "/diffs", s.listDiffs, anonymous, ""},
		{"GET" + inMerge + "/resource_label_events", s.listLabelEvents, accounts, ""},
		{"GET" + inMerge + "/resource_state_events", s.listStateEvents, accounts, ""},

		{"GET" + inMerge + "/notes", s.listNotes, jobs, "sort order_by"},
		{"POST" + inMerge + "/notes", s.createNote, accounts, ""},
		{"PUT" + inMerge + "/notes/{note}", s.onNote(s.updateNote), accounts, ""},
		{"GET" + inMerge + "/notes/{note}/award_emoji", s.onNote(s.listAwards), accounts, ""},
		{"POST" + inMerge + "/notes/{note}/award_emoji", s.onNote(s.award), accounts, ""},
		{"GET" + inMerge + "/discussions", s.listDiscussions, accounts, ""},
		{"POST" + inMerge + "/discussions", s.createDiscussion, accounts, ""},
		{"PUT" + inMerge + "/discussions/{discussion}", s.onDiscussion(s.resolve), accounts, ""},
		{"POST" + inMerge + "/discussions/{discussion}/notes", s.onDiscussion(s.reply), accounts, ""},

		{"GET" + inProject + "/pipelines", s.listPipelines, anonymous, ""},
		{"GET" + inProject + "/pipelines/{pipeline}", s.getPipeline, anonymous, ""},
		{"GET" + inProject + "/pipelines/{pipeline}/jobs", s.listJobs, accounts, ""},
		{"GET" + inProject + "/jobs/{job}/trace", s.getTrace, accounts, ""},
		{"GET" + inProject + "/repository/commits/{sha}/statuses", s.listStatuses, accounts, "name all pipeline_id"},
		{"POST" + inProject + "/statuses/{sha}", s.createStatus, accounts, ""},

		{"GET" + inProject + "/repository/branches/{branch}", s.getBranch, anonymous, ""},
		{"GET" + inProject + "/repository/files/{path}", s.getFile, anonymous, "ref"},
		{"POST" + inProject + "/repository/commits", s.createCommit, accounts, ""},
	} {
		mux.Handle(strings.Replace(r.pattern, " ", " "+apiPrefix, 1), s.handle(r))
	}
	mux.Handle("POST "+subPath+"/api/graphql", s.handle(route{pattern: graphQL, handler: s.queryLabels}))
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		if path, _, isGit := strings.Cut(r.URL.Path, ".git/"); isGit && strings.HasPrefix(path, subPath+"/") {
			s.serveGit(w, r, strings.TrimPrefix(path, subPath+"/"))
			return
		}
		s.t.Errorf("gitlabtest: unknown route %s %s", r.Method, r.URL)
		http.Error(w, `{"error":"404 Not Found"}`, http.StatusNotFound)
	})
	return mux
}

func (s *Server) dispatch(c *call, route route, token string) answer {
	for name := range c.query {
		if !slices.Contains(strings.Fields(route.query+" page per_page"), name) {
			s.t.Errorf("gitlabtest: unknown parameter %q in %s %s", name, c.Method, c.URL)
		}
	}
	var known bool
	c.credential, known = s.tokens[token]
	switch {
	case token == "" && route.open&anonymous == 0, token != "" && !known:
		return unauthorised
	case c.job != (c.Header.Get("Job-Token") != ""), c.job && route.open&jobs == 0:
		return unauthorised
	case c.readOnly && c.Method != http.MethodGet && route.pattern != graphQL:
		return answer{http.StatusForbidden, object{
			"error": "insufficient_scope", "scope": "api",
			"error_description": "The request requires higher privileges than provided by the access token.",
		}}
	}

	if id := c.PathValue("id"); id != "" {
		c.project = find(s.projects, func(p *Project) bool { return c.is("id", p.ID) || strings.EqualFold(p.Path, id) })
		if !c.project.visibleTo(c.user) {
			return notFound("Project")
		}
	}
	if c.PathValue("iid") != "" {
		c.merge = find(s.merges, func(m *MergeRequest) bool { return c.project == s.Project && c.is("iid", int64(m.Number)) })
		if c.merge == nil {
			return absent
		}
		if !c.project.showsCodeTo(c.user) {
			return forbidden
		}
	}
	return route.handler(c)
}
