package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"assay/internal/slash"
)

const (
	commentSource    = "comment"
	maxArgumentBytes = 2000
)

// CheckArguments refuses what a comment may not set. Its error says what is allowed, and is fit for a reply.
func CheckArguments(order slash.Order) error {
	_, err := readArguments(order)
	return err
}

// With applies a comment's arguments, which [Settings.Overrides] then lists.
func (s Settings) With(order slash.Order) (Settings, error) {
	l, err := readArguments(order)
	if err != nil || len(l.choices) == 0 {
		return s, err
	}
	standing := s.Commands.Instructions[order.Name]
	s.chosen.Commands = s.Commands
	from := map[string]provenance{}
	maps.Copy(from, s.chosen.from)
	before := from[string(order.Name)+instructionsKey]
	s.chosen.from = from
	s.chosen.apply(l)

	// A comment adds to the maintainers' words, and cannot take them away.
	if added := s.chosen.Instructions[order.Name]; added != standing {
		s.chosen.Instructions[order.Name] = strings.TrimSpace(standing + "\n\n" + added)
		from[string(order.Name)+instructionsKey] = provenance{commentSource, before.private}
	}
	s.Commands = s.chosen.commands()
	return s, nil
}

func readArguments(order slash.Order) (l layer, _ error) {
	allowed := argumentsOf(order.Name)
	if len(order.Arguments) > maxEntries {
		return l, refusal(order.Name, allowed, fmt.Sprintf("there are over %d arguments", maxEntries))
	}
	for _, argument := range order.Arguments {
		name := strings.NewReplacer("__", ".", "-", "_").Replace(strings.ToLower(argument.Key))
		i := slices.IndexFunc(allowed, func(o option) bool { return o.answersTo(name) })
		if i < 0 {
			return l, refusal(order.Name, allowed, fmt.Sprintf("a comment cannot set %.80q", argument.Key))
		}
		text, err := bounded(maxArgumentBytes)(argument.Value)
		if err == nil {
			if len(text) > 1 && text[0] == '\'' && strings.HasSuffix(text, "'") {
				text = text[1 : len(text)-1]
			}
			err = l.choose(field{allowed[i].key, text}, commentSource)
		}
		if err != nil {
			return l, refusal(order.Name, allowed, fmt.Sprintf("--%s: %v", lastPart(allowed[i].key), err))
		}
	}
	return l, nil
}

// argumentsOf is a command's allow-list. One with no table of its own takes nothing.
func argumentsOf(command slash.Name) (allowed []option) {
	prefix := string(command) + "."
	if len(optionNames(prefix)) == 0 {
		return nil
	}
	for _, o := range optionTable {
		if o.inComment && (strings.HasPrefix(o.key, prefix) || !strings.Contains(o.key, ".")) {
			allowed = append(allowed, o)
		}
	}
	return allowed
}

// answersTo takes either tool's name for the option, with or without its section.
func (o option) answersTo(name string) bool {
	return slices.ContainsFunc(append(strings.Fields(o.theirs), o.key), func(full string) bool { return name == full || name == lastPart(full) })
}

func lastPart(key string) string { return key[strings.LastIndex(key, ".")+1:] }

func refusal(command slash.Name, allowed []option, why string) error {
	if len(allowed) == 0 {
		return fmt.Errorf("%s; /%s takes no arguments", why, command)
	}
	defaults := defaultOptions()
	forms := make([]string, len(allowed))
	for i, o := range allowed {
		shape := "TEXT"
		switch o.get(&defaults).(type) {
		case bool:
			shape = "true|false"
		case int64:
			shape = "NUMBER"
		}
		forms[i] = "`--" + lastPart(o.key) + "=" + shape + "`"
	}
	return fmt.Errorf("%s; /%s takes %s, or PR-Agent's names for these", why, command, strings.Join(forms, ", "))
}
