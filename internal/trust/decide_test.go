package trust

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"assay/internal/budget"
	"assay/internal/forge"
)

var (
	head, other = strings.Repeat("a", 40), strings.Repeat("b", 40)
	pushed      = time.Date(2025, 1, 1, 12, 0, 0, 0, time.UTC)
	before      = pushed.Add(-time.Minute)
	after       = pushed.Add(time.Minute)

	member        = account("member", "MEMBER", forge.UnknownPermission)
	privateMember = account("private", "CONTRIBUTOR", forge.CanWrite)
	triager       = account("triager", "NONE", forge.CannotWrite)
	stranger      = account("stranger", "NONE", forge.CannotWrite)
	unknown       = account("unknown", "", forge.UnknownPermission)
	bot           = Account{User: forge.User{Login: "helper[bot]"}, Permission: forge.CanWrite}
)

func account(login, association string, permission forge.Permission) Account {
	return Account{forge.User{Login: login, Person: true, Association: association}, permission}
}

// A step changes the default policy, or the facts of a member's push to an open pull request.
type step func(*Policy, *Facts)

func by(a Account) step { return func(_ *Policy, f *Facts) { f.Author, f.Requester = a, a } }
func pushedBy(a Account) step {
	return func(_ *Policy, f *Facts) { f.Requester = a }
}

func labelled(a Account, at time.Time) step {
	return func(_ *Policy, f *Facts) { f.Label = Approval{By: a, At: at} }
}

func overridden(a Account, at time.Time) step {
	return func(_ *Policy, f *Facts) { f.Override = Approval{By: a, At: at} }
}

func commanded(a Account, at time.Time, commit string) step {
	return func(_ *Policy, f *Facts) { f.Trigger, f.Requester, f.Command = Commanded, a, Approval{a, at, commit} }
}

func dismissing(a Account) step {
	return func(_ *Policy, f *Facts) {
		f.Trigger, f.Requester, f.Dismissing, f.Dismissable = Commanded, a, true, true
	}
}

func describing(_ *Policy, f *Facts) { f.Other = "describe" }
func costless(_ *Policy, f *Facts)   { f.Costless = true }
func malformed(_ *Policy, f *Facts)  { f.Malformed = "a wrong argument" }
func quiet(_ *Policy, f *Facts)      { f.Quiet = true }
func skipped(_ *Policy, f *Facts)    { f.Skipped = "a draft" }
func rereading(_ *Policy, f *Facts)  { f.Rereading = true }

func reviewed(at time.Time, complete bool) step {
	return func(_ *Policy, f *Facts) { f.Earlier = Earlier{true, complete, at} }
}

func capped(spent *Spent) step {
	return func(p *Policy, f *Facts) { p.Caps, f.Spent = Caps{30, 6, 1000, 2}, spent }
}

func forks(a Action) step     { return func(p *Policy, _ *Facts) { p.Fork = a } }
func strangers(a Action) step { return func(p *Policy, _ *Facts) { p.Untrusted = a } }
func listing(login string) step {
	return func(p *Policy, _ *Facts) { p.Logins = []string{login} }
}

func free(p *Policy, _ *Facts)       { p.Free = true }
func accepting(_ *Policy, f *Facts)  { f.Accepting, f.Acceptable = true, true }
func fromFork(_ *Policy, f *Facts)   { f.SameRepo = false }
func relayed(_ *Policy, f *Facts)    { f.Trigger = Relayed }
func inTerminal(_ *Policy, f *Facts) { f.Trigger = Terminal }
func queued(_ *Policy, f *Facts)     { f.Trigger = Queued }
func closed(_ *Policy, f *Facts)     { f.Open = false }
func overtaken(_ *Policy, f *Facts)  { f.EventHead = other }
func untimed(_ *Policy, f *Facts)    { f.HeadSince = time.Time{} }
func gateOff(p *Policy, _ *Facts)    { p.Off = true }

func decideAfter(steps ...step) Decision {
	p := Policy{Associations: []string{"OWNER", "MEMBER", "COLLABORATOR"}, Untrusted: Skip, Fork: CommentOnly}
	f := Facts{Trigger: Automatic, Head: head, EventHead: head, HeadSince: pushed, Open: true, SameRepo: true, Author: member, Requester: member}
	for _, s := range steps {
		s(&p, &f)
	}
	return Decide(p, f)
}

const (
	full        = "review: spend check summary remove-automerge post count inline-comments resolve-threads edit-description labels tools patches execute head-claims"
	noExecution = "review: spend check summary remove-automerge post count inline-comments resolve-threads edit-description labels tools patches"
	commentOnly = "review: spend check summary remove-automerge post count inline-comments resolve-threads edit-description labels"
	summaryOnly = "review: spend check summary remove-automerge post count"
	rulesOnly   = "review: check"
	denied      = "deny: check summary"
	answered    = "reply: answer"
	passed      = "override: check"
	ignored     = ": "
)

func TestThePolicy(t *testing.T) {
	outsider := func(p *Policy, f *Facts) { by(stranger)(p, f); fromFork(p, f) }
	for _, c := range []struct {
		name  string
		want  string
		steps []step
	}{
		{"an allowed association", full, nil},
		{"a private member, by write permission", full, []step{by(privateMember)}},
		{"an allowed login, in any case", full, []step{by(stranger), listing("Stranger")}},
		{"a look-alike of an allowed login", denied, []step{by(stranger), listing("ſtranger")}},
		{"a stranger", denied, []step{outsider}},
		{"a permission that cannot be looked up", denied, []step{by(unknown)}},
		{"a stranger, where strangers get comments", summaryOnly, []step{outsider, strangers(CommentOnly), forks(Full)}},
		{"strangers cannot be given a full review", denied, []step{outsider, strangers(Full)}},

		{"a member's fork", commentOnly, []step{fromFork}},
		{"a member's fork, where forks are full", noExecution, []step{fromFork, forks(Full)}},
		{"a member's fork, where forks are skipped", denied, []step{fromFork, forks(Skip)}},
		{"a stranger pushes to a member's fork", denied, []step{fromFork, pushedBy(stranger)}},

		{"a label after the push", commentOnly, []step{outsider, labelled(privateMember, after)}},
		{"a push after the label", denied, []step{outsider, labelled(privateMember, before)}},
		{"a push in the same second as the label", denied, []step{outsider, labelled(privateMember, pushed)}},
		{"a label, with no time for the push", denied, []step{outsider, labelled(privateMember, after), untimed}},
		{"a label from triage", denied, []step{outsider, labelled(triager, after)}},
		{"a label from a bot", denied, []step{outsider, labelled(bot, after)}},
		{"a label, where forks are skipped", denied, []step{outsider, labelled(privateMember, after), forks(Skip)}},

		{"/review after the push", commentOnly, []step{outsider, commanded(privateMember, after, "")}},
		{"/review, where forks are full", noExecution, []step{outsider, commanded(privateMember, after, ""), forks(Full)}},
		{"a push after /review", answered, []step{outsider, commanded(privateMember, before, "")}},
		{"/review with the head's id", commentOnly, []step{outsider, commanded(privateMember, before, head), untimed}},
		{"/review with a short id proves nothing", answered, []step{outsider, commanded(privateMember, before, head[:7])}},
		{"/review with another id", answered, []step{outsider, commanded(privateMember, after, other)}},
		{"/review with another id, on a member's change", answered, []step{commanded(privateMember, after, other)}},
		{"/review without write permission is no vouch", answered, []step{outsider, commanded(member, after, head)}},
		{"a stranger's /review", ignored, []step{commanded(stranger, after, head)}},
		{"a stranger's /review, where strangers get comments", ignored, []step{outsider, strangers(CommentOnly), commanded(stranger, after, "")}},
		{"a bot's /review", ignored, []step{commanded(bot, after, head), gateOff}},

		{"a stranger reopens a reviewed head", ignored, []step{outsider, relayed, reviewed(after, false)}},
		{"... that bears an old label", ignored, []step{outsider, relayed, labelled(privateMember, after), reviewed(after, true)}},
		{"... that is labelled again", commentOnly, []step{outsider, relayed, labelled(privateMember, after.Add(time.Minute)), reviewed(after, false)}},
		{"a relay of a member's reviewed head", ignored, []step{relayed, reviewed(after, true)}},
		{"a relay of a member's unfinished review", full, []step{relayed, reviewed(after, false)}},
		{"a rerun of a member's review", full, []step{reviewed(after, true)}},
		{"an event that a push overtook", ignored, []step{overtaken}},
		{"a closed pull request", ignored, []step{closed}},

		{"an override", passed, []step{outsider, overridden(privateMember, after)}},
		{"a push after an override", denied, []step{outsider, overridden(privateMember, before)}},
		{"an override from triage", denied, []step{outsider, overridden(triager, after)}},

		{"under every cap", full, []step{capped(&Spent{29, 5, 999, 1.9, nil})}},
		{"at the hourly cap", denied, []step{capped(&Spent{RunsThisHour: 30})}},
		{"at the author's cap", denied, []step{capped(&Spent{AuthorRunsThisHour: 6})}},
		{"at the cap on tokens", denied, []step{capped(&Spent{Tokens: 1000})}},
		{"at the cap on money", denied, []step{capped(&Spent{USD: 2})}},
		{"a capped /review keeps the verdict", answered, []step{capped(&Spent{Tokens: 1000}), commanded(privateMember, after, ""), reviewed(after, true)}},
		{"a capped rerun keeps the verdict", ignored, []step{capped(&Spent{Tokens: 1000}), reviewed(after, true)}},
		{"uncounted, for a member", full, []step{capped(nil)}},
		{"uncounted, for a vouched stranger", denied, []step{capped(nil), outsider, labelled(privateMember, after)}},

		{"the terminal vouches", commentOnly, []step{outsider, inTerminal}},
		{"the merge queue", rulesOnly, []step{outsider, queued}},
		{"the gate is off", noExecution, []step{outsider, gateOff}},

		{"a vouched stranger's branch executes nothing", noExecution, []step{by(stranger), labelled(privateMember, after)}},
		{"warrants alone, for a member", "review: check summary execute head-claims", []step{free}},
		{"warrants alone, for a stranger", "review: check summary", []step{outsider, free}},
		{"a maintainer accepts a claim", commentOnly + " accept-claims", []step{outsider, commanded(privateMember, after, head), accepting}},
		{"... by a short id", answered, []step{commanded(privateMember, after, head[:7]), accepting}},
		{"... without write permission", answered, []step{commanded(member, after, head), accepting}},
		{"a maintainer dismisses", "review: dismiss check summary resolve-threads", []step{outsider, dismissing(privateMember), reviewed(after, true)}},
		{"... on a head with no review", answered, []step{dismissing(privateMember), labelled(privateMember, after), gateOff}},
		{"... without write permission", answered, []step{dismissing(member), reviewed(after, true)}},
		{"... in a job for warrants alone", ignored, []step{dismissing(privateMember), reviewed(after, true), free}},
		{"a stranger dismisses", ignored, []step{outsider, dismissing(stranger), reviewed(after, true)}},
		{"a maintainer has all read again", full + " reread", []step{commanded(privateMember, after, ""), rereading}},
		{"... without write permission", full, []step{commanded(member, after, ""), rereading}},
		{"a member's command", "run: spend post count inline-comments edit-description labels tools patches", []step{commanded(member, after, ""), describing}},
		{"... on a stranger's fork", answered, []step{outsider, commanded(member, after, head), describing}},
		{"... with write permission", "run: spend post count inline-comments edit-description labels", []step{outsider, commanded(privateMember, after, head), describing}},
		{"... that came before the push", answered, []step{outsider, commanded(privateMember, before, ""), describing}},
		{"... over a cap", answered, []step{commanded(member, after, ""), describing, capped(&Spent{Tokens: 1000})}},
		{"... that costs nothing", "run: post", []step{outsider, commanded(member, after, ""), describing, costless}},
		{"... with a wrong argument", answered, []step{commanded(member, after, ""), malformed}},
		{"... in a job for warrants alone", ignored, []step{commanded(member, after, ""), describing, free}},
		{"a stranger's command", ignored, []step{outsider, commanded(stranger, after, head), describing, costless, strangers(CommentOnly)}},
		{"a stranger reopens, with no review to remember it", ignored, []step{outsider, describing, strangers(CommentOnly)}},
		{"... or none that is published", ignored, []step{outsider, quiet, strangers(CommentOnly)}},
		{"nothing is to be published", "review: spend count tools execute head-claims", []step{quiet}},
		{"the settings start nothing", ignored, []step{skipped}},
		{"a stranger accepts a claim", ignored, []step{outsider, commanded(stranger, after, head), accepting, free}},
	} {
		d := decideAfter(c.steps...)
		if got := string(d.Outcome) + ": " + strings.Join(d.Grant.Names(), " "); got != c.want || d.Reason == "" {
			t.Errorf("%s:\n got %q (%s)\nwant %q", c.name, got, d.Reason, c.want)
		}
	}
}

func TestZeroValuesAllowNothing(t *testing.T) {
	var grant Grant
	if grant.Allows(Check) || grant.Ceiling(budget.Ceiling{Tokens: 100}).Tokens != 0 {
		t.Error("the zero grant allows something")
	}
	if d := Decide(Policy{}, Facts{}); d.Outcome != Ignore || len(d.Grant.Names()) > 0 {
		t.Errorf("no facts gave %+v", d)
	}
	if d := Decide(Policy{}, Facts{Trigger: Automatic, Head: head, EventHead: head, Open: true}); d.Outcome != Deny {
		t.Errorf("no known author gave %+v", d)
	}
}

func TestCeilings(t *testing.T) {
	host := budget.Ceiling{Tokens: 2000, USD: 8}
	for want, d := range map[budget.Ceiling]Decision{
		host:                     decideAfter(),
		{Tokens: 500, USD: 2}:    decideAfter(fromFork),
		{Tokens: 400, USD: 1.25}: decideAfter(capped(&Spent{Tokens: 600, USD: 0.75})),
	} {
		if got := d.Grant.Ceiling(host); got != want {
			t.Errorf("%s: got %+v, want %+v", d.Reason, got, want)
		}
	}
}

func TestWarnings(t *testing.T) {
	private := func(_ *Policy, f *Facts) { f.Private = true }
	for want, d := range map[string]Decision{
		"the gate is off":      decideAfter(gateOff),
		"could not be counted": decideAfter(capped(nil)),
		"the override label":   decideAfter(overridden(privateMember, before)),
		"":                     decideAfter(gateOff, private),
	} {
		if got := strings.Join(d.Warnings, ""); !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestNothingThatStrangersDoBuysACallOrAPass(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	steps := []step{fromFork, relayed, closed, overtaken, untimed, forks(Full), capped(nil), capped(&Spent{}), reviewed(after, true), reviewed(before, false),
		labelled(privateMember, before), overridden(privateMember, before), describing, quiet, skipped}
	for _, a := range []Account{stranger, triager, unknown, bot, {}} {
		steps = append(steps, pushedBy(a), labelled(a, after), overridden(a, after), commanded(a, after, ""), commanded(a, after, head))
	}
	for range 20_000 {
		random.Shuffle(len(steps), func(i, j int) { steps[i], steps[j] = steps[j], steps[i] })
		d := decideAfter(slices.Concat([]step{by(stranger)}, steps[:random.IntN(6)])...)
		if d.Outcome != Ignore && d.Outcome != Deny || d.Grant.Allows(Spend) || d.OverriddenBy != "" {
			t.Fatalf("got %+v", d)
		}
	}
}

func TestARemedyNamesAWayToVouchThatWorks(t *testing.T) {
	for _, test := range []struct {
		vouching Vouching
		sameRepo bool
		want     string
	}{
		{Vouching{}, false, "by commenting `/review " + head},
		{Vouching{By: "naming"}, true, "by naming `" + head},
		{Vouching{By: "naming", ForksOnly: true}, false, "by naming `" + head},
		{Vouching{By: "naming", ForksOnly: true}, true, "by commenting `/review " + head},
	} {
		f := Facts{Trigger: Automatic, Head: head, EventHead: head, Open: true, SameRepo: test.sameRepo, Author: stranger, Requester: stranger}
		if got := Decide(Policy{Fork: Full, Vouching: test.vouching}, f).Remedy; !strings.Contains(got, test.want) {
			t.Errorf("%+v: got %q", test, got)
		}
	}
}
