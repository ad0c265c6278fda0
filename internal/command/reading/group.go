package reading

import (
	"slices"

	"assay/internal/diff"
	"assay/internal/model"
)

const (
	// A model attends less to each line of a long prompt, so groups start small, and
	// grow only to save rounds of calls.
	usualGroupBytes = 48 << 10
	largeGroupBytes = 128 << 10
	wantedRounds    = 3
	// leastFileWeight keeps a group of tiny edits from holding hundreds of files.
	leastFileWeight = 1 << 10
	// leastSplitBytes is about the size of the prompt that every call repeats. Smaller
	// parts would cost more than they save.
	leastSplitBytes = 4 << 10
)

// group is the part of a change that one call reads.
type group struct {
	pieces []piece
	// window is the size of window, in tokens, that it was packed for.
	window int64
	// cutShort counts how often its answer has run out of room.
	cutShort int
	// enriched is set once it has been sent with context or tools.
	enriched bool
	// reader is nil for the first model. again is set when that one has the group too.
	reader *model.Client
	again  bool
}

// pack fills groups with pieces in their order.
func pack(pieces []piece, l layout, parallel int) []group {
	most := min(l.diffBytes, largeGroupBytes)
	for size := min(usualGroupBytes, most); ; size = min(size+size/4, most) {
		if groups := packTo(pieces, size, most, l.window); size == most || len(groups) <= wantedRounds*parallel {
			return groups
		}
	}
}

// packTo aims at size bytes for a group, and splits only a file that is over most.
func packTo(pieces []piece, size, most int, window int64) []group {
	var groups []group
	used := 0
	for _, whole := range pieces {
		for _, p := range whole.split(most) {
			weight := max(len(p.text), min(leastFileWeight, size/32))
			if len(groups) == 0 || used+weight > size {
				groups, used = append(groups, group{window: window}), 0
			}
			last := &groups[len(groups)-1]
			last.pieces, used = append(last.pieces, p), used+weight
		}
	}
	return groups
}

// halves is nil for a group of one piece.
func (g group) halves() []group {
	if len(g.pieces) < 2 {
		return nil
	}
	first, second := g, g
	middle := len(g.pieces) / 2
	first.pieces, second.pieces = g.pieces[:middle], g.pieces[middle:]
	return []group{first, second}
}

// parts splits the piece of a group that has only one. It is nil when that is too small.
func (g group) parts() []group {
	size := len(g.pieces[0].text)
	if size <= leastSplitBytes {
		return nil
	}
	// Over half, so that the headers and an uneven cut leave no third part.
	pieces := g.pieces[0].split(size * 3 / 5)
	if len(pieces) < 2 {
		return nil
	}
	groups := make([]group, len(pieces))
	for i := range groups {
		groups[i] = g
		groups[i].pieces = pieces[i : i+1]
	}
	return groups
}

func (g group) size() (bytes int) {
	for _, p := range g.pieces {
		bytes += len(p.text)
	}
	return bytes
}

func (g group) files() []*diff.File {
	files := make([]*diff.File, len(g.pieces))
	for i, p := range g.pieces {
		files[i] = p.file
	}
	return slices.Compact(files)
}

// narrow returns a file as it was written, with only those lines of its diff that the group holds.
func (g group) narrow(file, written *diff.File) *diff.File {
	held := map[[2]int]bool{}
	for _, p := range g.pieces {
		if p.file != file {
			continue
		}
		for _, hunk := range p.hunks {
			for _, line := range hunk.Lines {
				held[[2]int{line.Old, line.New}] = true
			}
		}
	}
	part := *written
	part.Hunks = nil
	for _, hunk := range written.Hunks {
		hunk.Lines = slices.DeleteFunc(slices.Clone(hunk.Lines), func(line diff.Line) bool { return !held[[2]int{line.Old, line.New}] })
		if len(hunk.Lines) > 0 {
			part.Hunks = append(part.Hunks, hunk)
		}
	}
	return &part
}
