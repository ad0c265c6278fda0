package githubtest

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// caller says who may use a route.
type caller int

const (
	anyone caller = iota
	signedIn
	// writer needs the scope's write permission if it is an installation.
	writer
	appItself
)

type route struct {
	pattern string
	caller  caller
	scope   string
	// query lists the parameters that the handler honours.
	query   string
	handler func(*call) answer
}

const (
	inRepo             = " /repos/{owner}/{repo}"
	activityRoute      = "GET" + inRepo + "/activity"
	repositoryRoute    = "GET" + inRepo
	collaboratorsRoute = repositoryRoute + "/collaborators"
	permissionRoute    = collaboratorsRoute + "/{username}/permission"
	graphQLRoute       = "POST /graphql"
	gitRoute           = "git"
)

func (s *Server) newRoutes() *http.ServeMux {
	const pulls, paged = "pull_requests", "page per_page "
	mux := http.NewServeMux()
	for _, r := range []route{
		{"GET /user", signedIn, "", "", s.getUser},
		{"GET" + inRepo + "/installation", appItself, "", "", s.getInstallation},
		{"POST /app/installations/{installation_id}/access_tokens", appItself, "", "", s.createToken},
		{"GET /app/hook/deliveries", appItself, "", "per_page cursor", s.listAttempts},
		{"POST /app/hook/deliveries/{delivery_id}/attempts", appItself, "", "", s.redeliver},
		{"GET /orgs/{org}/teams", signedIn, "", paged, s.listTeams},
		{repositoryRoute, anyone, "", "", s.getRepository},
		{collaboratorsRoute, signedIn, "", paged + "affiliation", s.listCollaborators},
		{permissionRoute, signedIn, "", "", s.getPermission},
		{activityRoute, anyone, "contents", "ref direction per_page", s.listActivity},

		{"GET" + inRepo + "/pulls", anyone, pulls, paged + "state head", s.listPulls},
		{"GET" + inRepo + "/pulls/{pull_number}", anyone, pulls, "", s.onPull(s.getPull)},
		{"GET" + inRepo + "/pulls/{pull_number}/comments", anyone, pulls, paged, s.onPull(s.listInlineComments)},
		{"POST" + inRepo + "/pulls/{pull_number}/reviews", writer, pulls, "", s.onPull(s.createReview)},
		{"GET" + inRepo + "/issues/comments", anyone, pulls, paged + "since", s.listAllComments},
		{"PATCH" + inRepo + "/issues/comments/{comment_id}", writer, pulls, "", s.editComment},
		{"GET" + inRepo + "/issues/{issue_number}/comments", anyone, pulls, paged, s.onIssue(s.listIssueComments, s.listComments)},
		{"GET" + inRepo + "/issues/{issue_number}", anyone, "", "", s.onIssue(s.getIssue, s.getPullAsIssue)},
		{"POST" + inRepo + "/issues/{issue_number}/comments", writer, pulls, "", s.onPull(s.createComment)},
		{"GET" + inRepo + "/issues/{issue_number}/events", anyone, pulls, paged, s.onPull(s.listEvents)},
		{"DELETE" + inRepo + "/issues/{issue_number}/labels/{name}", writer, pulls, "", s.onPull(s.removeLabel)},
		{"POST" + inRepo + "/issues/{issue_number}/labels", writer, pulls, "", s.onPull(s.addLabels)},
		{"PATCH" + inRepo + "/pulls/{pull_number}", writer, pulls, "", s.onPull(s.editPull)},
		{"POST" + inRepo + "/pulls/{pull_number}/comments/{comment_id}/replies", writer, pulls, "", s.onPull(s.createReply)},
		{"POST" + inRepo + "/issues/comments/{comment_id}/reactions", writer, pulls, "", s.react(false)},
		{"POST" + inRepo + "/pulls/comments/{comment_id}/reactions", writer, pulls, "", s.react(true)},

		{"POST" + inRepo + "/pulls", writer, pulls, "", s.createPull},
		{"GET" + inRepo + "/git/commits/{commit_sha}", anyone, "contents", "", s.getCommit},
		{"GET" + inRepo + "/git/ref/{ref...}", anyone, "contents", "", s.getRef},
		{"POST" + inRepo + "/git/blobs", writer, "contents", "", pushing(s.createBlob)},
		{"POST" + inRepo + "/git/trees", writer, "contents", "", pushing(s.createTree)},
		{"POST" + inRepo + "/git/commits", writer, "contents", "", pushing(s.createCommit)},
		{"POST" + inRepo + "/git/refs", writer, "contents", "", pushing(s.createRef)},
		{"PATCH" + inRepo + "/git/refs/{ref...}", writer, "contents", "", pushing(s.updateRef)},

		{"GET" + inRepo + "/commits/{ref}/check-runs", anyone, "checks", paged + "check_name filter", s.listChecks},
		{"GET" + inRepo + "/actions/jobs/{job_id}/logs", signedIn, "actions", "", s.getJobLog},
		{"POST" + inRepo + "/check-runs", writer, "checks", "", s.createCheck},
		{"PATCH" + inRepo + "/check-runs/{check_run_id}", writer, "checks", "", s.updateCheck},
		{"GET" + inRepo + "/commits/{ref}/statuses", anyone, "statuses", paged, s.listStatuses},
		{"POST" + inRepo + "/statuses/{sha}", writer, "statuses", "", s.createStatus},
	} {
		mux.Handle(strings.Replace(r.pattern, " ", " "+apiPrefix, 1), s.handle(r))
	}
	mux.Handle("POST "+graphQLPath, s.handle(route{graphQLRoute, signedIn, "", "", s.graphQL}))
	s.routeGit(mux, Repo, nil)
	return mux
}

// dispatch checks who is asking before the route's handler runs.
func (s *Server) dispatch(c *call, r route, token string) answer {
	for name := range c.URL.Query() {
		if !slices.Contains(strings.Fields(r.query), name) {
			s.t.Errorf("githubtest: unknown parameter %q in %s", name, c.URL)
		}
	}
	c.credential = s.tokens[token]
	if r.caller == appItself {
		c.credential = credential{app: s.appOf(token)}
	}
	inRepository := c.PathValue("owner") != ""
	isInstallation := c.user != nil && c.user.bot
	c.neighbour = s.neighbour(c.repo())
	switch {
	case c.user == nil && c.app == nil && token != "":
		return refuse(http.StatusUnauthorized, "Bad credentials")
	case token == "" && r.caller != anyone:
		return refuse(http.StatusUnauthorized, "Requires authentication")
	case c.neighbour != nil && slices.Contains([]string{repositoryRoute, collaboratorsRoute, permissionRoute}, r.pattern):
		return c.neighbour.serve(c, r)
	case inRepository && !strings.EqualFold(c.repo(), Repo) && r.pattern != activityRoute:
		return notFound
	case inRepository && !s.mayRead(c.credential, ""):
		return notFound
	case inRepository && !s.mayRead(c.credential, r.scope), r.caller == writer && isInstallation && (!c.reaches(Repo) || !c.grants.allow(r.scope, "write")):
		return notAccessible
	}
	return r.handler(c)
}

func (c *call) repo() string { return c.PathValue("owner") + "/" + c.PathValue("repo") }

func (c *call) id(name string) int64 {
	id, _ := strconv.ParseInt(c.PathValue(name), 10, 64) // No id is 0.
	return id
}

func (s *Server) onPull(handler func(*call, *PullRequest) answer) func(*call) answer {
	return func(c *call) answer {
		number := cmp.Or(c.id("pull_number"), c.id("issue_number"))
		if number < 1 || number > int64(len(s.pulls)) {
			return notFound
		}
		return handler(c, s.pulls[number-1])
	}
}

// page cuts a list as GitHub does: 30 to a page unless asked, and never over 100.
func (s *Server) page(c *call, items []object) []object {
	query := c.URL.Query()
	number, _ := strconv.Atoi(query.Get("page"))
	size, _ := strconv.Atoi(query.Get("per_page"))
	number, size = max(number, 1), min(cmp.Or(max(size, 0), 30), 100)
	if number*size < len(items) {
		link := func(page int, relation string) string {
			query.Set("page", strconv.Itoa(page))
			return fmt.Sprintf("<%s%s?%s>; rel=%q", s.URL, c.URL.EscapedPath(), query.Encode(), relation)
		}
		c.header.Set("Link", link(number+1, "next")+", "+link((len(items)+size-1)/size, "last"))
	}
	return append([]object{}, items[min((number-1)*size, len(items)):min(number*size, len(items))]...)
}

func invalid(field, message string) answer {
	return answer{http.StatusUnprocessableEntity, object{
		"message": "Validation Failed", "documentation_url": "https://docs.github.com/rest",
		"errors": []object{{"code": "custom", "field": field, "message": message}},
	}}
}
