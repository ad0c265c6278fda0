package gitlabtest

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// The sources of a pipeline. A status that finds none to join makes an external one.
const (
	BranchPipeline       = "push"
	MergeRequestPipeline = "merge_request_event"
	externalPipeline     = "external"
)

// Pipeline is a set of jobs and statuses on one commit.
type Pipeline struct {
	ID int64

	project          *Project
	source, sha, ref string
	jobs             []*Job
}

// Job is a job of GitLab's own CI, or with External a commit status.
type Job struct {
	// State is "pending", "running", "success", "failed", "canceled" or "skipped".
	Name, State, Log string

	// The server sets the rest.
	ID                       int64
	Author, Description, URL string
	External                 bool
	Pipeline                 *Pipeline

	author    *User
	retried   bool
	createdAt time.Time
}

// RunPipeline runs jobs on the head. As on GitLab, that is in the fork for a fork's merge request.
func (m *MergeRequest) RunPipeline(source string, jobs ...Job) *Pipeline {
	return m.runPipeline(m.source, source, jobs)
}

// RunPipelineInParent is what a member does to run a fork's merge request in the project itself.
func (m *MergeRequest) RunPipelineInParent(jobs ...Job) *Pipeline {
	return m.runPipeline(m.s.Project, MergeRequestPipeline, jobs)
}

func (m *MergeRequest) runPipeline(in *Project, source string, jobs []Job) *Pipeline {
	defer m.s.lock()()
	ref := m.Branch
	if source == MergeRequestPipeline {
		ref = m.ref()
	}
	m.headPipeline = in.addPipeline(source, m.head(), ref)
	for _, job := range jobs {
		m.headPipeline.add(m.author, job)
	}
	return m.headPipeline
}

// Mergeable reports whether the setting "Pipelines must succeed" lets it merge.
func (m *MergeRequest) Mergeable() bool {
	defer m.s.lock()()
	p := m.headPipeline
	return p != nil && p.sha == m.head() && p.state() == "success"
}

// Statuses lists the statuses that were posted on a commit, oldest first.
func (s *Server) Statuses(commit string) []Job {
	defer s.lock()()
	return each(s.jobs(func(j *Job) bool { return j.External && j.Pipeline.sha == commit }), func(j *Job) Job { return *j })
}

func (s *Server) jobs(keep func(*Job) bool) (jobs []*Job) {
	for _, p := range s.pipelines {
		jobs = append(jobs, filter(p.jobs, keep)...)
	}
	slices.SortFunc(jobs, func(a, b *Job) int { return cmp.Compare(a.ID, b.ID) })
	return jobs
}

func (p *Project) addPipeline(source, sha, ref string) *Pipeline {
	pipeline := &Pipeline{ID: p.s.nextID(), project: p, source: source, sha: sha, ref: ref}
	p.s.pipelines = append(p.s.pipelines, pipeline)
	return pipeline
}

// add puts a job in the place of any earlier one of its name.
func (p *Pipeline) add(by *User, job Job) *Job {
	for _, earlier := range p.jobs {
		earlier.retried = earlier.retried || earlier.Name == job.Name
	}
	job.ID, job.Pipeline, job.author, job.Author, job.createdAt = p.project.s.nextID(), p, by, by.Login, p.project.s.tick()
	p.jobs = append(p.jobs, &job)
	return &job
}

func (p *Pipeline) state() string {
	for _, state := range []string{"running", "pending", "failed", "canceled", "success"} {
		if slices.ContainsFunc(p.jobs, func(j *Job) bool { return !j.retried && j.State == state }) {
			return state
		}
	}
	return "skipped"
}

func (p *Pipeline) json() object {
	return object{
		"id": p.ID, "project_id": p.project.ID, "sha": p.sha, "ref": p.ref, "status": p.state(), "source": p.source,
		"web_url": fmt.Sprint(p.project.url(), "/-/pipelines/", p.ID),
	}
}

func (j *Job) json() object {
	return object{
		"id": j.ID, "sha": j.Pipeline.sha, "ref": j.Pipeline.ref, "pipeline_id": j.Pipeline.ID, "name": j.Name, "status": j.State,
		"description": orNull(j.Description), "target_url": orNull(j.URL), "allow_failure": false, "author": j.author.json(), "created_at": j.createdAt,
	}
}

func (s *Server) listPipelines(c *call) answer {
	return page(c, reversed(filter(s.pipelines, func(p *Pipeline) bool { return p.project == c.project })), (*Pipeline).json)
}

func (s *Server) getPipeline(c *call) answer {
	if p := find(s.pipelines, func(p *Pipeline) bool { return p.project == c.project && c.is("pipeline", p.ID) }); p != nil {
		return answer{body: p.json()}
	}
	return absent
}

func (s *Server) listJobs(c *call) answer {
	return page(c, reversed(s.jobs(func(j *Job) bool {
		return j.Pipeline.project == c.project && c.is("pipeline", j.Pipeline.ID) && !j.External && !j.retried
	})), (*Job).json)
}

func (s *Server) getTrace(c *call) answer {
	if jobs := s.jobs(func(j *Job) bool { return j.Pipeline.project == c.project && c.is("job", j.ID) && !j.External }); len(jobs) > 0 {
		return answer{body: jobs[0].Log}
	}
	return absent
}

// listStatuses shows CI's jobs too.
func (s *Server) listStatuses(c *call) answer {
	if s.Project.resolve(c.PathValue("sha")) == "" {
		return notFound("Commit")
	}
	jobs := s.jobs(func(j *Job) bool {
		p := j.Pipeline
		return p.project == c.project && p.sha == c.PathValue("sha") && (!j.retried || c.query.Get("all") == "true") &&
			c.allows("name", j.Name) && c.allows("pipeline_id", strconv.FormatInt(p.ID, 10))
	})
	return page(c, jobs, (*Job).json)
}

type statusRequest struct {
	State, Name, Ref, Description string
	URL                           string `json:"target_url"`
	Pipeline                      int64  `json:"pipeline_id"`
}

func (s *Server) createStatus(c *call) answer {
	const maxLength = 255
	var in statusRequest
	s.decode(c, &in)
	sha := s.Project.resolve(c.PathValue("sha"))
	pipeline := find(reversed(s.pipelines), func(p *Pipeline) bool {
		return p.project == c.project && p.sha == sha && cmp.Or(in.Ref, p.ref) == p.ref && cmp.Or(in.Pipeline, p.ID) == p.ID
	})
	switch {
	case !slices.Contains([]string{"pending", "running", "success", "failed", "canceled", "skipped"}, in.State):
		return invalid("state does not have a valid value")
	case c.project.level(c.user) < Developer:
		return forbidden
	case sha == "":
		return notFound("Commit")
	case pipeline != nil:
		in.Ref = pipeline.ref
	case in.Pipeline != 0:
		return notFound("Pipeline for pipeline_id, sha and ref")
	case in.Ref == "":
		in.Ref, _, _ = strings.Cut(s.Project.Git.Git("branch", "--format=%(refname:short)", "--contains", sha), "\n")
	}
	switch {
	case in.Ref == "":
		return notFound("References for commit")
	case !c.project.mayPush(c.user, in.Ref):
		return forbidden
	case utf8.RuneCountInString(in.Description) > maxLength:
		return refuse(http.StatusBadRequest, object{"description": []string{"is too long (maximum is 255 characters)"}})
	case pipeline == nil:
		pipeline = c.project.addPipeline(externalPipeline, sha, in.Ref)
	}
	// This is the masking: whatever the head's pipeline was, it is now the one that has the status.
	for _, m := range s.merges {
		if m.source == c.project && m.Branch == in.Ref && m.head() == sha {
			m.headPipeline = pipeline
		}
	}
	return pipeline.setStatus(c.user, in)
}

// setStatus moves the poster's unfinished status of that name on, or else adds one.
func (p *Pipeline) setStatus(by *User, in statusRequest) answer {
	name := cmp.Or(in.Name, "default")
	if slices.ContainsFunc(p.jobs, func(j *Job) bool { return !j.External && j.Name == name }) {
		return refuse(http.StatusBadRequest, object{"name": []string{"has already been taken"}})
	}
	job := find(p.jobs, func(j *Job) bool {
		return j.Name == name && j.author == by && (j.State == "pending" || j.State == "running")
	})
	switch {
	case job == nil:
		job = p.add(by, Job{Name: name, External: true})
	case in.State == "pending":
		return refuse(http.StatusBadRequest, "Cannot transition status via :enqueue from :"+job.State)
	case in.State == job.State:
		return refuse(http.StatusBadRequest, "Cannot transition status via :run from :running")
	}
	job.State, job.Description, job.URL = in.State, cmp.Or(in.Description, job.Description), cmp.Or(in.URL, job.URL)
	return created(job.json())
}
