// Package trust is the gate: one pure function from a policy and facts to a grant.
package trust

import (
	"fmt"
	"strings"

	"assay/internal/forge"
)

// Outcome says what a run goes on to do.
type Outcome string

// The outcomes. The zero value writes nothing.
const (
	Ignore Outcome = ""
	// Reply answers a maintainer, and leaves the verdict alone.
	Reply Outcome = "reply"
	// Deny concludes the check as cancelled.
	Deny Outcome = "deny"
	// Override passes the check with no review.
	Override Outcome = "override"
	Review   Outcome = "review"
	// Run is any other command, which leaves the verdict alone.
	Run Outcome = "run"
	// Apply writes a patch that a maintainer approved.
	Apply Outcome = "apply"
)

// Decision is the gate's answer.
type Decision struct {
	Outcome Outcome
	Grant   Grant
	// Reason says why. Remedy says what a maintainer can do about a refusal.
	Reason, Remedy string
	// VouchedBy and OverriddenBy are logins.
	VouchedBy, OverriddenBy string
	Warnings                []string
}

// Decide answers one request.
func Decide(p Policy, f Facts) Decision {
	d := decide(p, f)
	if d.Outcome == Ignore {
		return d
	}
	d.Grant.head = f.Head
	if d.Outcome == Review && f.Trigger != Queued {
		d.Grant.capabilities = append(d.Grant.capabilities, claimCapabilities(p, f)...)
	}
	if f.Rereading && f.Requester.maintains() && d.Grant.Allows(Spend) {
		d.Grant.capabilities = append(d.Grant.capabilities, Reread)
	} else if f.Rereading && d.Grant.Allows(Spend) {
		d.Warnings = append(d.Warnings, "only someone with write permission can have everything read again")
	}
	if f.Quiet {
		d.Grant = d.Grant.only(Spend, Tools, Count, Execute, HeadClaims, Reread)
	}
	if d.Warnings = append(d.Warnings, p.Warnings(f)...); f.Other != "" {
		return d
	}
	if f.standing(f.Override) == covers {
		d.OverriddenBy = f.Override.By.Login
	} else if f.standing(f.Override) != absent {
		d.Warnings = append(d.Warnings, "the override label does not cover this commit; someone with write permission must apply it again")
	}
	return d
}

// Warnings are what every report must say of the policy itself.
func (p Policy) Warnings(f Facts) []string {
	if p.Off && !f.Private {
		return []string{"the gate is off on a public repository, so anyone can spend its model budget"}
	}
	return nil
}

func decide(p Policy, f Facts) Decision {
	if reason := irrelevance(p, f); reason != "" {
		return Decision{Reason: reason}
	}
	if f.Trigger == Queued {
		return Decision{Outcome: Review, Reason: "the merge queue gets the rules alone", Grant: granting(Check)}
	}
	if f.Dismissing {
		return decideDismissal(p, f)
	}
	if p.Free && (f.Other != "" || f.Applying) {
		return Decision{Reason: "a job that checks warrants alone runs no other command"}
	}
	if f.Applying {
		return decideApplication(f)
	}
	if f.Malformed != "" {
		return reply(f.Malformed, "`/help` lists the commands and their arguments.")
	}
	if f.Trigger == Commanded && !strings.HasPrefix(f.Head, f.Command.Commit) {
		return reply("the commit that you named is not this pull request's head", vouchRemedy(p, f))
	}
	if f.Accepting && (f.standing(f.Command) != covers || f.Command.Commit != f.Head || !f.Acceptable) {
		return reply("a claim is accepted only by someone with write permission who names it and the head's full id, for at most 20 claims",
			fmt.Sprintf("A maintainer can comment `/accept-claim ID %s`.", f.Head))
	}
	automatic := f.Trigger == Automatic || f.Trigger == Relayed
	if automatic && f.standing(f.Override) == covers {
		return Decision{Outcome: Override, Reason: "a maintainer overrode the check for this commit", Grant: granting(Check)}
	}

	switch {
	case p.Free:
		return Decision{Outcome: Review, Reason: "checking warrants costs nothing", Grant: granting(Check, Summary)}
	// The verdict on another diff must not stand. A stranger's change to a side branch had a check of its own.
	case automatic && f.Skipped != "" && f.Retargeted && !f.Quiet && !p.NeedsVouch(f):
		return refuse(f, "its target branch has changed since the last review, and "+f.Skipped, vouchRemedy(p, f))
	case automatic && f.Skipped != "":
		return Decision{Reason: f.Skipped}
	// Only a published review records a head, which is what stops a stranger from buying another.
	case automatic && (f.Other != "" || f.Quiet) && p.NeedsVouch(f):
		return Decision{Reason: "an untrusted change starts nothing but a published review unasked"}
	case f.Other != "":
		return decideOther(p, f, automatic)
	default:
		return decideSpending(p, f, automatic)
	}
}

// decideOther asks of any command what it would of a review, and withholds the verdict.
func decideOther(p Policy, f Facts, automatic bool) Decision {
	if f.Costless {
		return Decision{Outcome: Run, Reason: "the command calls no model", Grant: granting(Post)}
	}
	d := decideSpending(p, f, automatic)
	if d.Outcome == Review {
		d.Outcome, d.Grant = Run, d.Grant.only(Spend, Tools, Patches, Post, Count, Inline, Edit, Label)
	}
	return d
}

// claimCapabilities go to a trusted author in the repository itself. No vouch or
// setting gives them to a fork or a stranger.
func claimCapabilities(p Policy, f Facts) (capabilities []Capability) {
	if f.SameRepo && p.Trusts(f.Author) {
		capabilities = append(capabilities, Execute, HeadClaims)
	}
	if f.Accepting {
		capabilities = append(capabilities, Accept)
	}
	return capabilities
}

func decideSpending(p Policy, f Facts, automatic bool) Decision {
	distrust := distrustOf(p, f)
	if automatic && f.repeats(distrust == "") {
		if !f.Earlier.Complete {
			return refuse(f, "this commit's review was incomplete, and only a maintainer can ask for another", vouchRemedy(p, f))
		}
		return Decision{Reason: "this commit has been reviewed already"}
	}
	if p.Off {
		return withinLedger(f, Decision{Outcome: Review, Reason: "the gate is off", Grant: grantFor(Full, true)})
	}

	vouch, vouched := f.vouch()
	d := admit(p, f, distrust, vouched)
	if d.Outcome != Review {
		return d
	}
	if distrust != "" && vouched {
		d.VouchedBy = vouch.By.Login
	}
	return withinCaps(p.Caps, f, distrust == "" || f.Trigger == Terminal, d)
}

// repeats reports whether an automatic run would only do again what has been done. So
// nobody who is untrusted can buy a second review of one head, or wipe its verdict.
func (f Facts) repeats(trustedAuthor bool) bool {
	vouch, vouched := f.vouch()
	switch {
	case !f.Earlier.Reviewed:
		return false
	case trustedAuthor:
		return f.Trigger == Relayed && f.Earlier.Complete
	default:
		return !vouched || !vouch.At.After(f.Earlier.Approved)
	}
}

func irrelevance(p Policy, f Facts) string {
	switch {
	case f.Trigger == Commanded && !p.Heeds(f.Requester):
		return "the command is not from a trusted person"
	case f.Head == "" || f.Trigger < Automatic || f.Trigger > Queued:
		return "no open pull request has that head"
	case f.Trigger == Terminal || f.Trigger == Queued:
		return ""
	case !f.Open:
		return "the pull request is closed"
	case f.Trigger != Commanded && f.EventHead != f.Head:
		return "the head has moved since the event"
	default:
		return ""
	}
}

// NeedsVouch reports whether a change is untrusted but for a vouch.
func (p Policy) NeedsVouch(f Facts) bool { return distrustOf(p, f) != "" }

// distrustOf says why a change is untrusted, vouches aside. It is empty for a trusted one.
func distrustOf(p Policy, f Facts) string {
	switch {
	case p.Off:
		return ""
	case !p.Trusts(f.Author) && f.Author.Permission == forge.UnknownPermission:
		return "the author's permission could not be looked up"
	case !p.Trusts(f.Author):
		return "the author is not one of this repository's maintainers"
	// Others may be able to push to the fork that a trusted author opened it from.
	case !f.SameRepo && f.Trigger != Terminal && (!p.Trusts(f.Requester) || f.Late && !p.Trusts(f.Pusher)):
		return "the fork was last changed by someone who is not one of this repository's maintainers"
	default:
		return ""
	}
}

// admit applies the policy's two actions; the stricter wins.
func admit(p Policy, f Facts, distrust string, vouched bool) Decision {
	trusted := distrust == "" || vouched
	switch {
	case !f.SameRepo && p.Fork != CommentOnly && p.Fork != Full:
		return refuse(f, "this repository does not review pull requests from forks", "A maintainer can push the change to a branch of this repository.")
	case !trusted && f.Trigger == Commanded && f.standing(f.Command) == unproven:
		return reply("the forge's timestamps do not show that this head came before your command", vouchRemedy(p, f))
	case !trusted && p.Untrusted != CommentOnly && f.Trigger == Commanded:
		return reply("only someone with write permission can vouch for this pull request", vouchRemedy(p, f))
	case !trusted && p.Untrusted != CommentOnly:
		return refuse(f, distrust+labelRemark[f.standing(f.Label)], vouchRemedy(p, f))
	case !trusted:
		return Decision{Outcome: Review, Reason: "comment-only, because " + distrust, Grant: grantFor(CommentOnly, false)}
	case !f.SameRepo && p.Fork != Full:
		return Decision{Outcome: Review, Reason: "comment-only, because the change is from a fork", Grant: grantFor(CommentOnly, true)}
	case distrust != "":
		return Decision{Outcome: Review, Reason: "a maintainer vouched for this commit", Grant: grantFor(Full, true)}
	default:
		return Decision{Outcome: Review, Reason: "the author is trusted", Grant: grantFor(Full, true)}
	}
}

var labelRemark = map[standing]string{
	notAMaintainer: ", and the approval label is not known to be from someone with write permission",
	otherCommit:    ", and the approval label was for another commit",
	unproven:       ", and the approval label is not known to have come after this commit",
}

func vouchRemedy(p Policy, f Facts) string {
	if f.Other != "" && !p.Vouching.replacesComments(f) {
		return fmt.Sprintf("A maintainer who has read this commit can name it, as in `/%s %s`.", f.Other, f.Head)
	}
	return "A maintainer who has read this commit can start its review by " + p.HowToVouch(f) + "."
}

func granting(capabilities ...Capability) Grant { return Grant{capabilities: capabilities} }

func grantFor(action Action, trusted bool) Grant {
	g := granting(Spend, Check, Summary, RemoveAutomerge, Post, Count)
	if trusted {
		g.capabilities = append(g.capabilities, Inline, Resolve, Edit, Label)
	}
	if g.reduced = action != Full; !g.reduced {
		g.capabilities = append(g.capabilities, Tools, Patches)
	}
	return g
}

func reply(reason, remedy string) Decision {
	return Decision{Outcome: Reply, Reason: reason, Remedy: remedy, Grant: granting(Answer)}
}

// refuse never lets a request that is turned down cost a head its verdict.
func refuse(f Facts, reason, remedy string) Decision {
	switch {
	case f.Other == "" && !f.Earlier.Reviewed && !f.CheckTaken:
		return Decision{Outcome: Deny, Reason: reason, Remedy: remedy, Grant: granting(Check, Summary)}
	case f.Trigger == Commanded:
		return reply(reason, remedy)
	default:
		return Decision{Reason: reason, Remedy: remedy}
	}
}
