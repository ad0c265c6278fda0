package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// layer is the options that one source chooses, and what it says in vain.
type layer struct {
	source  string
	choices []choice
	// private keeps the source's words from being shown.
	private bool
	// theirs is set for PR-Agent's file and variables.
	theirs bool

	// idle and hostOnly are keys that have no effect, and faults are sentences about values.
	idle, hostOnly, faults []string
	forgeChoices           []forgeChoice
}

func (l layer) isTheirs() bool { return l.theirs }

// choice is a value, and the variable, flag or file that gave it.
type choice struct {
	field
	source string
}

// choose adds a field whose key is a spelling, unless its value is wrong.
func (l *layer) choose(f field, source string) error {
	trial := defaultOptions()
	err := spellings[slices.IndexFunc(spellings, f.isSpelt)].set(&trial, f)
	if !usable(err) {
		return err
	}
	if err != nil {
		l.faults = append(l.faults, f.blame(err).Error())
	}
	l.choices = append(l.choices, choice{f, source})
	return nil
}

func (f field) isSpelt(s spelling) bool { return s.name == f.key }

// chooseOwn takes a key or a table from the top of one of Assay's own files.
func (l *layer) chooseOwn(f field, source string) error {
	if isOption(f.key) {
		return f.blame(l.choose(f, source))
	}
	prefix := f.key + "."
	return f.blame(f.each(func(inner field) error {
		if !isOption(prefix + inner.key) {
			return unknownKey(inner.key, optionNames(prefix))
		}
		return inner.blame(l.choose(field{prefix + inner.key, inner.value}, source))
	}))
}

// provenance is where an option's value came from.
type provenance struct {
	source  string
	private bool
}

// chosen is options, with the provenance of each that was set.
type chosen struct {
	options
	from map[string]provenance
}

// resolve applies layers to the defaults, each over the one before.
func resolve(layers ...layer) chosen {
	c := chosen{defaultOptions(), map[string]provenance{}}
	for _, l := range layers {
		c.apply(l)
	}
	return c
}

func (c *chosen) apply(l layer) {
	for _, s := range spellings {
		for _, choice := range l.choices {
			if !choice.isSpelt(s) {
				continue
			}
			if usable(s.set(&c.options, choice.field)) {
				// Some spellings change only a part of what was there.
				c.from[s.key] = provenance{choice.source, l.private || c.from[s.key].private && !isWhole(s)}
			}
		}
	}
}

// isWhole reports whether a spelling replaces all of its option's value.
func isWhole(s spelling) bool {
	return slices.ContainsFunc(optionTable, func(o option) bool {
		return o.key == s.key && (s.name == o.key || slices.Contains(strings.Fields(o.theirs), s.name))
	})
}

// commands is Commands with nothing that restricted forbids.
func (c chosen) commands() Commands {
	commands := c.Commands
	commands.Changelog.Commit = commands.Changelog.Commit && !c.restricted
	return commands
}

// notes names what only all the layers together show to be in vain.
func (c chosen) notes() []string {
	if len(c.customLabels) > 0 && !c.useCustomLabels {
		return []string{customLabels + " has no effect without " + useCustomLabels}
	}
	return nil
}

// effective lists every option.
func (c chosen) effective() (rows []Effective) {
	for _, o := range optionTable {
		f, from := field{o.key, o.get(&c.options)}, c.from[o.key]
		row := Effective{Key: o.key, Value: f.shown(), Source: cmp.Or(from.source, defaultSource)}
		if from.private && f.isFreeText() {
			row.Value = hidden
		}
		rows = append(rows, row)
	}
	return rows
}

// notes names what the source says in vain.
func (l layer) notes() (notes []string) {
	if vain := len(l.idle) + len(l.hostOnly) + len(l.faults); l.private && vain > 0 {
		return []string{fmt.Sprintf("settings with no effect in %s: %d; it is private, so run `assay config migrate --stdout` there to name them", l.source, vain)}
	}
	if len(l.hostOnly) > 0 {
		remedies := make([]string, len(l.hostOnly))
		for i, key := range l.hostOnly {
			remedies[i] = fmt.Sprintf("%s (set %s)", key, theirVariable(key))
		}
		notes = append(notes, fmt.Sprintf("in %s, these have no effect, as only the host may set them: %s", l.source, strings.Join(remedies, ", ")))
	}
	if len(l.idle) > 0 {
		notes = append(notes, fmt.Sprintf("in %s, these have no effect: %s", l.source, someOf(l.idle)))
	}
	if len(l.faults) > 0 {
		notes = append(notes, fmt.Sprintf("in %s, %s", l.source, strings.Join(l.faults, "; ")))
	}
	return notes
}

// someOf has room for every key that PR-Agent has.
func someOf(keys []string) string {
	const most = 300
	var names []string
	for _, key := range keys[:min(len(keys), most)] {
		names = append(names, fmt.Sprintf("%.80s", key))
	}
	if len(keys) > most {
		names = append(names, fmt.Sprintf("and %d more", len(keys)-most))
	}
	return strings.Join(names, ", ")
}
