// Package rule finds the problems in a change that need no model.
package rule

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"assay/internal/diff"
	"assay/internal/lookup"
	"assay/internal/report"
	"assay/internal/secret"
)

// ID names a rule in reports and settings.
type ID string

const secretRule ID = "secret"

// A rule reads a subject and reports what it finds through emit. The subject is not
// masked, so a rule puts none of its text in a finding.
type rule struct {
	id    ID
	check func(s *subject, emit func(report.Finding))
	// survey replaces check in a rule that parses source, and so must share a budget among the files.
	survey func(context.Context, *survey)
	// readsWorkflows marks the rules that a workflow which cannot be parsed escapes.
	readsWorkflows bool
}

var rules = []rule{
	{id: secretRule, check: leakedSecrets},
	{id: "privileged-checkout", check: introduced(privilegedCheckouts), readsWorkflows: true},
	{id: "script-injection", check: introduced(scriptInjections), readsWorkflows: true},
	{id: "unpinned-action", check: introduced(unpinnedActions), readsWorkflows: true},
	{id: "write-all", check: introduced(writeAllGrants), readsWorkflows: true},
	{id: "hidden-text", check: hiddenText},
	{id: "prompt-injection", check: promptInjections},
	{id: "review-settings", check: settingsEdits},
	{id: "symlink-escape", check: escapingSymlinks},
	{id: "conflict-marker", check: conflictMarkers},
	{id: "broken-syntax", survey: brokenSyntax},
	{id: "dangling-reference", survey: danglingReferences},
}

// IDs lists every rule.
func IDs() []ID {
	ids := make([]ID, len(rules))
	for i, r := range rules {
		ids[i] = r.id
	}
	return ids
}

// Waiver is how the default branch adjusts a rule. The zero value changes nothing.
type Waiver struct {
	Off bool
	// Severity, when set, replaces the severity of each of the rule's findings.
	Severity report.Severity
	// Paths are doublestar globs for the files that the rule does not apply to.
	Paths []string
}

// reason says why the waiver covers path, and is empty when it does not.
func (w Waiver) reason(id ID, path string) string {
	if w.Off {
		return fmt.Sprintf("the default branch turns the rule %s off", id)
	}
	for _, glob := range w.Paths {
		if path != "" && doublestar.MatchUnvalidated(glob, path) {
			return fmt.Sprintf("the default branch allows %s in %s", id, glob)
		}
	}
	return ""
}

// Input is what the rules read.
type Input struct {
	// Masked has been through [secret.Scanner.Scrub], which returned Scrubbed. Rules
	// judge the change as it was written, and quote only the masked one.
	Masked *diff.Change
	secret.Scrubbed
	Waivers map[ID]Waiver
	// Steers reports whether a path holds settings or guidance for reviews.
	Steers func(path string) bool
	// Code parses and searches source, and Secrets masks what is named from outside the
	// diff. Without Code, the rules that need it do not run.
	Code    *lookup.Repo
	Secrets *secret.Scanner
}

// Result is what the rules found.
type Result struct {
	Findings []report.Finding
	Waived   []report.Dropped
	// Failures name what could not be checked, each with its remedy.
	Failures []string
	// Notes name the source that a rule could not parse or search.
	Notes []string
}

// Check runs every rule. Its only error is the context's.
func Check(ctx context.Context, in Input) (Result, error) {
	var result Result
	all := subjects(in)
	for _, s := range all {
		if err := ctx.Err(); err != nil {
			return Result{}, err
		}
		if err := s.readWorkflows(); err != nil && needsWorkflows(in.Waivers, s.path()) {
			result.Failures = append(result.Failures, fmt.Sprintf("the workflow rules could not check %q: %v", s.maskedPath, err))
		}
		for _, r := range rules {
			if r.check == nil {
				continue
			}
			var found tally
			r.check(s, found.add)
			for _, f := range found.list() {
				result.add(r.id, in.Waivers[r.id], s, f)
			}
		}
	}
	for _, r := range rules {
		if r.survey != nil && in.Code != nil && !in.Waivers[r.id].Off {
			result.survey(ctx, r, in, all)
		}
	}
	return result, ctx.Err()
}

func (r *Result) survey(ctx context.Context, by rule, in Input, all []*subject) {
	v := &survey{repo: in.Code, secrets: in.Secrets, subjects: all, found: map[*subject]*tally{}}
	by.survey(ctx, v)
	for _, s := range all {
		if found := v.found[s]; found != nil {
			for _, f := range found.list() {
				r.add(by.id, in.Waivers[by.id], s, f)
			}
		}
	}
	r.Notes = append(r.Notes, v.notes(ctx, by.id)...)
}

func needsWorkflows(waivers map[ID]Waiver, path string) bool {
	return slices.ContainsFunc(rules, func(r rule) bool {
		return r.readsWorkflows && waivers[r.id].reason(r.id, path) == ""
	})
}

func (r *Result) add(id ID, waiver Waiver, s *subject, f report.Finding) {
	if reason := waiver.reason(id, s.path()); reason != "" {
		r.Waived = append(r.Waived, report.Dropped{Title: f.Title, Path: s.maskedPath, Reason: reason})
		return
	}
	if waiver.Severity != "" {
		f.Severity = waiver.Severity
	}
	f.Source, f.Rule, f.Side = report.FromRule, string(id), cmp.Or(f.Side, report.Head)
	f.Path, f.Where = s.maskedPath, s.where
	f.EndLine = max(f.EndLine, f.Line)
	if s.file != nil && s.file.Kind == diff.Deleted {
		f.Side = report.Base
	}
	f.Excerpt = s.excerpt(f.Side, f.Line, f.EndLine)
	// Only a leak's columns count in the masked text.
	if id != secretRule && f.Column > 0 && s.isMasked(f.Line, f.EndLine) {
		f.Column, f.EndColumn = 0, 0
	}
	r.Findings = append(r.Findings, f)
}
