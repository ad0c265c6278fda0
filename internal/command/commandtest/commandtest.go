// Package commandtest makes a command's job for tests, from real git and a fake model.
package commandtest

import (
	"context"
	"net/url"
	"testing"
	"time"

	"assay/internal/budget"
	"assay/internal/check"
	"assay/internal/check/all"
	"assay/internal/command"
	"assay/internal/config"
	"assay/internal/diff"
	"assay/internal/git"
	"assay/internal/git/gittest"
	"assay/internal/lookup"
	"assay/internal/model"
	"assay/internal/model/modeltest"
	"assay/internal/model/openai"
	"assay/internal/report"
	"assay/internal/secret"
	"assay/internal/syntax"
)

// A parser starts the test binary again as its child, which must not run the tests.
func init() { syntax.ServeIfChild() }

// Job returns the job for a change from base to head. Each is a whole tree, so a file that
// head lacks is deleted. Settings come from base. With no server, the job has no model.
func Job(t testing.TB, base, head gittest.Files, server *modeltest.Server) command.Job {
	t.Helper()
	ctx, repo := t.Context(), gittest.New(t)
	from := git.ID(repo.Commit("Start", base))
	for name := range base {
		repo.Remove(name)
	}
	to := git.ID(repo.Commit("Make the change", head))

	local, err := git.Open(ctx, repo.Dir)
	must(t, err)
	t.Cleanup(func() { must(t, local.Close()) })
	parser := syntax.NewParser()
	t.Cleanup(parser.Close)
	before, after := local.Tree(from), local.Tree(to)
	job := command.Job{
		Change: &diff.Change{}, Subject: report.Subject{Base: string(from), Head: string(to), BaseName: "main", HeadName: "HEAD"},
		Policy: policy{before, local.Store, from}, Settings: settings(t, before), Secrets: secret.NewScanner(secret.NewMasker()),
		Parser: parser, Checkers: all.New(all.Options{Parser: parser}), Head: &check.Snapshot{Files: after.FS(ctx)}, Base: &check.Snapshot{Files: before.FS(ctx)},
	}
	ignored := job.Settings.Repo.Ignore.Match
	job.Change.Commits, err = local.Commits(ctx, from, to)
	must(t, err)
	job.Change.Files, err = local.Files(ctx, from, to, ignored)
	must(t, err)
	var changed []string
	for _, file := range job.Change.Files {
		changed = append(changed, file.Path)
	}
	job.Code = lookup.New(lookup.Options{Head: after, Base: before, Parser: parser, Hidden: ignored, Changed: changed})

	if server == nil {
		job.NoModel = "no model is set"
	} else {
		job.Model = Client(t, server, job.Settings.Ceiling)
	}
	return job
}

// Client asks server within a ceiling, and never tries again after a failure.
func Client(t testing.TB, server *modeltest.Server, ceiling budget.Ceiling) *model.Client {
	t.Helper()
	address, err := url.Parse(server.URL)
	must(t, err)
	route := model.Route{Name: modelName, Provider: openai.New(openai.Options{BaseURL: address, Model: modelName})}
	return model.NewClient(model.Options{Routes: []model.Route{route}, Budget: budget.New(ceiling), Timeout: time.Minute})
}

const modelName = "test-model"

func settings(t testing.TB, base *git.Tree) config.Settings {
	host, err := config.LoadHost("", nil, nil)
	must(t, err)
	repo, err := config.LoadRepo(base, "main")
	must(t, err)
	combined, err := config.Combine(host, repo)
	must(t, err)
	combined.Model.Name = modelName
	return combined
}

type policy struct {
	*git.Tree
	store  *git.Store
	commit git.ID
}

func (p policy) Marked(ctx context.Context, attribute string, paths []string) (map[string]bool, error) {
	return p.store.Marked(ctx, p.commit, attribute, paths)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
