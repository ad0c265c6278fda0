package config

import (
	"fmt"
	"slices"
	"strings"
)

// sectionKeys are those that PR-Agent's section for each forge has in common with its GitHub App's.
var sectionKeys = []string{"pr_commands", "handle_push_trigger", "push_commands", "feedback_on_draft_pr"}

// forgeChoice has an effect on one forge alone. Elsewhere it is idle, under its name.
type forgeChoice struct {
	choice
	forge ForgeName
	name  string
}

// leaveIdle notes a key that has no effect, unless the run turns out to be on the forge that it is for.
func (l *layer) leaveIdle(c choice, name string) {
	l.idle = append(l.idle, name)
	section, key, _ := strings.Cut(c.key, ".")
	if forge := ForgeName(section); forge != OnGitHub && slices.Contains(forgeNames, forge) && slices.Contains(sectionKeys, key) {
		c.key = "github_app." + key
		l.forgeChoices = append(l.forgeChoices, forgeChoice{c, forge, name})
	}
}

// on gives the layer as it stands on one forge.
func (l layer) on(forge ForgeName) layer {
	l.choices, l.idle, l.faults = slices.Clip(l.choices), slices.Clone(l.idle), slices.Clip(l.faults)
	for _, c := range l.forgeChoices {
		if c.forge != forge {
			continue
		}
		l.idle = slices.DeleteFunc(l.idle, func(name string) bool { return name == c.name })
		if err := l.choose(c.field, c.source); err != nil {
			l.faults = append(l.faults, fmt.Sprintf("%s has no effect (%v)", c.name, err))
		}
	}
	return l
}
