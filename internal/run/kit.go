package run

import (
	"context"
	"io/fs"

	"assay/internal/audit"
	"assay/internal/background"
	"assay/internal/check"
	"assay/internal/check/all"
	"assay/internal/command/review"
	"assay/internal/lookup"
	"assay/internal/syntax"
	"assay/internal/tool"
	"assay/internal/tool/mcp"
)

// kit is a review's job with all that lets it read beyond the diff. Nothing in it is
// started or fetched until it is used.
type kit struct {
	runner Runner
	job    review.Job
	// pullRequest is nil for a local change.
	pullRequest *pullRequestRun
	mcp         *mcp.Session
}

func (r Runner) newKit(ctx context.Context, job review.Job, sides trees) *kit {
	private := map[string]bool{}
	var changed []string
	for _, file := range job.Change.Files {
		changed, private[file.Path] = append(changed, file.Path), file.Private != ""
	}
	hidden := func(path string) bool { return private[path] || job.Settings.Repo.Ignore.Match(path) }

	job.Parser = syntax.NewParser()
	job.Code = lookup.New(lookup.Options{Head: sides.head, Base: sides.base, Parser: job.Parser, Hidden: hidden, Changed: changed})
	job.Checkers = all.New(all.Options{Parser: job.Parser})
	job.Head = &check.Snapshot{Files: withheld{sides.head.FS(ctx), hidden}}
	job.Base = &check.Snapshot{Files: withheld{sides.base.FS(ctx), hidden}}
	if depth := job.Settings.Depth; job.Deep && job.Model != nil {
		if depth.Stronger != "" {
			job.Stronger = job.Model.Using(routes(job.Settings.Model, depth.Stronger))
		}
		if depth.Second != "" {
			job.Second = job.Model.Using(routes(job.Settings.Model, depth.Second))
		}
	}

	k := &kit{runner: r, job: job}
	k.job.Equip = k.equip
	return k
}

func (k *kit) equip(ctx context.Context) (equipment review.Equipment, err error) {
	tools, record := tool.Options{Repo: k.job.Code, Secrets: k.job.Secrets}, k.runner.record
	if run := k.pullRequest; run != nil && (k.job.Deep || k.job.Degraded) {
		equipment.Background, equipment.Notes = background.Gather(ctx, run.forge, run.pr, background.Options{
			Gate: run.Host.Gate, OwnChecks: []string{run.Host.Publishing.CheckName, run.Job}, Secrets: k.job.Secrets,
		})
		tools.Issues, record = background.NewIssues(run.forge, run.Host.Gate), run.record
	}
	if !k.job.Deep {
		return equipment, nil
	}

	if !k.job.DryRun {
		if k.mcp, err = mcp.Connect(ctx, k.runner.Host.MCP); err != nil {
			return equipment, err
		}
		tools.Extra, equipment.Notes = k.mcp, append(equipment.Notes, k.mcp.Notes()...)
	}
	tools.Record = func(call audit.ToolCall) error {
		return record(audit.Record{Kind: audit.Called, Head: k.job.Subject.Head, ToolCalls: []audit.ToolCall{call}})
	}
	equipment.Tools = tool.New(tools)
	return equipment, nil
}

func (k *kit) close() {
	if k.mcp != nil {
		k.mcp.Close()
	}
	k.job.Parser.Close()
}

// withheld keeps a model's checkers from files that it may not see. They get an error,
// which neither confirms nor contradicts.
type withheld struct {
	files  fs.FS
	hidden func(path string) bool
}

func (w withheld) Open(name string) (fs.File, error) {
	if w.hidden(name) {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrPermission}
	}
	return w.files.Open(name)
}

// Lstat and ReadLink let a checker refuse a symlink, which could lead to a hidden file.
func (w withheld) Lstat(name string) (fs.FileInfo, error) {
	if w.hidden(name) {
		return nil, &fs.PathError{Op: "lstat", Path: name, Err: fs.ErrPermission}
	}
	return fs.Lstat(w.files, name)
}

func (w withheld) ReadLink(name string) (string, error) {
	return "", &fs.PathError{Op: "readlink", Path: name, Err: fs.ErrPermission}
}
