// Package run is the one way through Assay. Every entry turns what it was given
// into a request here, and shows the result.
package run

import (
	"context"

	"assay/internal/audit"
	"assay/internal/budget"
	"assay/internal/command"
	"assay/internal/command/assess"
	"assay/internal/config"
	"assay/internal/diff"
	"assay/internal/forge"
	"assay/internal/git"
	"assay/internal/outside"
	"assay/internal/report"
	"assay/internal/safetext"
	"assay/internal/saved"
	"assay/internal/secret"
	"assay/internal/slash"
	"assay/internal/trust"
	"assay/internal/warrant/recheck"
)

// Runner runs commands under one host's settings.
type Runner struct {
	Host config.Host
	// Masker knows the host's credentials, and learns those found in a change.
	Masker *secret.Masker
	// Warn receives lines for the log, and Progress the count of model calls.
	Warn     func(line string)
	Progress func(done, total int)
	// Audit may be nil for a run that publishes nothing.
	Audit *audit.Log
	// Ledger keeps the ceilings that runs share. It is nil outside the server.
	Ledger budget.Ledger
	// DryRun calls no model, and writes nothing.
	DryRun bool
	// Unattended is set in CI, where nobody would notice that no model is set.
	Unattended bool
	// Shared is nil in a process that makes one run. A server gives every run the same, and a Masker of its own.
	Shared *Shared
	// Cache keeps fetched files between runs. It may be nil.
	Cache *git.Cache

	// tab is a pull request's account with the Ledger.
	tab budget.Tab
	// turn and outages are one run's, on a server.
	turn    *turn
	outages *outages
	// reviewer takes the place of [review.Run] on a pull request.
	reviewer func(context.Context, command.Job) (*report.Report, error)
}

// Result is what came of a request.
type Result struct {
	// Report is nil when nothing was reviewed or denied.
	Report *report.Report
	// Outputs are those of the other commands.
	Outputs  []Output
	Settings config.Settings
	Decision trust.Decision
	// About is set for a pull request, however the run ended.
	About About
	// Conclusion is that of the check that was published, if any.
	Conclusion forge.Conclusion
	// Plan is what a request to save gives, and Pending shows the writes that it would lead to.
	Plan    saved.Plan
	Pending safetext.Markdown

	// policy is the commit that the settings came from.
	policy string
	// change is the review's, masked. It is nil if it could not be read.
	change *diff.Change
	// claims is set by a job that checks warrants alone.
	claims *recheck.Result
	// settingsErr is a wrong setting, which is published as a failure and then returned.
	settingsErr error
	// published is set when the reports went out as they are, though there is an error.
	published bool
}

// Local runs a command on a change in a repository on this machine. Whoever runs it is the
// host, so there is no gate.
func (r Runner) Local(ctx context.Context, target LocalTarget, order slash.Order) (Result, error) {
	repo, err := openLocal(ctx, target)
	if err != nil {
		return Result{}, err
	}
	defer repo.Close()

	settings, err := r.settings(repo.policy)
	if err != nil {
		return Result{}, err
	}
	snapshot, err := repo.snapshot(ctx, settings.Repo.Ignore.Match)
	if err != nil {
		return Result{}, err
	}
	for _, note := range settings.Notes {
		r.Warn(note)
	}
	result := Result{Settings: settings, policy: string(repo.policy.commit)}
	kit := r.newKit(ctx, r.job(snapshot, settings), repo.trees(snapshot))
	defer kit.close()
	kit.reach(outside.Options{Checkouts: []string{repo.WorkDir()}})
	job, err := kit.jobFor(order)
	if err == nil && order.Name == slash.Review {
		err = r.examine(ctx, job, repo.claimsJob(snapshot), r.terminalRights(repo.WorkDir()), &result)
		if err == nil && assesses(job) {
			assess.Compute(result.Report, job.Change, job.Settings.Commands.Review)
		}
	} else if err == nil {
		result.Outputs, err = []Output{r.perform(ctx, order.Name, job, nil, nil)}, ctx.Err()
	}
	if err != nil {
		return Result{}, err
	}
	return result, result.recordWith(r.record)
}

// LocalSettings returns the settings that Local would go by.
func (r Runner) LocalSettings(ctx context.Context, target LocalTarget) (config.Settings, error) {
	repo, err := openLocal(ctx, target)
	if err != nil {
		return config.Settings{}, err
	}
	defer repo.Close()
	return r.settings(repo.policy)
}

func (r Runner) settings(p policy) (config.Settings, error) {
	repo, err := config.LoadRepo(p, p.name)
	if err != nil {
		return config.Settings{}, err
	}
	return config.Combine(r.Host, repo)
}

func (r Runner) job(s snapshot, settings config.Settings) command.Job {
	job := command.Job{
		Change: s.change, Subject: s.subject, Policy: s.policy, Settings: settings,
		Secrets: secret.NewScanner(r.Masker), DryRun: r.DryRun, Progress: r.Progress, Deep: settings.Depth.Mode == config.Deep,
	}
	switch m := settings.Model; {
	case settings.RulesOnly:
		job.RulesOnly, job.NoModel = true, "only the rules were asked for"
	case m.Name == "" && r.Unattended:
		job.NoModel = "no model is set; set ASSAY_MODEL and its key, or ASSAY_RULES_ONLY=true to run the rules alone"
	case m.Name == "":
		job.RulesOnly, job.NoModel = true, "set ASSAY_MODEL to add one"
	case m.MissingKey != "" && !r.DryRun:
		job.NoModel = "the model has no key; set " + m.MissingKey + m.KeyAdvice
	default:
		job.Model = r.ModelClient(settings).Using(r.watch(routes(m, m.Names()...)))
	}
	return job
}
