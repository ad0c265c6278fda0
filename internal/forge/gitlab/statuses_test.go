package gitlab

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"assay/internal/forge"
	"assay/internal/forge/gitlab/gitlabtest"
	"assay/internal/git/gittest"
)

var (
	failing = gitlabtest.Job{Name: "test", State: "failed", Log: "section_start:1:run\r\x1b[0K\x1b[31;1mERROR\x1b[0;m: no\r\n"}
	passing = gitlabtest.Job{Name: "test", State: "success"}
	sources = []string{gitlabtest.BranchPipeline, gitlabtest.MergeRequestPipeline}
)

// check starts one, and returns what concludes it.
func (s scene) check(t *testing.T) (finish func(forge.Conclusion) error, err error) {
	check := forge.Check{Commit: s.mr.Head(), Name: "Assay", Number: s.mr.Number}
	id, err := s.bot.Writer().StartCheck(t.Context(), check)
	return func(conclusion forge.Conclusion) error {
		return s.bot.Writer().FinishCheck(t.Context(), id, check, forge.CheckResult{Conclusion: conclusion, Outcome: "assay:done"}, text("Done"))
	}, err
}

func TestAStatusJoinsThePipelineThatCounts(t *testing.T) {
	s := newScene(t, gitlabtest.Proposal{})
	for _, source := range sources {
		s.mr.RunPipeline(gitlabtest.BranchPipeline, passing)
		s.mr.RunPipeline(source, failing)
		is(t, "finish", must(s.check(t))(forge.Success), nil)
		equal(t, "mergeable after a failed "+source, s.mr.Mergeable(), false)

		s.mr.RunPipeline(source, passing)
		for conclusion, want := range map[forge.Conclusion]bool{forge.Neutral: true, forge.Failure: false, forge.Cancelled: false, forge.TimedOut: false} {
			finish := must(s.check(t))
			equal(t, "mergeable while it runs", s.mr.Mergeable(), false)
			is(t, "finish", finish(conclusion), nil)
			equal(t, fmt.Sprint("mergeable after ", conclusion), s.mr.Mergeable(), want)
		}
	}
}

func TestAResultFollowsAPipelineThatStartedMeanwhile(t *testing.T) {
	s := newScene(t, gitlabtest.Proposal{})
	finish := must(s.check(t))
	for _, source := range []string{sources[1], sources[1], sources[0], sources[0], sources[1]} {
		newer := s.mr.RunPipeline(source, failing)
		is(t, "finish", finish(forge.Success), nil)
		equal(t, "mergeable", s.mr.Mergeable(), false)
		equal(t, "where the result is", last(s.Statuses(s.mr.Head())).Pipeline.ID, newer.ID)
		s.mr.RunPipeline(source, passing)
		finish = must(s.check(t))
	}
	is(t, "finish", finish(forge.Success), nil)
	s.mr.RunPipeline(gitlabtest.BranchPipeline, failing)
	finish = must(s.check(t))
	s.mr.RunPipeline(gitlabtest.MergeRequestPipeline, passing)
	is(t, "finish", finish(forge.Success), nil)
	equal(t, "the newer pipeline still counts", s.mr.Mergeable(), true)

	finish = must(s.check(t))
	old := s.mr.Head()
	s.mr.Push(s.dev, gittest.Files{"c.txt": "c\n"})
	is(t, "finish after a push", finish(forge.Cancelled), nil)
	equal(t, "the old head's", last(s.Statuses(old)).State, "canceled")
}

func TestAStatusNeverStandsInForThePipeline(t *testing.T) {
	s := newScene(t, gitlabtest.Proposal{})
	s.mr.RunPipeline(gitlabtest.BranchPipeline, passing)
	s.mr.Push(s.dev, gittest.Files{"c.txt": "c\n"})
	is(t, "none for this head", errOf(s.check(t)), errNoPipeline)
	s.mr.RunPipeline(gitlabtest.BranchPipeline)
	is(t, "skipped", errOf(s.check(t)), errNoJobs)
	s.mr.RunPipeline(gitlabtest.BranchPipeline, gitlabtest.Job{Name: "Assay", State: "running"})
	is(t, "a job of the same name", errOf(s.check(t)), errors.ErrUnsupported)
	equal(t, "statuses", len(s.Statuses(s.mr.Head())), 0)

	s.mr.Push(s.dev, gittest.Files{"d.txt": "d\n"})
	s.bot.wait = func(context.Context, time.Duration) error {
		s.mr.RunPipeline(gitlabtest.MergeRequestPipeline, passing)
		return nil
	}
	is(t, "one that comes a moment late", errOf(s.check(t)), nil)
}

func TestAForkGetsAStatusOnlyInTheProjectsOwnPipeline(t *testing.T) {
	s := newScene(t, gitlabtest.Proposal{Fork: true})
	is(t, "no pipeline", errOf(s.check(t)), errInFork)
	s.mr.RunPipeline(gitlabtest.MergeRequestPipeline, failing)
	is(t, "in the fork", errOf(s.check(t)), errInFork)
	s.mr.RunPipelineInParent(passing)
	is(t, "finish", must(s.check(t))(forge.Failure), nil)
	equal(t, "mergeable", s.mr.Mergeable(), false)
}

func TestPipelinesThatAStatusWouldTurnGreen(t *testing.T) {
	head := strings.Repeat("a", 40)
	for pipeline, want := range map[string]error{
		`"sha":"b","ref":"refs/merge-requests/1/merge","status":"failed"`:     errOfMerge,
		`"sha":"b","ref":"refs/merge-requests/1/train","status":"running"`:    errOfMerge,
		`"sha":"HEAD","ref":"fix","status":"running","yaml_errors":"no jobs"`: errNoJobs,
		`"sha":"HEAD","ref":"fix","status":"failed"`:                          errNoJobs,
	} {
		mr := strings.ReplaceAll(`{"iid":1,"state":"opened","sha":"HEAD","source_project_id":1,"target_project_id":1,"head_pipeline":{"id":5,"project_id":1,`+pipeline+`}}`, "HEAD", head)
		c := canned(t, map[string]string{
			"P/merge_requests/1": mr, "P/repository/commits/" + head + "/statuses": "[]",
		})
		is(t, pipeline, errOf(c.Writer().StartCheck(t.Context(), forge.Check{Commit: head, Name: "Assay", Number: 1})), want)
	}
}

func TestOnlyJobsHaveLogs(t *testing.T) {
	s := newScene(t, gitlabtest.Proposal{})
	s.mr.RunPipeline(gitlabtest.BranchPipeline, failing)
	is(t, "finish", must(s.check(t))(forge.Failure), nil)
	runs := must(s.bot.CheckRuns(t.Context(), s.mr.Head()))
	equal(t, "logs", []bool{runs[0].HasLog, runs[1].HasLog}, []bool{false, true})
	equal(t, "the log", must(s.bot.JobLog(t.Context(), runs[1].ID)), "ERROR: no")
}

func TestAProtectedBranchCostsOnlyTheStatus(t *testing.T) {
	s := newScene(t, gitlabtest.Proposal{})
	s.Project.Protect(s.mr.Branch)
	is(t, "a developer's", errOf(s.check(t)), errProtected)
	s.bot = must(New(optionsFor(s.Server, s.ReadOnlyToken)))
	is(t, "with a token that cannot comment either", errOf(s.check(t)), forge.ErrForbidden)
}
