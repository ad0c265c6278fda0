package githubtest

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"

	"assay/internal/git/gittest"
)

// Event is what GitHub would give a workflow. Set Name to "pull_request_target" to
// get that event from a pull_request one.
type Event struct {
	Name    string
	Payload []byte
}

// Env writes the event to a file, and returns the variables, as "NAME=value", with which
// a runner would point at it and at this server. No token is among them.
func (s *Server) Env(event Event) []string {
	s.t.Helper()
	path := filepath.Join(s.t.TempDir(), "event.json")
	if err := os.WriteFile(path, event.Payload, 0o600); err != nil {
		s.t.Fatal(err)
	}
	return []string{
		"GITHUB_ACTIONS=true", "GITHUB_EVENT_NAME=" + event.Name, "GITHUB_EVENT_PATH=" + path, "GITHUB_REPOSITORY=" + Repo,
		"GITHUB_SERVER_URL=" + s.URL, "GITHUB_API_URL=" + s.API, "GITHUB_GRAPHQL_URL=" + s.URL + graphQLPath,
	}
}

func (s *Server) event(name string, sender *User, payload object) Event {
	payload["repository"], payload["sender"] = s.repoJSON(Repo), sender.json()
	encoded, err := json.Marshal(payload)
	if err != nil {
		s.t.Errorf("githubtest: %v", err)
	}
	return Event{Name: name, Payload: encoded}
}

func (pr *PullRequest) event(action string, sender *User, more object) Event {
	payload := object{"action": action, "number": pr.Number, "pull_request": pr.json()}
	maps.Copy(payload, more)
	return pr.s.event("pull_request", sender, payload)
}

func (c *Comment) event(action string, sender *User) Event {
	if c.isInline() {
		return c.pr.s.event("pull_request_review_comment", sender, object{"action": action, "comment": c.json(), "pull_request": c.pr.json()})
	}
	issue := c.pr.issueJSON()
	issue["pull_request"] = object{"url": c.pr.address("pulls")}
	return c.pr.s.event("issue_comment", sender, object{"action": action, "comment": c.json(), "issue": issue})
}

// Relay is the workflow_run event for the end of a pull_request run on the present
// head, which actor's push or label started.
func (pr *PullRequest) Relay(actor *User) Event {
	defer pr.s.lock()()
	pr.s.tick()
	pulls := []object{}
	if pr.Source == Repo {
		pulls = append(pulls, object{"number": pr.Number})
	}
	return pr.s.event("workflow_run", actor, object{"action": "completed", "workflow_run": object{
		"id": pr.s.nextID(), "event": "pull_request", "status": "completed", "conclusion": "success",
		"actor": actor.json(), "triggering_actor": actor.json(), "pull_requests": pulls,
		"head_sha": pr.head, "head_branch": pr.Branch, "head_repository": pr.sourceJSON(),
	}})
}

// Dispatch is a run that someone started by hand.
func (s *Server) Dispatch(by *User, inputs map[string]string) Event {
	defer s.lock()()
	s.tick()
	return s.event("workflow_dispatch", by, object{"ref": "refs/heads/" + DefaultBranch, "inputs": inputs})
}

// Queue merges the head onto the target's tip in a merge queue's branch, and returns that commit.
func (pr *PullRequest) Queue(by *User) (commit string, event Event) {
	s := pr.s
	defer s.lock()()
	s.tick()
	base := s.Git.Git("rev-parse", "refs/heads/"+pr.target)
	commit = s.build(base, "Merge", func(r *gittest.Repo) {
		r.Git("merge", "--quiet", "--no-ff", "--message", fmt.Sprint("Merge pull request #", pr.Number), pr.head)
	})
	ref := fmt.Sprintf("refs/heads/gh-readonly-queue/%s/pr-%d-%s", pr.target, pr.Number, base)
	s.Git.Git("update-ref", ref, commit)
	return commit, s.event("merge_group", by, object{"action": "checks_requested", "merge_group": object{
		"head_sha": commit, "head_ref": ref, "base_sha": base, "base_ref": "refs/heads/" + pr.target,
	}})
}
