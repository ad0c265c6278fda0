package config

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"assay/internal/forge"
	"assay/internal/slash"
)

// automatic says what runs unasked. The zero value runs nothing.
type automatic struct {
	off bool
	// commands run on events, and pushCommands on a push.
	commands, pushCommands []slash.Order
	events                 []forge.Action
	pushes                 bool

	drafts, ignoreBots, ignoreBotPushes             bool
	titles, sources, targets, authors, repositories patterns
	labels                                          []string
}

// Automatic returns the commands that an event starts unasked, a review first. If there is none, it says why.
func (s Settings) Automatic(event forge.Event, pr forge.PullRequest) (orders []slash.Order, skipped string) {
	a := s.chosen.automatic
	// An event with no action is a person's or a workflow's request for this one review.
	if s.Warrants.Only || event.Action == "" && event.Kind != forge.Relayed {
		return a.reviewAlone(), ""
	}
	if a.off {
		return nil, "automatic runs are turned off"
	}
	if orders, skipped = a.on(event); skipped != "" {
		return nil, skipped
	}
	// A label that vouches or overrides is a maintainer's word about this very change.
	if event.Action != forge.Labelled || !containsFold(slices.Concat(s.Gate.ApproveLabels, s.Gate.OverrideLabels), event.Label) {
		if skipped = a.ignores(event, pr, s.Gate.Logins); skipped != "" {
			return nil, skipped
		}
	}
	if i := slices.IndexFunc(orders, isReview); i > 0 {
		orders = slices.Concat(orders[i:i+1], orders[:i], orders[i+1:])
	}
	return orders, ""
}

func (a automatic) on(event forge.Event) (orders []slash.Order, skipped string) {
	switch {
	case event.Kind == forge.Relayed: // Anyone can repeat one, so it gets only what remembers its work.
		orders = a.reviewIfAutomatic()
	case event.Action == forge.Pushed && a.pushes:
		orders = a.pushCommands
	case slices.Contains(a.events, event.Action):
		orders = a.commands
	case event.Action == forge.Pushed:
		return nil, "the settings run nothing on a push; to change that, set automatic.pushes, or PR-Agent's handle_push_trigger"
	}
	// A label may vouch, and a new target or description outdates the verdict.
	if slices.Contains([]forge.Action{forge.Labelled, forge.Retargeted, forge.Edited}, event.Action) && !slices.ContainsFunc(orders, isReview) {
		orders = slices.Concat(a.reviewIfAutomatic(), orders)
	}
	if len(orders) == 0 {
		return nil, "the settings run no command on this event"
	}
	return slices.Clone(orders), ""
}

func isReview(order slash.Order) bool { return order.Name == slash.Review }

func (a automatic) reviewIfAutomatic() []slash.Order {
	var all []slash.Order
	if len(a.events) > 0 {
		all = a.commands
	}
	if a.pushes {
		all = slices.Concat(all, a.pushCommands)
	}
	if i := slices.IndexFunc(all, isReview); i >= 0 {
		return []slash.Order{all[i]}
	}
	return nil
}

func (a automatic) reviewAlone() []slash.Order {
	if orders := a.reviewIfAutomatic(); orders != nil {
		return orders
	}
	return []slash.Order{{Name: slash.Review}}
}

// ignores names the rule, and never quotes it, since it may be a private repository's.
func (a automatic) ignores(event forge.Event, pr forge.PullRequest, trusted []string) string {
	isBot := func(user forge.User) bool { return !user.Person && !containsFold(trusted, user.Login) }
	for _, rule := range []struct {
		applies bool
		what    string
	}{
		{pr.Draft && !a.drafts, "a draft"},
		{a.ignoreBots && isBot(pr.Author), "a bot's pull request"},
		{a.ignoreBotPushes && event.Action == forge.Pushed && isBot(event.Sender), "a bot's push"},
		{a.repositories.match(event.Repo), "this repository"},
		{a.authors.match(pr.Author.Login), "this author"},
		{a.titles.match(pr.Title), "a pull request with this title"},
		{a.sources.match(pr.Source.Name), "this source branch"},
		{a.targets.match(pr.Target), "this target branch"},
		{slices.ContainsFunc(pr.Labels, func(label string) bool { return containsFold(a.labels, label) }), "a pull request with one of these labels"},
	} {
		if rule.applies {
			return "the settings run nothing unasked for " + rule.what
		}
	}
	return ""
}

func containsFold(list []string, text string) bool {
	return slices.ContainsFunc(list, func(item string) bool { return strings.EqualFold(item, text) })
}

// include adds a command to those that run on events, or takes it out.
func (a *automatic) include(command slash.Name, on bool) {
	isIt := func(order slash.Order) bool { return order.Name == command }
	if !on {
		a.commands = slices.DeleteFunc(slices.Clone(a.commands), isIt)
	} else if !slices.ContainsFunc(a.commands, isIt) {
		a.commands = slices.Concat(a.commands, []slash.Order{{Name: command}})
	}
}

const maxEntries = 20

func (f field) entries(read func(field) ([]string, error)) ([]string, error) {
	entries, err := read(f)
	if len(entries) > maxEntries {
		return nil, fmt.Errorf("over %d entries", maxEntries)
	}
	return entries, err
}

var actionList = kind[[]forge.Action]{
	write: listValue[forge.Action],
	read: func(f field) (actions []forge.Action, _ error) {
		words, err := f.entries(field.words)
		if err != nil {
			return nil, err
		}
		var wrong leftOut
		for _, word := range words {
			action, err := OneOf(word, forge.Opened, forge.Reopened, forge.MadeReady, forge.ReviewRequested, forge.Pushed, forge.Labelled, forge.Edited)
			if err != nil {
				wrong = append(wrong, fmt.Sprintf("%.60q is left out, as no such event starts a run", word))
				continue
			}
			actions = append(actions, action)
		}
		return actions, wrong.orNil()
	},
}

// unasked are the commands that need no question, and make sense without a reader waiting.
var unasked = []slash.Name{slash.Review, slash.Describe, slash.Improve, slash.Changelog, slash.AddDocs, slash.Labels}

var orderList = kind[[]slash.Order]{readOrders, func(orders []slash.Order) any {
	lines := make([]string, len(orders))
	for i, order := range orders {
		lines[i] = typedOrder(order)
	}
	return listValue(lines)
}}

func readOrders(f field) (orders []slash.Order, _ error) {
	entries, err := f.entries(field.list)
	if err != nil {
		return nil, err
	}
	var wrong leftOut
	for _, entry := range entries {
		typed, ok := slash.ParseOrder("/"+strings.TrimPrefix(entry, "/"), unasked)
		if !ok || !slices.Contains(unasked, typed.Name) || slices.ContainsFunc(orders, func(o slash.Order) bool { return o.Name == typed.Name }) {
			wrong = append(wrong, fmt.Sprintf("%.60q is left out, being a repeat, or no command that Assay runs unasked", strings.Fields(entry)[0]))
			continue
		}
		if len(typed.Arguments) > maxEntries {
			return nil, fmt.Errorf("/%s has over %d arguments", typed.Name, maxEntries)
		}
		order := slash.Order{Name: typed.Name, Full: typed.Full, Incremental: typed.Incremental}
		for _, argument := range typed.Arguments {
			if CheckArguments(slash.Order{Name: order.Name, Arguments: []slash.Argument{argument}}) == nil {
				order.Arguments = append(order.Arguments, argument)
			} else if !(field{theirKey(argument.Key), argument.Value}).isAlreadySo() {
				wrong = append(wrong, fmt.Sprintf("--%.80s has no effect on /%s", argument.Key, order.Name))
			}
		}
		orders = append(orders, order)
	}
	return orders, wrong.orNil()
}

// typedOrder is the line that readOrders reads as order.
func typedOrder(order slash.Order) string {
	words := []string{string(order.Name)}
	if order.Full {
		words = append(words, "full")
	}
	if order.Incremental {
		words = append(words, "-i")
	}
	for _, a := range order.Arguments {
		if strings.ContainsFunc(a.Value, unicode.IsSpace) {
			a.Value = `"` + a.Value + `"`
		}
		words = append(words, "--"+a.Key+"="+a.Value)
	}
	return strings.Join(words, " ")
}
