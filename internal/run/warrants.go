package run

import (
	"context"

	"assay/internal/check"
	"assay/internal/check/all"
	"assay/internal/command"
	"assay/internal/command/claims"
	"assay/internal/command/review"
	"assay/internal/config"
	"assay/internal/report"
	"assay/internal/sandbox"
	"assay/internal/syntax"
	"assay/internal/trust"
	"assay/internal/warrant/recheck"
)

// claimRights are what an entry lets a change's claims do. The zero value takes the
// claims from the base, and executes nothing.
type claimRights struct {
	fromHead, tryAdded, execute bool
	// carried is set in a merge queue, where the pull request's verdict covers its claims.
	carried  bool
	accepted map[string]string
	// acceptAt is the head for which a comment can accept a claim, if one can.
	acceptAt string
	// checkout is a work tree whose virtual environment an executing checker may use.
	checkout string
}

// terminalRights take nothing on trust, since the branch at hand may be a stranger's.
func (r Runner) terminalRights(checkout string) claimRights {
	settings := r.Host.Warrants
	return claimRights{fromHead: settings.CheckerTrust == config.TrustHead, tryAdded: true, execute: settings.AllowExec, checkout: checkout}
}

func (r *pullRequestRun) claimRights() claimRights {
	grant := r.decision.Grant
	rights := claimRights{
		fromHead: grant.Allows(trust.HeadClaims), execute: grant.Allows(trust.Execute) && (!r.Terminal || r.Host.Warrants.AllowExec),
		accepted: r.sticky.State.Accepted.For(r.facts.Head), acceptAt: r.facts.Head, carried: r.facts.Trigger == trust.Queued,
	}
	if len(r.Checkouts) > 0 {
		rights.checkout = r.Checkouts[0]
	}
	return rights
}

// examine is the command: the claims, then the rules and the model.
func (r Runner) examine(ctx context.Context, job command.Job, claimsJob claims.Job, rights claimRights, result *Result) error {
	rechecked, recheckErr := r.recheck(ctx, claimsJob, rights, job.Parser)
	var err error
	switch {
	case r.Host.Warrants.Only:
		result.Report, err = unreviewed(ctx, job)
	case r.reviewer != nil:
		result.Report, err = r.reviewer(ctx, job)
	default:
		result.Report, err = review.Run(ctx, job)
	}
	if err != nil {
		return err
	}

	mask := r.redactor(ctx)
	if recheckErr != nil {
		result.Report.Fail(mask(recheckErr.Error()))
	} else if r.Host.Warrants.Only && !rights.carried {
		result.claims = &rechecked
	}
	claims.Reporter{Change: job.Change, Mask: mask, Head: rights.acceptAt}.Report(rechecked, result.Report)
	result.Report.Conclude()
	return ctx.Err()
}

func (r Runner) recheck(ctx context.Context, job claims.Job, rights claimRights, parser *syntax.Parser) (recheck.Result, error) {
	if rights.carried {
		return recheck.Result{}, nil
	}
	settings := r.Host.Warrants
	kind, err := sandbox.ParseKind(string(settings.Sandbox))
	if err != nil {
		return recheck.Result{}, err
	}
	options := all.Options{Parser: parser, Sandbox: sandbox.New(sandbox.Options{Kind: kind, Env: settings.Env, Repository: rights.checkout})}
	if rights.execute && !settings.DenyExec && !r.DryRun {
		if options.Allow = check.RunShell; settings.DenyShell {
			options.Allow = check.RunTests
		}
	}

	job.Checkers, job.Accepted = all.New(options), rights.accepted
	if rights.fromHead && settings.CheckerTrust != config.TrustBase {
		job.Trust = recheck.TrustHead
	}
	job.TryAdded = rights.tryAdded && settings.CheckerTrust == ""
	return claims.Run(ctx, job)
}

// unreviewed is the report of a job that checks warrants alone.
func unreviewed(ctx context.Context, job command.Job) (*report.Report, error) {
	r := &report.Report{Subject: job.Subject}
	r.Subject.AddedLines, r.Subject.RemovedLines = job.Change.Count()
	if _, err := job.Secrets.Scrub(ctx, job.Change); err != nil {
		return nil, err
	}
	for _, file := range job.Change.Files {
		r.Coverage = append(r.Coverage, report.Coverage{Path: file.Path, Status: report.Skipped, Reason: "this job checks warrants alone"})
	}
	return r, nil
}

var claimFailOn = map[config.FailOn]recheck.FailOn{config.FailOnConcern: recheck.FailOnDegraded, config.FailNever: recheck.FailNever}

// Tolerated reports whether a job that checks warrants alone passes under its fail_on.
func (result Result) Tolerated() bool {
	return result.claims != nil && !claimFailOn[result.Settings.FailOn].Fails(result.claims.Exit)
}

// Intolerable reports whether such a job fails.
func (result Result) Intolerable() bool { return result.claims != nil && !result.Tolerated() }
