// Package explain says in plain words what the gate would do with an event that has not happened.
package explain

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"assay/internal/command/all"
	"assay/internal/config"
	"assay/internal/forge"
	"assay/internal/run"
	"assay/internal/slash"
	"assay/internal/trust"
)

// Event is what happens on a person's pull request.
type Event string

// The events.
const (
	Opens    Event = "open"
	Comments Event = "comment"
	// Vouched is a maintainer's comment.
	Vouched Event = "vouch"
	// Pushes gets the same answer whether or not the commit before was vouched for.
	Pushes Event = "push"
	// Relayed is GitHub's second workflow, which follows a fork's own run.
	Relayed Event = "relay"
)

// Question asks about one person's own pull request.
type Question struct {
	Login    string `json:"login"`
	CanWrite bool   `json:"can_write"`
	// Association is GitHub's word for their tie to the repository.
	Association string `json:"association,omitempty"`
	Event       Event  `json:"event"`
	Fork        bool   `json:"fork"`
	// Comment may name the head as SHA.
	Comment string `json:"comment,omitempty"`
}

// Answer is the gate's decision.
type Answer struct {
	Question
	// Decision and Grant are as in the audit log.
	Decision string   `json:"decision"`
	Grant    []string `json:"grant"`
	Commands []string `json:"commands"`
	Result   string   `json:"result"`
	Reason   string   `json:"reason"`
	Remedy   string   `json:"remedy,omitempty"`
	// MaxTokens is 0 when nothing may be spent, and MaxUSD also when there is no ceiling in money.
	MaxTokens int64    `json:"max_tokens"`
	MaxUSD    float64  `json:"max_usd,omitempty"`
	Writes    []string `json:"writes"`
	May       []string `json:"may"`
	Warnings  []string `json:"warnings,omitempty"`
}

// Explainer answers under one repository's settings.
type Explainer struct {
	Runner   run.Runner
	Settings config.Settings
	// Repo is like "owner/name", and is empty if it is not known.
	Repo string
}

const (
	// anyHead is shown, and may be typed, as headWord.
	anyHead  = "5ca1ab1e5ca1ab1e5ca1ab1e5ca1ab1e5ca1ab1e"
	headWord = "SHA"
	// voucher has a space, and so is nobody's login.
	voucher = "another maintainer"
)

var namesHead = regexp.MustCompile(`\b` + headWord + `\b`)

var usualComments = map[Event]string{Vouched: "/review " + headWord, Comments: "/review"}

// Ask puts one question to the gate.
func (e Explainer) Ask(ctx context.Context, q Question) (Answer, error) {
	q.Comment = cmp.Or(q.Comment, usualComments[q.Event])
	if q.Association = cmp.Or(q.Association, "NONE"); e.Settings.Forge() != config.OnGitHub {
		q.Association = ""
	}
	q.Fork = q.Fork || q.Event == Relayed
	d, orders, err := e.Runner.Foresee(ctx, e.Settings, e.suppose(q))
	if err != nil {
		return Answer{}, err
	}

	a := Answer{
		Question: q, Decision: cmp.Or(string(d.Outcome), "ignore"), Grant: d.Grant.Names(), Commands: []string{}, Warnings: d.Warnings,
		Reason: d.Reason, Remedy: strings.ReplaceAll(d.Remedy, anyHead, headWord), Writes: worded(d.Grant, writes), May: worded(d.Grant, e.powers()),
	}
	if d.Outcome == trust.Review || d.Outcome == trust.Run {
		for _, order := range orders {
			a.Commands = append(a.Commands, string(order.Name))
		}
	}
	if !e.Settings.RulesOnly {
		ceiling := d.Grant.Ceiling(e.Settings.Ceiling)
		a.MaxTokens, a.MaxUSD = ceiling.Tokens, ceiling.USD
	}
	a.Result = e.result(d, a.Commands)
	return a, nil
}

func (e Explainer) suppose(q Question) run.Supposition {
	person := forge.User{Login: q.Login, Person: !strings.HasSuffix(q.Login, "[bot]"), Association: q.Association}
	body := namesHead.ReplaceAllString(q.Comment, anyHead)
	head := headNamedIn(body)
	s := run.Supposition{
		Event: forge.Event{Kind: forge.Changed, Action: forge.Opened, Repo: e.Repo, Sender: person, Head: head, Fork: q.Fork, Privileged: true},
		PullRequest: forge.PullRequest{
			Title: "A change", Author: person, Open: true, Head: head, SameRepo: !q.Fork,
			Source: forge.Branch{Name: "change"}, Target: "main", DefaultBranch: "main",
		},
		Permissions: map[string]forge.Permission{q.Login: forge.CannotWrite, voucher: forge.CanWrite},
	}
	if q.CanWrite {
		s.Permissions[q.Login] = forge.CanWrite
	}
	switch q.Event {
	case Opens:
	case Pushes:
		s.Event.Action = forge.Pushed
	case Relayed:
		s.Event.Kind, s.Event.Action = forge.Relayed, ""
	case Comments:
		s.Event = forge.Event{Kind: forge.Commented, Repo: e.Repo, Sender: person, Body: body}
	case Vouched:
		s.Event = forge.Event{Kind: forge.Commented, Repo: e.Repo, Sender: forge.User{Login: voucher, Person: true}, Body: body}
	}
	return s
}

// headNamedIn takes whatever commit a comment names to be the head.
func headNamedIn(body string) string {
	order, _ := slash.ParseOrder(body, all.Names())
	accept, _ := slash.ParseAccept(body)
	named := cmp.Or(order.Commit, accept.Commit)
	return named + anyHead[min(len(named), len(anyHead)):]
}

// The logins of the usual people. Each has a space, so that no setting names it by chance.
const (
	stranger   = "a stranger"
	listed     = "a listed login"
	maintainer = "a maintainer"
)

// Usual answers for the usual people and events.
func (e Explainer) Usual(ctx context.Context) (answers []Answer, _ error) {
	e.Settings.Gate.Logins = append(slices.Clone(e.Settings.Gate.Logins), listed)
	for _, login := range []string{stranger, listed, maintainer} {
		for _, q := range []Question{
			{Event: Opens, Fork: true}, {Event: Opens}, {Event: Comments, Fork: true}, {Event: Vouched, Fork: true}, {Event: Pushes, Fork: true},
		} {
			q.Login, q.CanWrite = login, login == maintainer
			answer, err := e.Ask(ctx, q)
			if err != nil {
				return nil, err
			}
			answers = append(answers, answer)
		}
	}
	return answers, nil
}
