package recheck

import (
	"context"
	"io/fs"
	"path"
	"slices"
	"strings"

	"assay/internal/warrant"
)

// maxHops is more links than any snapshot follows on one path.
const maxHops = 40

// throughLinks lists the changed paths that a binding reaches by way of symlinks. The
// head's links are enough: the base leads elsewhere only if a step on the way has changed.
func (w *watcher) throughLinks(ctx context.Context, start binding) (changed []string) {
	queue, seen := []binding{start}, map[binding]bool{}
	if now, moved := w.head.Renamed[start.name]; moved {
		queue = append(queue, binding{name: now})
	}
	for ; len(queue) > 0 && len(changed) == 0 && ctx.Err() == nil; queue = queue[1:] {
		if seen[queue[0]] {
			continue
		}
		seen[queue[0]] = true
		target, step := w.resolve(queue[0])
		if step != "" {
			return []string{step}
		} else if target.name == "" {
			continue
		}
		changed = target.matches(ctx, w.changed, maxCause)
		for _, link := range target.matches(ctx, w.links, len(w.links)) {
			queue = append(queue, binding{name: link})
		}
	}
	return changed
}

// resolve follows a binding's links, and stops at the first step that has changed.
// The target is empty if the way leads out of the repository, or in a circle.
func (w *watcher) resolve(b binding) (target binding, changedStep string) {
	at, rest := ".", strings.Split(b.name, "/")
	for hops := 0; len(rest) > 0; {
		next := path.Join(at, rest[0])
		if rest = rest[1:]; w.today[next] != "" {
			return binding{}, next
		}
		// A link can lead into a folder that was not listed.
		_, listed := slices.BinarySearch(w.links, next)
		if !listed && hops == 0 {
			at = next
			continue
		}
		to, err := fs.ReadLink(w.head.Files, next)
		switch {
		case err != nil && !listed:
			at = next
		case err != nil, b.pattern && warrant.IsGlob(to):
			return binding{name: "."}, "" // It could lead anywhere.
		case path.IsAbs(to), hops == maxHops:
			return binding{}, ""
		default:
			rest, hops = append(strings.Split(to, "/"), rest...), hops+1
		}
	}
	return binding{at, b.pattern}, ""
}

// editedThroughLinks gives an edit for each sidecar that is a link to something that changed.
func (w *watcher) editedThroughLinks(ctx context.Context) (edits []Change) {
	for _, name := range w.links {
		if IsSidecar(name) && w.today[name] == "" && len(w.throughLinks(ctx, binding{name: name})) > 0 {
			edits = append(edits, Change{name, name})
		}
	}
	return edits
}
