// Package outside gathers what a model may read from beyond the repository: the host's
// skills, files of sibling repositories, and a file that CI made.
package outside

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"assay/internal/command"
	"assay/internal/config"
	"assay/internal/diff"
	"assay/internal/forge"
	"assay/internal/git"
	"assay/internal/secret"
)

// Options say what may be read, and for whom.
type Options struct {
	Settings config.Settings
	// Neighbours is nil outside a pull request. Repo is like "owner/name", and Requester
	// is the login of whoever asked, or empty if that is not known.
	Neighbours      forge.Neighbours
	Repo, Requester string
	// Checkouts are the folders that may hold the change's head.
	Checkouts []string
	Secrets   *secret.Scanner
	// Cache may be nil.
	Cache *git.Cache
}

// gathering collects texts, none of which has been masked but the artifact.
type gathering struct {
	Options
	checkouts checkouts
	found     command.Equipment
}

// Gather fills Guides, Background and Notes, and masks them. What may not or cannot be read
// is a note. An error means that the context ended, or that a text could not be scanned.
func Gather(ctx context.Context, options Options) (command.Equipment, error) {
	g := &gathering{Options: options, checkouts: findCheckouts(options.Checkouts)}
	g.skills()
	g.siblings(ctx)
	err := g.artifact(ctx)

	var texts []*string
	for i := range g.found.Guides {
		texts = append(texts, &g.found.Guides[i].Name, &g.found.Guides[i].Text)
	}
	for i := range g.found.Notes {
		texts = append(texts, &g.found.Notes[i])
	}
	for _, text := range texts {
		if err == nil {
			*text, err = g.Secrets.Redact(ctx, *text)
		}
	}
	if err != nil {
		return command.Equipment{}, err
	}
	return g.found, ctx.Err()
}

// Once returns a function that gathers at its first call, and then gives the same again.
func Once(options Options) func(context.Context) (command.Equipment, error) {
	var once sync.Once
	var found command.Equipment
	var err error
	return func(ctx context.Context) (command.Equipment, error) {
		once.Do(func() { found, err = Gather(ctx, options) })
		// A caller may append to these.
		return command.Equipment{Guides: slices.Clip(found.Guides), Background: slices.Clip(found.Background), Notes: slices.Clip(found.Notes)}, err
	}
}

func (g *gathering) leaveOut(what string, why error) {
	g.found.Notes = append(g.found.Notes, fmt.Sprintf("%s was left out: %v", what, why))
}

func (g *gathering) guide(name, text string) {
	g.found.Guides = append(g.found.Guides, command.Guide{Name: name, Text: text})
}

func plainText(raw string) (string, error) {
	if !utf8.ValidString(raw) || strings.Contains(raw, "\x00") {
		return "", errors.New("it is not text; save it as UTF-8")
	}
	return tidy(raw), nil
}

// tidy gives the same text however an editor saved it.
func tidy(raw string) string { return strings.TrimSpace(strings.TrimPrefix(diff.Clean(raw), "\uFEFF")) }
