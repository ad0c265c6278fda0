package trust

// decideDismissal never grants spending, so a dismissal can only recompute the verdict
// of a head that has one.
func decideDismissal(p Policy, f Facts) Decision {
	switch {
	case p.Free:
		return Decision{Reason: "a job that checks warrants alone has no finding of a model's"}
	case !f.Requester.maintains():
		return reply("only someone with write permission can dismiss a finding", "A maintainer can comment `/dismiss ID`.")
	case !f.Earlier.Reviewed:
		return reply("no review of this commit is on record, and a dismissal does not start one", vouchRemedy(p, f))
	case !f.Dismissable:
		return reply("`/dismiss` takes only the ids of a model's open findings, as the summary shows them",
			"A rule's finding is waived in `.assay.toml` on the default branch, and a broken claim is accepted with `/accept-claim ID SHA`.")
	default:
		return Decision{Outcome: Review, Reason: "a maintainer dismissed findings", Grant: granting(Dismiss, Check, Summary, Resolve)}
	}
}
