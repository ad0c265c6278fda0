package run

import (
	"context"
	"slices"
	"sync"

	"assay/internal/audit"
	"assay/internal/background"
	"assay/internal/check"
	"assay/internal/check/all"
	"assay/internal/command"
	commands "assay/internal/command/all"
	"assay/internal/lookup"
	"assay/internal/outside"
	"assay/internal/slash"
	"assay/internal/syntax"
	"assay/internal/tool"
	"assay/internal/tool/mcp"
)

// kit is the job that a run's commands share, with all that lets it read beyond the diff. Nothing in it is
// started or fetched until it is used.
type kit struct {
	runner Runner
	job    command.Job
	// pullRequest is nil for a local change.
	pullRequest *pullRequestRun
	mcp         *mcp.Session

	equipping sync.Once
	equipment command.Equipment
	equipErr  error
}

func (r Runner) newKit(ctx context.Context, job command.Job, sides trees) *kit {
	private := map[string]bool{}
	var changed []string
	for _, file := range job.Change.Files {
		changed, private[file.Path] = append(changed, file.Path), file.Private != ""
	}
	hidden := func(path string) bool { return private[path] || job.Settings.Repo.Ignore.Match(path) }

	if job.Parser = syntax.NewParser(); r.turn != nil {
		r.turn.parser = job.Parser
	}
	job.Code = lookup.New(lookup.Options{Head: sides.head, Base: sides.base, Parser: job.Parser, Hidden: hidden, Changed: changed})
	job.Checkers = all.New(all.Options{Parser: job.Parser})
	job.Head = &check.Snapshot{Files: withheld{sides.head.FS(ctx), hidden}}
	job.Base = &check.Snapshot{Files: withheld{sides.base.FS(ctx), hidden}}
	if depth := job.Settings.Depth; job.Deep && job.Model != nil {
		if depth.Stronger != "" {
			job.Stronger = job.Model.Using(r.watch(routes(job.Settings.Model, depth.Stronger)))
		}
		if depth.Second != "" {
			job.Second = job.Model.Using(r.watch(routes(job.Settings.Model, depth.Second)))
		}
	}

	k := &kit{runner: r, job: job}
	k.job.Equip = k.equip
	return k
}

// reach lets the commands read what the host allows from outside the repository.
func (k *kit) reach(options outside.Options) {
	options.Settings, options.Secrets, options.Cache = k.job.Settings, k.job.Secrets, k.runner.Cache
	k.job.Outside = outside.Once(options)
}

// jobFor gives a command its own copy of the change, and the settings that its arguments make.
func (k *kit) jobFor(order slash.Order) (command.Job, error) {
	job := k.job
	if job.Change != nil {
		job.Change = job.Change.Clone()
	}
	job.Request.Text = order.Text
	settings, err := job.Settings.With(order)
	if err != nil {
		return job, err
	}
	job.Settings = settings
	if chosen, _ := commands.Find(order.Name); chosen.Light && job.Model != nil && settings.Model.Weak != "" {
		job.Model = job.Model.Using(k.runner.watch(routes(settings.Model, append([]string{settings.Model.Weak}, settings.Model.Fallbacks...)...)))
	}
	return job, nil
}

// equip does its work for the first command that asks.
func (k *kit) equip(ctx context.Context) (command.Equipment, error) {
	k.equipping.Do(func() { k.equipment, k.equipErr = k.gather(ctx) })
	return k.equipment, k.equipErr
}

func (k *kit) gather(ctx context.Context) (equipment command.Equipment, err error) {
	if equipment, err = k.job.Outside(ctx); err != nil {
		return equipment, err
	}
	tools, record := tool.Options{Repo: k.job.Code, Secrets: k.job.Secrets}, k.runner.record
	if run := k.pullRequest; run != nil && (k.job.Deep || k.job.Degraded) {
		items, notes := background.Gather(ctx, run.forge, run.pr, background.Options{
			Gate: run.Host.Gate, OwnChecks: []string{run.Host.Publishing.CheckName, run.Job}, Secrets: k.job.Secrets,
		})
		equipment.Background, equipment.Notes = slices.Concat(equipment.Background, items), slices.Concat(equipment.Notes, notes)
	}
	if run := k.pullRequest; run != nil {
		equipment.Issues = background.NewIssues(run.forge, run.Host.Gate)
		tools.Issues, record = equipment.Issues, run.record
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
	if k.job.Parser != nil {
		k.job.Parser.Close()
	}
}
