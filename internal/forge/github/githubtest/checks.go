package githubtest

import (
	"cmp"
	"net/http"
	"slices"
	"unicode/utf8"
)

const (
	maxSummaryBytes      = 65_535
	maxDescriptionLength = 140
)

// Check is a check run. Author is its App's bot, such as "github-actions[bot]".
type Check struct {
	ID                         int64
	Author, Commit, Name       string
	Status, Conclusion         string
	ExternalID, Title, Summary string

	user   *User
	logURL string
}

// Status is a commit status.
type Status struct {
	ID                                          int64
	Author, Commit, Context, State, Description string

	user *User
}

// AddCheck records a check run as if the bot had posted it. It is completed if it has a Conclusion.
func (s *Server) AddCheck(bot *User, check Check) {
	defer s.lock()()
	check.ID, check.Author, check.user, check.Status = s.nextID(), bot.Login, bot, "in_progress"
	if check.Conclusion != "" {
		check.Status = "completed"
	}
	s.checks = append(s.checks, &check)
}

// Checks lists the check runs on a commit, oldest first. With "" it lists every commit's.
func (s *Server) Checks(commit string) (checks []Check) {
	defer s.lock()()
	for _, check := range s.checks {
		if commit == "" || check.Commit == commit {
			checks = append(checks, *check)
		}
	}
	return checks
}

// Statuses is the same for commit statuses.
func (s *Server) Statuses(commit string) []Status {
	defer s.lock()()
	return slices.DeleteFunc(slices.Clone(s.statuses), func(status Status) bool { return commit != "" && status.Commit != commit })
}

func (c *Check) json() object {
	run := object{
		"id": c.ID, "head_sha": c.Commit, "name": c.Name, "status": c.Status, "conclusion": nil, "external_id": c.ExternalID,
		"output": object{"title": c.Title, "summary": c.Summary}, "app": object{"id": c.user.id, "slug": c.user.slug()},
	}
	if c.Conclusion != "" {
		run["conclusion"] = c.Conclusion
	}
	return run
}

type checkRequest struct {
	Name, Status, Conclusion string
	Commit                   string `json:"head_sha"`
	ExternalID               string `json:"external_id"`
	Output                   *struct{ Title, Summary *string }
}

var conclusions = []string{"success", "neutral", "skipped", "failure", "cancelled", "timed_out", "action_required"}

// applyTo changes check, or says why it cannot.
func (r checkRequest) applyTo(check *Check) (problem string) {
	switch {
	case cmp.Or(r.Name, check.Name) == "":
		return "name is missing"
	case !slices.Contains([]string{"", "queued", "in_progress", "completed"}, r.Status):
		return "status is not valid"
	case (r.Status == "completed" || r.Conclusion != "") && !slices.Contains(conclusions, r.Conclusion):
		return "conclusion is not valid"
	case r.Output != nil && (r.Output.Title == nil || r.Output.Summary == nil):
		return "output needs a title and a summary"
	case r.Output != nil && len(*r.Output.Summary) > maxSummaryBytes:
		return "summary exceeds a maximum bytesize of 65535"
	}
	check.Name, check.ExternalID = cmp.Or(r.Name, check.Name), cmp.Or(r.ExternalID, check.ExternalID)
	check.Status = cmp.Or(r.Status, check.Status, "queued")
	if r.Conclusion != "" {
		check.Status, check.Conclusion = "completed", r.Conclusion
	}
	if r.Output != nil {
		check.Title, check.Summary = *r.Output.Title, *r.Output.Summary
	}
	return ""
}

var appsOnly = refuse(http.StatusForbidden, "You must authenticate via a GitHub App.")

func noCommit(id string) answer {
	return refuse(http.StatusUnprocessableEntity, "No commit found for SHA: "+id)
}

func (s *Server) createCheck(c *call) answer {
	var request checkRequest
	switch {
	case !c.user.bot:
		return appsOnly
	case !s.decode(c, &request):
		return badJSON
	case !s.hasCommit(request.Commit):
		return noCommit(request.Commit)
	}
	check := &Check{ID: s.nextID(), Author: c.user.Login, Commit: request.Commit, user: c.user}
	if problem := request.applyTo(check); problem != "" {
		return refuse(http.StatusUnprocessableEntity, problem)
	}
	s.checks = append(s.checks, check)
	return answer{http.StatusCreated, check.json()}
}

func (s *Server) updateCheck(c *call) answer {
	var request checkRequest
	i := slices.IndexFunc(s.checks, func(check *Check) bool { return check.ID == c.id("check_run_id") })
	switch {
	case !c.user.bot:
		return appsOnly
	case !s.decode(c, &request):
		return badJSON
	case i < 0:
		return notFound
	case s.checks[i].user != c.user:
		return refuse(http.StatusForbidden, "A check run can only be modified by the GitHub App that created it.")
	}
	if problem := request.applyTo(s.checks[i]); problem != "" {
		return refuse(http.StatusUnprocessableEntity, problem)
	}
	return answer{body: s.checks[i].json()}
}

func (s *Server) listChecks(c *call) answer {
	if !s.hasCommit(c.PathValue("ref")) {
		return noCommit(c.PathValue("ref"))
	}
	var found []object
	seen := map[[2]string]bool{}
	for _, check := range slices.Backward(s.checks) {
		key := [2]string{check.Author, check.Name}
		if check.Commit == c.PathValue("ref") && cmp.Or(c.FormValue("check_name"), check.Name) == check.Name &&
			(!seen[key] || c.FormValue("filter") == "all") {
			found, seen[key] = append(found, check.json()), true
		}
	}
	return answer{body: object{"total_count": len(found), "check_runs": s.page(c, found)}}
}

func (s Status) json() object {
	return object{"id": s.ID, "state": s.State, "context": s.Context, "description": s.Description, "creator": s.user.json()}
}

func (s *Server) createStatus(c *call) answer {
	var request struct{ State, Context, Description string }
	switch {
	case !c.user.bot && c.user.role < Write:
		return notFound
	case !s.decode(c, &request):
		return badJSON
	case !s.hasCommit(c.PathValue("sha")):
		return noCommit(c.PathValue("sha"))
	case !slices.Contains([]string{"pending", "success", "failure", "error"}, request.State):
		return invalid("state", "state is not included in the list")
	case utf8.RuneCountInString(request.Description) > maxDescriptionLength:
		return invalid("description", "description is too long (maximum is 140 characters)")
	}
	status := Status{
		ID: s.nextID(), Author: c.user.Login, Commit: c.PathValue("sha"), user: c.user,
		Context: cmp.Or(request.Context, "default"), State: request.State, Description: request.Description,
	}
	s.statuses = append(s.statuses, status)
	return answer{http.StatusCreated, status.json()}
}

func (s *Server) listStatuses(c *call) answer {
	var found []object
	for _, status := range slices.Backward(s.statuses) {
		if status.Commit == c.PathValue("ref") {
			found = append(found, status.json())
		}
	}
	return answer{body: s.page(c, found)}
}
