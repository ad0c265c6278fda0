package trust

import (
	"slices"

	"assay/internal/budget"
)

// Capability is one thing that a run may do.
type Capability string

// The capabilities.
const (
	Spend Capability = "spend"
	// Tools and Patches are what a comment-only run lacks.
	Tools   Capability = "tools"
	Patches Capability = "patches"
	// Execute runs checkers, and HeadClaims takes the claims from the change itself.
	Execute    Capability = "execute"
	HeadClaims Capability = "head-claims"
	// Accept records the requester's acceptance of claims.
	Accept Capability = "accept-claims"
	// Dismiss records the requester's dismissal of findings. Reread takes nothing as read.
	Dismiss Capability = "dismiss"
	Reread  Capability = "reread"

	Check           Capability = "check"
	Summary         Capability = "summary"
	Inline          Capability = "inline-comments"
	Resolve         Capability = "resolve-threads"
	RemoveAutomerge Capability = "remove-automerge"
	Answer          Capability = "answer"
	// Post is a command's own comment. Count adds a run's spend to the summary's state.
	Post  Capability = "post"
	Count Capability = "count"
	// Edit covers the description and the title.
	Edit  Capability = "edit-description"
	Label Capability = "labels"
)

// Grant is what one run may do to one head commit. Only [Decide] can fill it, and
// its zero value allows nothing.
type Grant struct {
	head         string
	capabilities []Capability
	// reduced lowers the ceiling, and left is what the pull request may still spend.
	reduced bool
	left    budget.Ceiling
}

// Allows reports whether the run has a capability.
func (g Grant) Allows(c Capability) bool { return slices.Contains(g.capabilities, c) }

// only drops every capability but those given.
func (g Grant) only(kept ...Capability) Grant {
	g.capabilities = slices.DeleteFunc(slices.Clone(g.capabilities), func(c Capability) bool { return !slices.Contains(kept, c) })
	return g
}

// Head is the one commit that the grant is for.
func (g Grant) Head() string { return g.head }

// Names lists the capabilities, for the record.
func (g Grant) Names() []string {
	names := make([]string, len(g.capabilities))
	for i, c := range g.capabilities {
		names[i] = string(c)
	}
	return names
}

// commentOnlyShare divides the ceiling of a comment-only run.
const commentOnlyShare = 4

// Ceiling lowers a run's ceiling to what the grant allows.
func (g Grant) Ceiling(c budget.Ceiling) budget.Ceiling {
	if !g.Allows(Spend) {
		return budget.Ceiling{}
	}
	if g.reduced {
		c.Tokens, c.USD = c.Tokens/commentOnlyShare, c.USD/commentOnlyShare
	}
	return c.Lower(g.left)
}
