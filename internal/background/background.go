// Package background gathers what a reviewer would read beside a change: linked issues,
// maintainers' comments and failing CI logs. All of it is untrusted text.
package background

import (
	"context"
	"fmt"
	"time"

	"assay/internal/forge"
	"assay/internal/safetext"
	"assay/internal/secret"
	"assay/internal/trust"
)

// Reader is the part of a [forge.Reader] that is used here.
type Reader interface {
	forge.BackgroundReader
	Traits() forge.Traits
	Remote() forge.Remote
	Permission(ctx context.Context, login string) (forge.Permission, error)
}

// Options say whose words count.
type Options struct {
	// Gate says who is a maintainer. Turning it off makes nobody one.
	Gate trust.Policy
	// OwnChecks names Assay's check and the CI job that runs it.
	OwnChecks []string
	// Secrets masks each text before it is cut. Nil knows none of the host's credentials.
	Secrets *secret.Scanner
}

// Item is one text and its source, both masked and bounded.
type Item struct{ Where, Text string }

const (
	maxWhereBytes = 200
	// maxTime keeps a rate limit from holding a review up for what it can do without.
	maxTime = 45 * time.Second
)

type gathering struct {
	Options
	reader Reader
	items  []Item
	notes  []string
}

// Gather never fails: a note says what it had to leave out.
func Gather(ctx context.Context, reader Reader, pr forge.PullRequest, options Options) (items []Item, notes []string) {
	ctx, cancel := context.WithTimeout(ctx, maxTime)
	defer cancel()
	if options.Secrets == nil {
		options.Secrets = secret.NewScanner(secret.NewMasker())
	}
	g := &gathering{Options: options, reader: reader}
	g.linkedIssues(ctx, pr)
	g.comments(ctx, pr)
	g.checks(ctx, pr)
	return g.items, g.notes
}

// add masks before it cuts, since no rule would know half a secret.
func (g *gathering) add(ctx context.Context, where, text string, cut func(string, int) string, limit int) {
	where, err := g.Secrets.Redact(ctx, where)
	if err == nil {
		text, err = g.Secrets.Redact(ctx, text)
	}
	if err != nil {
		g.lacks("an issue, comment or log", err)
		return
	}
	g.items = append(g.items, Item{Where: safetext.Clip(safetext.TerminalLine(where), maxWhereBytes), Text: cut(safetext.Reveal(text), limit)})
}

// lacks takes no text of a stranger's, as notes are published.
func (g *gathering) lacks(what string, err error) {
	g.notes = append(g.notes, fmt.Sprintf("the model was not shown %s: %v", what, err))
}
