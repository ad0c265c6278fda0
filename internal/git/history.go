package git

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

const maxHistoryCommits = 500_000

var errDistantBase = errors.New("the merge base lies too far back to be found; rebase the change onto its base branch")

// history is the part of a commit graph that has been fetched. It is walked here
// because git's own walks trust commit dates, which an author chooses.
type history struct {
	// newestFirst is git's order, by which it too picks among equal merge bases.
	newestFirst []ID
	parents     map[ID][]ID
	// cut holds the commits whose parents are unknown.
	cut []ID
}

func (s *Store) history(ctx context.Context, base, head ID) (history, error) {
	output, err := s.git.run(ctx, "rev-list", "--parents", "--max-count="+strconv.Itoa(maxHistoryCommits), string(base), string(head))
	if err != nil {
		return history{}, err
	}
	h := history{parents: map[ID][]ID{}}
	for line := range strings.Lines(output) {
		ids := splitIDs(line)
		h.newestFirst, h.parents[ids[0]] = append(h.newestFirst, ids[0]), ids[1:]
	}
	if len(h.newestFirst) == maxHistoryCommits {
		return history{}, errDistantBase
	}
	shallow, err := os.ReadFile(filepath.Join(s.dir, "shallow"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return history{}, err
	}
	h.cut = splitIDs(string(shallow))
	return h, nil
}

// mergeBase returns the best common ancestor, or none. It is certain when no
// commit beyond the cut could change the answer, or which commits head adds.
func (h history) mergeBase(base, head ID) (mergeBase ID, certain bool) {
	ofBase, ofHead := h.ancestors(base), h.ancestors(head)
	if ofBase[head] {
		return head, true
	}
	if h.cutBetween(ofBase, ofHead) || !h.addsOnlyAboveCut(ofBase, ofHead) {
		return "", false
	}
	common := slices.DeleteFunc(slices.Clone(h.newestFirst), func(id ID) bool { return !ofBase[id] || !ofHead[id] })
	outdone := map[ID]bool{}
	for _, id := range common {
		for _, parent := range h.parents[id] {
			outdone[parent] = true
		}
	}
	best := slices.DeleteFunc(common, func(id ID) bool { return outdone[id] })
	if len(best) == 0 {
		return "", true
	}
	// Beyond the cut, one of the others could prove to descend from the first.
	ofFirst, ofOthers := h.ancestors(best[0]), h.ancestors(best[1:]...)
	return best[0], !slices.ContainsFunc(h.cut, func(id ID) bool { return ofOthers[id] && !ofFirst[id] })
}

// cutBetween reports whether the cut crosses commits that only one side has.
func (h history) cutBetween(one, other map[ID]bool) bool {
	return slices.ContainsFunc(h.cut, func(id ID) bool { return one[id] != other[id] })
}

// addsOnlyAboveCut reports whether each commit that head adds descends from every
// cut in the base. One that does not could be the base's own, from beyond that cut.
func (h history) addsOnlyAboveCut(ofBase, ofHead map[ID]bool) bool {
	children := map[ID][]ID{}
	for id := range ofHead {
		for _, parent := range h.parents[id] {
			children[parent] = append(children[parent], id)
		}
	}
	for _, edge := range h.cut {
		if !ofBase[edge] {
			continue
		}
		above := reach(children, edge)
		for id := range ofHead {
			if !ofBase[id] && !above[id] {
				return false
			}
		}
	}
	return true
}

// ancestors includes the tips themselves.
func (h history) ancestors(tips ...ID) map[ID]bool { return reach(h.parents, tips...) }

func reach(next map[ID][]ID, from ...ID) map[ID]bool {
	seen := map[ID]bool{}
	for queue := slices.Clone(from); len(queue) > 0; queue = queue[1:] {
		if id := queue[0]; !seen[id] {
			seen[id] = true
			queue = append(queue, next[id]...)
		}
	}
	return seen
}

// readCommit gives the parents that a commit names, even where a shallow clone lacks them.
func (s *Store) readCommit(id ID) (tree ID, parents []ID, err error) {
	raw, err := s.objects.read(string(id), maxCommitBytes)
	if err != nil {
		return "", nil, fmt.Errorf("read commit %.12s: %w", id, err)
	}
	header, _, _ := strings.Cut(raw, "\n\n")
	for line := range strings.SplitSeq(header, "\n") {
		switch key, value, _ := strings.Cut(line, " "); {
		case key == "tree" && tree == "":
			tree = ID(value)
		case key == "parent":
			parents = append(parents, ID(value))
		}
	}
	if checkIDs(tree) != nil {
		return "", nil, fmt.Errorf("%.12s is not a commit", id)
	}
	return tree, parents, nil
}

func splitIDs(text string) (ids []ID) {
	for word := range strings.FieldsSeq(text) {
		ids = append(ids, ID(word))
	}
	return ids
}
