package trust

import "fmt"

// withinCaps turns a review down once a cap is reached, and otherwise holds it to
// what the pull request has left.
func withinCaps(caps Caps, f Facts, trustedAuthor bool, d Decision) Decision {
	const later = "A maintainer can ask again in an hour, or raise the cap."
	const raise = "A maintainer can raise the cap."

	var spent Spent
	switch {
	case f.Spent != nil:
		spent = *f.Spent
	case caps.Any() && trustedAuthor:
		d.Warnings = append(d.Warnings, "earlier runs could not be counted, so the caps across runs were not applied")
	case caps.Any():
		return refuse(f, "earlier runs could not be counted against this repository's caps", "A maintainer can find the cause in the job's log.")
	}

	switch {
	case caps.RunsPerHour > 0 && spent.RunsThisHour >= caps.RunsPerHour:
		return refuse(f, fmt.Sprintf("this repository has reached its cap on reviews in an hour (%d)", caps.RunsPerHour), later)
	case caps.RunsPerAuthorPerHour > 0 && spent.AuthorRunsThisHour >= caps.RunsPerAuthorPerHour:
		return refuse(f, fmt.Sprintf("this author has reached the cap on reviews in an hour (%d)", caps.RunsPerAuthorPerHour), later)
	case caps.TokensPerPullRequest > 0 && spent.Tokens >= caps.TokensPerPullRequest:
		return refuse(f, fmt.Sprintf("this pull request has reached its cap of %d tokens", caps.TokensPerPullRequest), raise)
	case caps.USDPerPullRequest > 0 && spent.USD >= caps.USDPerPullRequest:
		return refuse(f, fmt.Sprintf("this pull request has reached its cap of %.2f USD", caps.USDPerPullRequest), raise)
	}
	d.Grant.left.Tokens = max(caps.TokensPerPullRequest-spent.Tokens, 0)
	d.Grant.left.USD = max(caps.USDPerPullRequest-spent.USD, 0)
	return withinLedger(f, d)
}

// withinLedger turns a review down when the server's ledger would, whether or not the gate is on.
func withinLedger(f Facts, d Decision) Decision {
	if f.Spent != nil && f.Spent.Refusal != nil {
		return refuse(f, f.Spent.Refusal.Reason, f.Spent.Refusal.Remedy)
	}
	return d
}
