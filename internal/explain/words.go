package explain

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"assay/internal/config"
	"assay/internal/safetext"
	"assay/internal/trust"
)

// wording is a capability in plain words.
type wording struct {
	capability trust.Capability
	words      string
}

var writes = []wording{
	{trust.Check, "the check"},
	{trust.Summary, "the summary comment"},
	{trust.Answer, "a reply"},
	{trust.Post, "a command's own comment"},
	{trust.Inline, "comments on the diff"},
	{trust.Resolve, "resolving its own threads"},
	{trust.Edit, "the title and description"},
	{trust.Label, "labels"},
	{trust.RemoveAutomerge, "removing the label automerge"},
	{trust.WriteCode, "one approved patch"},
}

// powers are what else a grant can allow, less what the settings turn off.
func (e Explainer) powers() (powers []wording) {
	s := e.Settings
	if !s.RulesOnly && s.Depth.Mode == config.Deep {
		powers = append(powers, wording{trust.Tools, "let the model look things up"})
	}
	if !s.RulesOnly && s.Patches {
		powers = append(powers, wording{trust.Patches, "offer patches, which wait for approval"})
	}
	if !s.Warrants.DenyExec {
		powers = append(powers, wording{trust.Execute, "execute the claims' checkers"})
	}
	return append(powers, wording{trust.Accept, "accept the named claims"})
}

func worded(grant trust.Grant, wordings []wording) []string {
	list := []string{}
	for _, w := range wordings {
		if grant.Allows(w.capability) {
			list = append(list, w.words)
		}
	}
	return list
}

func (e Explainer) result(d trust.Decision, commands []string) string {
	switch d.Outcome {
	case trust.Ignore:
		return "nothing"
	case trust.Deny:
		return "denied"
	case trust.Reply:
		return "refused, with a reply"
	default:
	}
	what := cmp.Or(strings.Join(commands, " and "), string(d.Outcome))
	switch {
	case !d.Grant.Allows(trust.Spend):
		return what
	case e.Settings.RulesOnly:
		return what + ", with no model"
	case !d.Grant.Allows(trust.Tools):
		return "comment-only " + what
	default:
		return "full " + what
	}
}

// Explanation is the answers, and what they go by.
type Explanation struct {
	Schema  int      `json:"schema"`
	Answers []Answer `json:"answers"`
	// Settings are those that bear on an answer, and are not at their defaults.
	Settings []config.Effective `json:"settings"`
	Notes    []string           `json:"notes"`
}

// bearing begins the keys of the settings that bear on an answer.
var bearing = []string{
	"enforce_gate", "allowed_", "untrusted_action", "fork_action", "max_runs_", "max_tokens_", "max_cost_",
	"rules_only", "patches", "deny_exec", "automatic.", "publish",
}

// Explanation adds to notes what a terminal cannot know.
func (e Explainer) Explanation(answers []Answer, notes []string) Explanation {
	x, s := Explanation{Schema: 1, Answers: answers, Settings: []config.Effective{}, Notes: notes}, e.Settings
	for _, row := range s.Overrides() {
		if slices.ContainsFunc(bearing, func(start string) bool { return strings.HasPrefix(row.Key, start) }) {
			x.Settings = append(x.Settings, row)
		}
	}
	x.Notes = append(x.Notes,
		"This goes by this terminal's settings. It cannot see a workflow's `with:` inputs or a server's settings: give those as ASSAY_ variables.",
		"The pull request is taken to be no draft, on a public repository, with nothing reviewed or spent so far.")
	if name := s.SettingsRepository(s.Repo); name != "" {
		x.Notes = append(x.Notes, "The organisation's settings in "+name+" were not read.")
	}
	if s.Model.Name == "" && !s.RulesOnly {
		x.Notes = append(x.Notes, "No model is set here. Where that is so in CI or on a server, a review ends as incomplete.")
	}
	if s.Forge() == config.OnGitHub && slices.ContainsFunc(answers, func(a Answer) bool { return a.Fork && (a.Event == Opens || a.Event == Pushes) }) {
		x.Notes = append(x.Notes, "In GitHub Actions a fork's own run has no secrets, and gets the rules alone. "+
			"The rest needs the second workflow (--event relay) or the server.")
	} else if s.Forge() != config.OnGitHub {
		x.Notes = append(x.Notes, "This is the server's answer. In this forge's CI a comment may start no job with secrets: see docs/"+string(s.Forge())+".md.")
	}
	return x
}

// WriteText gives one answer in full, or several as a table.
func (x Explanation) WriteText(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	row := func(cells ...string) {
		for i, cell := range cells {
			cells[i] = safetext.TerminalLine(cell)
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	if len(x.Answers) == 1 {
		x.Answers[0].detail(row)
	} else {
		row("WHO", "WHAT", "RESULT", "MAY SPEND")
		for _, a := range x.Answers {
			row(a.Login, a.deed(), a.Result, a.spend())
		}
	}

	if row(); len(x.Settings) == 0 {
		row("The gate, the ceiling, the caps and what runs unasked are at their defaults.")
	} else {
		row("SETTING", "VALUE", "FROM")
	}
	for _, setting := range x.Settings {
		row(setting.Key, safetext.Clip(setting.Value, 60), setting.Source)
	}
	row()
	for _, note := range x.Notes {
		row(note)
	}
	return table.Flush()
}

func (a Answer) detail(row func(...string)) {
	who := a.Login + ", without write permission"
	if a.CanWrite {
		who = a.Login + ", with write permission"
	}
	if a.Association != "" {
		who += ", association " + a.Association
	}
	row("Who", who)
	row("What", a.deed())
	row("Result", a.Result)
	row("Reason", a.Reason)
	if a.Remedy != "" {
		row("Remedy", a.Remedy)
	}
	row("May spend", a.spend())
	row("May write", cmp.Or(strings.Join(a.Writes, "; "), "nothing"))
	if len(a.May) > 0 {
		row("May also", strings.Join(a.May, "; "))
	}
	for _, warning := range a.Warnings {
		row("Warning", warning)
	}
}

func (q Question) deed() string {
	source, comment := "a branch", safetext.Clip(q.Comment, 200)
	if q.Fork {
		source = "a fork"
	}
	return map[Event]string{
		Opens:    "opens from " + source,
		Comments: "comments " + comment + " (" + source + ")",
		Vouched:  "is vouched for with " + comment + " (" + source + ")",
		Pushes:   "pushes after a vouch (" + source + ")",
		Relayed:  "opens from a fork, and the second workflow follows",
	}[q.Event]
}

func (a Answer) spend() string {
	switch {
	case a.MaxTokens == 0:
		return "nothing"
	case a.MaxUSD > 0:
		return fmt.Sprintf("%d tokens, within %.4g USD", a.MaxTokens, a.MaxUSD)
	default:
		return fmt.Sprintf("%d tokens", a.MaxTokens)
	}
}
