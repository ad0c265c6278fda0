package rule

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"assay/internal/diff"
	"assay/internal/filekind"
	"assay/internal/lookup"
	"assay/internal/report"
	"assay/internal/syntax"
)

// maxDefiningBytes is how much of a line is searched for the name that it defines.
const maxDefiningBytes = 300

var (
	errManyNames = fmt.Errorf("it follows at most %d removed names", lookup.MaxNames)
	errCut       = errors.New("the search could not cover every file")
	errUnread    = errors.New("a changed file beside it was not read, and may define it")
	errSpoilt    = errors.New("a file that mentions it has syntax that the grammar rejects")
)

// removal is a definition that a file loses.
type removal struct {
	*syntax.Definition
	in   *subject
	old  *source
	line int
}

// word is the name without Ruby's "?" or "!".
func (r *removal) word() string { return strings.TrimRight(r.Name, "?!") }

// label is the name as a finding may show it.
func (r *removal) label() string {
	for _, hunk := range r.in.maskedHunks {
		for _, line := range hunk.Lines {
			if line.Old == r.line && hasWord(line.Text, r.word()) {
				return "`" + r.Name + "`"
			}
		}
	}
	return "a masked name"
}

// tracer follows removed names through the head.
type tracer struct {
	*survey
	sources map[string]*source
	// paths are all the head's files, in order.
	paths []string
	// unsearched are those that the default branch ignores, in order.
	unsearched []string
	// modules holds each folder's Go module.
	modules map[string]goModule
}

func danglingReferences(ctx context.Context, v *survey) {
	t := &tracer{survey: v, sources: map[string]*source{}, modules: map[string]goModule{}}
	var removals []*removal
	for _, s := range v.subjects {
		found, err := t.removals(ctx, s)
		if err != nil {
			v.miss(fmt.Sprintf("%q", s.maskedPath), err)
		}
		for _, r := range found {
			if len(removals) < lookup.MaxNames {
				removals = append(removals, r)
			} else {
				v.miss(r.label(), errManyNames)
			}
		}
	}
	if len(removals) == 0 {
		return
	}
	mentioned, searchErr := t.search(ctx, removals)
	for _, r := range removals {
		err := searchErr
		if err == nil {
			err = t.trace(ctx, r, mentioned[r.word()])
		}
		if err != nil {
			v.miss(r.label(), err)
		}
	}
}

// defined maps the names that some lines seem to define to those lines' old numbers.
func defined(s *subject, op diff.Op) map[string][]int {
	names := map[string][]int{}
	for line := range s.lines(op) {
		text, first := line.Text[:min(len(line.Text), maxDefiningBytes)], true
		for at, word := range words(text) {
			// An entry in a list of constants, or in an enum, has no keyword.
			rest := strings.TrimSpace(text[at+len(word):])
			isEntry := first && strings.TrimSpace(text[:at]) == "" && (rest == "" || rest == "," || strings.HasPrefix(rest, "= "))
			if isEntry || lookup.MayDefine(text, word) || first && at == 0 && strings.HasPrefix(rest, ":") || mayDefineMore(text[:at], rest) {
				names[word] = append(names[word], line.Old)
			}
			first = false
		}
	}
	return names
}

// mayDefineMore knows "export let a", "typedef int a;" and "a<T>()", which [lookup.MayDefine] does not.
func mayDefineMore(before, after string) bool {
	before = strings.TrimSpace(before)
	return before == "export let" || strings.HasPrefix(before, "typedef ") && strings.HasPrefix(after, ";") || before == "" && strings.HasPrefix(after, "<")
}

// removals parses a file only if its hunks suggest that it loses a name.
func (t *tracer) removals(ctx context.Context, s *subject) (found []*removal, err error) {
	if s.oldLanguage() == syntax.Unknown {
		return nil, nil
	}
	gone := defined(s, diff.Remove)
	if len(gone) == 0 || samplePath().MatchString(s.path()) || filekind.HasGeneratedHeader(s.file.Old) {
		return nil, nil
	}
	for name := range defined(s, diff.Add) {
		delete(gone, name)
	}
	if len(gone) == 0 {
		return nil, nil
	}
	outline, err := t.parse(ctx, s.file.OldPath, s.file.Old)
	if err != nil {
		return nil, err
	}
	old := newSource(s.file.OldPath, outline)
	for _, d := range outline.Definitions {
		r := &removal{Definition: d, in: s, old: old}
		lines := gone[r.word()]
		at, _ := slices.BinarySearch(lines, d.Header.Line)
		if at < len(lines) && lines[at] <= d.Header.EndLine && r.isFollowed() {
			r.line, found = lines[at], append(found, r)
			delete(gone, r.word())
		}
	}
	return found, nil
}

// search finds the files that spell each name. It alone makes a remote review fetch more source.
func (t *tracer) search(ctx context.Context, removals []*removal) (mentioned map[string][]string, err error) {
	var names []string
	families := map[syntax.Language]bool{}
	for _, r := range removals {
		names, families[family(r.old.path)] = append(names, r.word()), true
	}
	slices.Sort(names)
	mentioned = map[string][]string{}
	query := lookup.Names{Names: slices.Compact(names), In: func(name string) bool { return families[family(name)] }}
	cut, err := t.repo.Scan(ctx, query, func(name string, match lookup.Match) {
		if paths := mentioned[name]; len(paths) == 0 || paths[len(paths)-1] != match.Path {
			mentioned[name] = append(paths, match.Path)
		}
	})
	if err != nil {
		return nil, err
	} else if cut {
		return nil, errCut
	}
	if t.unsearched, err = t.repo.Unsearched(ctx, lookup.Head); err != nil {
		return nil, err
	}
	t.paths, err = t.repo.List(ctx, lookup.Head, "")
	slices.Sort(t.paths)
	return mentioned, err
}

// family joins the languages whose files can use each other's names.
func family(name string) syntax.Language {
	switch language := syntax.LanguageOf(name); language {
	case syntax.TypeScript, syntax.TSX:
		return syntax.JavaScript
	default:
		return language
	}
}

// source returns nil, and parses nothing, if the file does not hold hint.
func (t *tracer) source(ctx context.Context, name, hint string) (*source, error) {
	if known := t.sources[name]; known != nil {
		return known, nil
	}
	text, err := t.repo.Read(ctx, lookup.Head, name)
	if err != nil || !strings.Contains(text, hint) {
		return nil, err
	}
	outline, err := t.parse(ctx, name, text)
	if err != nil {
		return nil, err
	}
	t.sources[name] = newSource(name, outline)
	return t.sources[name], nil
}

func (t *tracer) trace(ctx context.Context, r *removal, paths []string) error {
	paths = slices.DeleteFunc(slices.Clone(paths), func(name string) bool { return family(name) != family(r.old.path) || samplePath().MatchString(name) })
	if len(paths) == 0 {
		return nil
	}
	reach, err := t.reachOf(ctx, r)
	if err != nil {
		return err
	}
	if supplied, err := t.isSupplied(ctx, r, reach, paths); supplied || err != nil {
		return err
	}
	var places [sure + 1][]string
	most := t.mostCertain(r, reach)
	for _, name := range paths {
		hint, wanted := reach.hint(name)
		if !wanted {
			continue
		}
		user, err := t.source(ctx, name, hint)
		if err != nil {
			return err
		} else if user == nil {
			continue
		}
		if _, hidden := user.MayHide(r.Name); hidden && user.Language != syntax.C && len(user.Errors) > 0 {
			t.miss(r.label(), errSpoilt)
			continue
		}
		for _, m := range user.of(r.Name) {
			if m.guarded || m.role != reads && m.role != imports || r.fallsBack(m) {
				continue
			}
			level, err := reach.judge(user, m)
			if err != nil {
				return err
			}
			level = min(level, most)
			places[level] = append(places[level], fmt.Sprintf("%s:%d", name, m.line))
		}
	}
	return t.report(ctx, r, slices.Compact(places[sure]), slices.Compact(places[likely]))
}

// mostCertain allows for a definition in a file that is not searched, or from a macro.
func (t *tracer) mostCertain(r *removal, reach reach) certainty {
	isDerived := gainsMacro(r.in)
	if isDerived && r.isMember() {
		return unrelated
	}
	mayDefine := func(name string) bool { return family(name) == family(r.old.path) && reach.home(name) }
	if isDerived || slices.ContainsFunc(t.unsearched, mayDefine) || reach.unsearchedTwin {
		return likely
	}
	return sure
}

// isSupplied reports whether the name may still come from somewhere.
func (t *tracer) isSupplied(ctx context.Context, r *removal, reach reach, paths []string) (bool, error) {
	for _, name := range paths {
		if !reach.home(name) {
			continue
		}
		home, err := t.source(ctx, name, "")
		if err != nil {
			return false, err
		}
		if r.isDefinedIn(home) {
			return true, nil
		}
		if _, hidden := home.MayHide(r.Name); hidden && len(home.Errors) > 0 {
			return false, errSpoilt
		} else if hidden {
			return true, nil
		}
	}
	return false, nil
}

// mayBeGenerated looks in the changed files that the search does not cover.
func (t *tracer) mayBeGenerated(r *removal) (bool, error) {
	for _, s := range t.subjects {
		if s.file == nil || s.file.Kind == diff.Deleted || filekind.IsProse(s.path()) {
			continue
		}
		isKin, isBeside := family(s.path()) == family(r.old.path), path.Dir(s.path()) == path.Dir(r.in.path())
		if isKin && isBeside && s.file.Content != diff.Text {
			return false, errUnread
		}
		for line := range s.lines(diff.Add) {
			if (!isKin || s.file.Private != "") && hasWord(line.Text, r.word()) || isBeside && strings.HasPrefix(line.Text, "//go:generate ") {
				return true, nil
			}
		}
	}
	return false, nil
}

func (t *tracer) report(ctx context.Context, r *removal, certain, probable []string) error {
	if len(certain)+len(probable) == 0 {
		return nil
	}
	if generated, err := t.mayBeGenerated(r); generated || err != nil {
		return err
	}
	if untracked, err := t.isNowUntracked(ctx, r.in); untracked || err != nil {
		return err
	}
	f := report.Finding{
		Severity: report.Blocker, Side: report.Base, Line: r.line,
		Title: fmt.Sprintf("The change removes %s, which is still used", r.label()),
		Body:  fmt.Sprintf("Nothing that its users can see defines it any more. It is used at %s.", t.mask(ctx, listed(append(certain, probable...)))),
		Fix:   "Update or remove those uses, or keep the definition.",
	}
	if len(certain) == 0 {
		f.Severity, f.Title = report.Concern, fmt.Sprintf("The change removes %s, which seems to be still used", r.label())
		f.Body = fmt.Sprintf("Unless a dependency, the runtime, a macro or an ignored file supplies it, it is now missing at %s.", t.mask(ctx, listed(probable)))
	}
	t.emit(r.in, f)
	return nil
}
