package git

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
)

func TestACertainMergeBaseIsABestOneOfTheWholeHistory(t *testing.T) {
	random, certainWhenCut := rand.New(rand.NewPCG(1, 2)), 0
	for range 30_000 {
		const size = 9
		whole, part := history{parents: map[ID][]ID{}}, history{parents: map[ID][]ID{}}
		for i := range size {
			id := ID(strconv.Itoa(i))
			for range min(i, random.IntN(4)) {
				whole.parents[id] = append(whole.parents[id], ID(strconv.Itoa(random.IntN(i))))
			}
			if whole.newestFirst = append(whole.newestFirst, id); random.IntN(5) == 0 {
				part.cut = append(part.cut, id)
			} else {
				part.parents[id] = whole.parents[id]
			}
		}
		// Dates say nothing about ancestry.
		random.Shuffle(size, func(i, j int) {
			whole.newestFirst[i], whole.newestFirst[j] = whole.newestFirst[j], whole.newestFirst[i]
		})
		part.newestFirst = whole.newestFirst
		base, head := whole.newestFirst[random.IntN(size)], whole.newestFirst[random.IntN(size)]

		if _, certain := whole.mergeBase(base, head); !certain {
			t.Fatalf("uncertain with the whole of %v", whole)
		}
		got, certain := part.mergeBase(base, head)
		if !certain {
			continue
		}
		certainWhenCut += min(len(part.cut), 1)
		if best := bestCommonAncestors(whole, base, head); !slices.Contains(best, got) && (got != "" || len(best) > 0) {
			t.Fatalf("merge base of %s and %s = %q, want one of %v, in %v cut at %v", base, head, got, best, whole.parents, part.cut)
		}
		if got, want := added(part, base, head), added(whole, base, head); !maps.Equal(got, want) {
			t.Fatalf("%s adds %v to %s, want %v, in %v cut at %v", head, got, base, want, whole.parents, part.cut)
		}
	}
	if certainWhenCut < 1000 {
		t.Errorf("only %d cut histories gave an answer", certainWhenCut)
	}
}

func bestCommonAncestors(h history, base, head ID) []ID {
	ofBase, ofHead := h.ancestors(base), h.ancestors(head)
	common := slices.DeleteFunc(slices.Clone(h.newestFirst), func(id ID) bool { return !ofBase[id] || !ofHead[id] })
	return slices.DeleteFunc(slices.Clone(common), func(id ID) bool {
		return slices.ContainsFunc(common, func(other ID) bool { return other != id && h.ancestors(other)[id] })
	})
}

func added(h history, base, head ID) map[ID]bool {
	ofBase, ofHead := h.ancestors(base), h.ancestors(head)
	maps.DeleteFunc(ofHead, func(id ID, _ bool) bool { return ofBase[id] })
	return ofHead
}
