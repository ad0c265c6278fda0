package recheck

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"assay/internal/check"
	"assay/internal/warrant"
)

const maxCause = 10

// binding is a path that a claim rests on: a watch, or the file of a supporting entry.
type binding struct {
	name    string
	pattern bool
}

// bindings works out what one warrant's claims rest on.
type bindings struct {
	warrant *warrant.Warrant
	entries map[string]warrant.Entry
	scratch []binding
}

func newBindings(w *warrant.Warrant) *bindings { return &bindings{warrant: w} }

// of returns a list that lasts until the next call.
func (b *bindings) of(claim *warrant.Claim) []binding {
	b.scratch = b.scratch[:0]
	add := func(name string, pattern bool) {
		if name != "" {
			b.scratch = append(b.scratch, binding{path.Clean(name), pattern})
		}
	}
	for _, checker := range claim.Checkers {
		for _, watch := range checker.Watch {
			add(watch, warrant.IsGlob(watch))
		}
	}
	for _, entry := range b.supports(claim) {
		if entry.Scope == warrant.Project {
			add(entry.URI, false)
		}
	}
	return b.scratch
}

func (b *bindings) supports(claim *warrant.Claim) (found []warrant.Entry) {
	if b.entries == nil && len(claim.Supports) > 0 {
		b.entries = entries(b.warrant)
	}
	for _, id := range claim.Supports {
		if entry, ok := b.entries[id]; ok {
			found = append(found, entry)
		}
	}
	return found
}

// specs orders a claim's checkers as dorian does.
func (b *bindings) specs(claim *warrant.Claim) []check.Spec {
	specs := claim.Specs(&warrant.Warrant{ReadSet: b.supports(claim)})
	order := []string{"C1", "C3", "C5", "C4"}
	slices.SortStableFunc(specs, func(a, b check.Spec) int { return slices.Index(order, a.Type) - slices.Index(order, b.Type) })
	return specs
}

// watcher says which bindings a change touches, and which lead nowhere.
type watcher struct {
	head *check.Snapshot
	// present is the head's paths, and changed is every name that a changed file has had. Both are sorted.
	present, changed []string
	// links is the head's symlinks, and left is the paths that the change deletes or moves. Both are sorted.
	links, left []string
	// today maps a former name in changed to the path that changed.
	today   map[string]string
	causes  map[binding][]string
	missing map[binding]bool
}

func (r *run) newWatcher() *watcher {
	w := &watcher{
		head: &r.head, present: slices.Sorted(slices.Values(r.Paths)), links: slices.Sorted(slices.Values(r.Links)),
		today: map[string]string{}, causes: map[binding][]string{}, missing: map[binding]bool{},
	}
	for _, change := range r.Changes {
		w.today[change.From], w.today[change.To] = change.From, change.To
		if change.From != "" && change.From != change.To {
			w.left = append(w.left, change.From)
		}
	}
	delete(w.today, "")
	slices.Sort(w.left)
	w.changed = slices.Sorted(maps.Keys(w.today))
	return w
}

// addFormerNames lets a changed file be found by the names that it had before the change.
func (w *watcher) addFormerNames() {
	former := map[string]string{}
	for old, now := range w.head.Renamed {
		if w.today[now] != "" && w.today[old] == "" {
			former[old] = now
		}
	}
	maps.Copy(w.today, former)
	w.changed = slices.Sorted(maps.Keys(w.today))
}

// matches returns up to limit of the sorted names that a binding covers. It gives up when ctx ends.
func (b binding) matches(ctx context.Context, names []string, limit int) (found []string) {
	if b.name == "." {
		return names[:min(limit, len(names))]
	}
	at, exact := slices.BinarySearch(names, b.name)
	if exact {
		found = append(found, b.name)
	}
	if len(found) == limit || !b.pattern && (at == len(names) || !strings.HasPrefix(names[at], b.name)) {
		return found
	}
	prefix := b.name + "/"
	if b.pattern {
		prefix = b.name[:strings.IndexAny(b.name+"*", "*?[")]
	}
	at, _ = slices.BinarySearch(names, prefix)
	for _, name := range names[at:] {
		if len(found) == limit || !strings.HasPrefix(name, prefix) || ctx.Err() != nil {
			break
		}
		if name != b.name && (!b.pattern || warrant.MatchWatch(b.name, name)) {
			found = append(found, name)
		}
	}
	return found
}

// cause lists the changed paths that a claim rests on.
func (w *watcher) cause(ctx context.Context, bound []binding) (cause []string) {
	for _, b := range bound {
		names, known := w.causes[b]
		if !known {
			if names = b.matches(ctx, w.changed, maxCause); len(names) == 0 {
				names = w.throughLinks(ctx, b)
			}
			w.causes[b] = names
		}
		for _, name := range names {
			if len(cause) < maxCause && !slices.Contains(cause, w.today[name]) {
				cause = append(cause, w.today[name])
			}
		}
	}
	slices.Sort(cause)
	return cause
}

// absent reports whether the head is known to have nothing under a binding's own name.
func (w *watcher) absent(ctx context.Context, b binding) bool {
	if _, listed := slices.BinarySearch(w.present, b.name); listed {
		return false
	}
	missing, known := w.missing[b]
	if !known {
		if missing = len(b.matches(ctx, w.present, 1)) == 0 && ctx.Err() == nil; missing {
			// The list does not go through symlinks.
			_, err := fs.Stat(w.head.Files, b.name)
			missing = errors.Is(err, fs.ErrNotExist)
		}
		w.missing[b] = missing
	}
	return missing
}

// lost reports whether a binding is absent, and cannot be followed to a new name.
func (w *watcher) lost(ctx context.Context, b binding) bool {
	if !w.absent(ctx, b) {
		return false
	}
	now, moved := w.head.Renamed[b.name]
	return !moved || w.absent(ctx, binding{name: now})
}

// gone lists the bindings that are lost.
func (w *watcher) gone(ctx context.Context, bound []binding) (names []string) {
	for _, b := range bound {
		if w.lost(ctx, b) {
			names = append(names, b.name)
		}
	}
	return names
}
