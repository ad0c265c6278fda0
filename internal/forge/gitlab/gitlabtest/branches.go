package gitlabtest

import (
	"cmp"
	"encoding/base64"
	"net/http"
	"os"
	"slices"
	"strings"

	"assay/internal/git/gittest"
)

// Commit adds files to the default branch, and returns the commit's id.
func (p *Project) Commit(files gittest.Files) string {
	defer p.s.lock()()
	return p.Git.Commit("Move the default branch", files)
}

// Tip is where a branch stands, or "" if there is none.
func (p *Project) Tip(branch string) string { return p.resolve("refs/heads/" + branch) }

func (p *Project) resolve(revision string) string {
	if p.Git == nil {
		return ""
	}
	id, _ := p.Git.Command("rev-parse", "--quiet", "--verify", revision+"^{commit}").Output() // It prints nothing for what is absent.
	return strings.TrimSpace(string(id))
}

// build commits what edit leaves of a checkout of start. An edit that only moves HEAD is left as it is.
func (p *Project) build(start, message string, edit func(*gittest.Repo)) (commit string) {
	p.Git.Git("switch", "--quiet", "--detach", start)
	defer p.Git.Git("switch", "--quiet", DefaultBranch)
	edit(p.Git)
	if commit = p.resolve("HEAD"); commit == start {
		commit = p.Git.Commit(message, nil)
	}
	return commit
}

// move is a push, which open merge requests follow.
func (p *Project) move(by *User, branch, from, to string) {
	if p.Git != nil {
		p.Git.Git("update-ref", "refs/heads/"+branch, to)
	}
	action, name := "pushed", "pushed to"
	if from == "" {
		action, name = "created", "pushed new"
	}
	p.pushes = append(p.pushes, object{
		"id": p.s.nextID(), "project_id": p.ID, "action_name": name, "created_at": p.s.tick(),
		"author": by.json(), "author_id": by.ID, "author_username": by.Login,
		"push_data": object{"action": action, "ref_type": "branch", "ref": branch, "commit_count": 1, "commit_from": orNull(from), "commit_to": to},
	})
	for _, m := range p.s.merges {
		if m.source == p && m.Branch == branch && m.state == opened {
			m.addVersion(to)
			m.systemNote(by, "added 1 commit\n\n<ul><li>"+to[:8]+" - A change</li></ul>\n\n[Compare with previous version]("+m.URL()+"/diffs?start_sha="+from+")")
		}
	}
}

func (s *Server) listPushes(c *call) answer {
	if c.query.Get("action") != "pushed" {
		s.t.Errorf("gitlabtest: the only events here are pushes: %s", c.URL)
	}
	return page(c, sorted(c, c.project.pushes), func(event object) object { return event })
}

func (s *Server) getBranch(c *call) answer {
	name := c.PathValue("branch")
	if tip := c.project.Tip(name); tip != "" {
		return answer{body: object{"name": name, "commit": object{"id": tip}, "protected": slices.Contains(c.project.protected, name), "can_push": c.project.mayPush(c.user, name)}}
	}
	return notFound("Branch")
}

func (s *Server) getFile(c *call) answer {
	p, path := c.project, c.PathValue("path")
	commit := p.resolve(c.query.Get("ref"))
	if commit == "" {
		return notFound("Commit")
	}
	content, err := p.Git.Command("cat-file", "blob", commit+":"+path).Output()
	if err != nil {
		return notFound("File")
	}
	return answer{body: object{"file_path": path, "encoding": "base64", "content": content, "commit_id": commit, "last_commit_id": p.lastChange(commit, path)}}
}

func (p *Project) lastChange(from, path string) string {
	return p.Git.Git("--literal-pathspecs", "rev-list", "--max-count=1", from, "--", path)
}

type fileAction struct {
	Action, Content, Encoding string
	Path                      string `json:"file_path"`
	LastCommit                string `json:"last_commit_id"`
	Executable                bool   `json:"execute_filemode"`
}

// createCommit cannot be told where an existing branch must stand: only that a file must not have changed.
func (s *Server) createCommit(c *call) answer {
	var in struct {
		Branch  string
		Start   string `json:"start_sha"`
		Message string `json:"commit_message"`
		Actions []fileAction
	}
	s.decode(c, &in)
	p := c.project
	tip := p.Tip(in.Branch)
	parent := cmp.Or(tip, p.resolve(in.Start))
	switch {
	case in.Branch == "" || in.Message == "" || len(in.Actions) == 0:
		return invalid("branch, commit_message or actions is missing")
	case !p.mayPush(c.user, in.Branch):
		return refuse(http.StatusForbidden, "403 Forbidden - You are not allowed to push into this branch")
	case tip != "" && in.Start != "":
		return refuse(http.StatusBadRequest, "A branch called '"+in.Branch+"' already exists. Switch to that branch in order to make changes")
	case parent == "":
		return refuse(http.StatusBadRequest, "You can only create or edit files when you are on a branch")
	}
	for _, action := range in.Actions {
		if reason := p.objection(parent, action); reason != "" {
			return refuse(http.StatusBadRequest, reason)
		}
	}
	commit := p.build(parent, in.Message, func(r *gittest.Repo) {
		for _, action := range in.Actions {
			if err := action.apply(r); err != nil {
				s.t.Errorf("gitlabtest: %v", err)
			}
		}
	})
	p.move(c.user, in.Branch, tip, commit)
	return created(object{"id": commit, "short_id": commit[:8], "message": in.Message, "parent_ids": []string{parent}})
}

func (p *Project) objection(parent string, a fileAction) string {
	exists := p.Git.Command("cat-file", "-e", parent+":"+a.Path).Run() == nil
	switch {
	case a.Action != "create" && a.Action != "update":
		return "Unknown action '" + a.Action + "'"
	case a.Action == "create" && exists:
		return "A file with this name already exists"
	case a.Action == "update" && !exists:
		return "A file with this name doesn't exist"
	case a.Action == "update" && a.LastCommit != "" && p.lastChange(a.LastCommit, a.Path) != p.lastChange(parent, a.Path):
		return "The file has changed since you started editing it: " + a.Path
	}
	return ""
}

// apply leaves an existing file's mode as it is.
func (a fileAction) apply(r *gittest.Repo) error {
	if a.Encoding == "base64" {
		content, err := base64.StdEncoding.DecodeString(a.Content)
		if err != nil {
			return err
		}
		a.Content = string(content)
	}
	if r.Write(gittest.Files{a.Path: a.Content}); a.Executable && a.Action == "create" {
		return os.Chmod(r.Path(a.Path), 0o755)
	}
	return nil
}
