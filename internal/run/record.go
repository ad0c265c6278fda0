package run

import (
	"cmp"
	"errors"

	"assay/internal/audit"
	"assay/internal/config"
	"assay/internal/report"
)

func (r Runner) record(record audit.Record) error {
	if r.Audit == nil {
		return nil
	}
	return r.Audit.Append(record)
}

func (r *pullRequestRun) recordDecision() error {
	d := r.decision
	return r.record(audit.Record{
		Kind: audit.Decided, Command: string(r.facts.Other), Event: cmp.Or(r.Event.Name, "terminal"), Head: r.facts.Head,
		Requester: cmp.Or(r.facts.Requester.Login, r.Event.Sender.Login), Author: r.pr.Author.Login,
		Decision: cmp.Or(string(d.Outcome), "ignore"), Reason: d.Reason, Grant: d.Grant.Names(),
		VouchedBy: d.VouchedBy, OverriddenBy: d.OverriddenBy, Dismissed: r.dismissed(),
	})
}

func (r *pullRequestRun) recordFailure(err error) error {
	return r.record(audit.Record{Kind: audit.Failed, Event: r.Event.Name, Requester: r.Event.Sender.Login, Head: r.facts.Head, Reason: err.Error()})
}

// recordWith puts each report on the record, with the settings that it went by.
func (result Result) recordWith(record func(audit.Record) error) (err error) {
	if result.Report != nil {
		err = record(result.entry(result.Report, result.Settings))
	}
	for _, output := range result.Outputs {
		err = errors.Join(err, record(result.entry(output.Report, output.view.Settings)))
	}
	return err
}

func (result Result) entry(r *report.Report, settings config.Settings) audit.Record {
	entry := audit.Record{
		Kind: audit.Reviewed, Command: string(r.Command), Base: r.Subject.Base, Head: r.Subject.Head, Policy: result.policy,
		Guidance: r.Guidance, Verdict: string(r.Verdict), Spend: &r.Usage,
	}
	for _, claim := range r.Claims {
		if claim.AcceptedBy != "" {
			entry.Accepted = append(entry.Accepted, claim.Sidecar+"#"+claim.ID+" by "+claim.AcceptedBy)
		}
	}
	for _, s := range settings.Overrides() {
		entry.Settings = append(entry.Settings, audit.Setting{Key: s.Key, Value: s.Value, Source: s.Source})
	}
	return entry
}
