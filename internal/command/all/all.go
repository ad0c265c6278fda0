// Package all is the table of commands. A review is not in it, since it alone has a
// verdict, and so a way of its own through the package run.
package all

import (
	"slices"

	"assay/internal/command"
	"assay/internal/command/adddocs"
	"assay/internal/command/ask"
	"assay/internal/command/changelog"
	"assay/internal/command/describe"
	"assay/internal/command/help"
	"assay/internal/command/improve"
	"assay/internal/command/labels"
	"assay/internal/command/showconfig"
	"assay/internal/slash"
)

// review is here for help alone.
var review = command.Command{Name: slash.Review, Takes: "[SHA] [full] [-i]", Purpose: "Reviews the change, and sets the check. Naming the commit vouches for it."}

// Commands lists them as help does.
func Commands() []command.Command {
	commands := []command.Command{describe.Command, improve.Command, ask.Command, changelog.Command, adddocs.Command, labels.Command, showconfig.Command}
	return append(commands, help.New(append([]command.Command{review}, commands...)))
}

// Names lists all that a comment can ask for, a review included.
func Names() []slash.Name {
	names := []slash.Name{review.Name}
	for _, c := range Commands() {
		names = append(names, c.Name)
	}
	return names
}

// Find reports whether there is a command of that name.
func Find(name slash.Name) (command.Command, bool) {
	commands := Commands()
	if at := slices.IndexFunc(commands, func(c command.Command) bool { return c.Name == name }); at >= 0 {
		return commands[at], true
	}
	return command.Command{}, false
}
