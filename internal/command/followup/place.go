package followup

import (
	"path"
	"strings"

	"assay/internal/diff"
	"assay/internal/report"
	"assay/internal/secret"
	"assay/internal/state"
)

// place is what a finding can be about: a file, or else a message.
type place struct {
	file  *diff.File
	where string
	// digest changes whenever the place does.
	digest     state.Digest
	head, base func() *text
}

func (at *place) side(side report.Side) *text {
	if side == report.Base {
		return at.base()
	}
	return at.head()
}

func (at *place) readable() bool { return at.file == nil || at.file.Content == diff.Text }

// bears reports whether the place still has the side that a finding is on.
func (at *place) bears(f report.Finding) bool {
	return at.file == nil && len(at.head().lines) > 0 || at.file != nil && (at.file.Kind != diff.Deleted || f.Side == report.Base)
}

// line finds a line of the base in the hunks: whether it is removed, and the head's line there.
func (at *place) line(old int) (removed bool, now int) {
	shift := 0
	for _, hunk := range at.file.Hunks {
		for _, line := range hunk.Lines {
			switch {
			case line.Old >= old:
				return line.Old == old && line.Op == diff.Remove, old + shift
			case line.Op == diff.Add:
				shift++
			case line.Op == diff.Remove:
				shift--
			}
		}
	}
	return false, old + shift
}

// places indexes a change.
type places struct {
	byPath, byOrigin, byWhere map[string]*place
	// unfamiliar are the files whose diffs no model has read, and commits the commits' messages.
	unfamiliar, commits []*place
	// opaque holds, by the last part of their names, the added files whose text cannot be searched.
	opaque map[string]*place
}

func (p *pass) newPlaces() *places {
	lazily := func(content string) func() *text {
		var t *text
		return func() *text {
			if t == nil {
				t = newText(content, p.Digest)
			}
			return t
		}
	}
	all := &places{byPath: map[string]*place{}, byOrigin: map[string]*place{}, byWhere: map[string]*place{}, opaque: map[string]*place{}}
	for _, file := range p.job.Change.Files {
		at := &place{file: file, digest: p.prints[file].diff, head: lazily(file.New), base: lazily(file.Old)}
		if all.byPath[file.Path] = at; file.OldPath != "" {
			all.byOrigin[file.OldPath] = at
		}
		if _, read := p.known[at.digest]; !read && file.Content == diff.Text {
			all.unfamiliar = append(all.unfamiliar, at)
		}
		if file.Kind == diff.Added && !at.readable() {
			all.opaque[path.Base(file.Path)] = at
		}
	}
	for _, message := range secret.Messages(p.job.Change) {
		at := &place{where: message.Where, digest: p.Digest(*message.Text), head: lazily(*message.Text)}
		if all.byWhere[at.where], at.base = at, at.head; isCommit(at.where) {
			all.commits = append(all.commits, at)
		}
	}
	return all
}

func isCommit(where string) bool { return strings.HasPrefix(where, "commit ") }

// named is the place that a finding names today.
func (all *places) named(f report.Finding) *place {
	if f.Path == "" {
		return all.byWhere[f.Where]
	}
	return all.byPath[f.Path]
}

// of is the place that an earlier finding is now in, or nil if the change has no such place.
// moved is set if that is known only from its code: git sees no rename of a file that the
// change adds, and a rebase renames every commit.
func (all *places) of(f state.Finding) (at *place, moved bool) {
	for _, at := range []*place{all.named(f.Finding), all.byOrigin[f.Origin]} {
		if at != nil && at.bears(f.Finding) {
			return at, false
		}
	}
	candidates := all.unfamiliar
	if f.Path == "" {
		candidates = all.commits
	}
	var best sighting
	for _, candidate := range candidates {
		seen := candidate.side(f.Side).seek(f)
		if (seen.exact || seen.familiar()) && seen.score() > best.score() {
			at, best = candidate, seen
		}
	}
	if at == nil && f.Path != "" && f.Origin == "" {
		at = all.opaque[path.Base(f.Path)]
	}
	return at, true
}
