package text

import (
	"context"
	"errors"
	"slices"
	"unicode/utf8"
)

var errTooManySteps = errors.New("the comparison is too long")

// matcher measures how like one text others are, by the Ratcliff-Obershelp ratio. It gives
// the same figure as Python's difflib.SequenceMatcher does without autojunk.
type matcher struct {
	// letters numbers the target's distinct characters from 1. places lists where each one is.
	letters map[rune]int32
	places  [][]int32
	length  int
	// runs holds, for each place in the target, the last common run that ended there.
	runs []run
	// row counts the characters compared so far, which spares clearing runs.
	row       int64
	stepsLeft int64
}

type run struct {
	row    int64
	length int
}

// block is some of the other text, against some of the target.
type block struct{ from, to, targetFrom, targetTo int }

func newMatcher(target string, maxSteps int64) *matcher {
	m := &matcher{letters: map[rune]int32{}, places: [][]int32{nil}, stepsLeft: maxSteps}
	for _, c := range target {
		if m.letters[c] == 0 {
			m.letters[c], m.places = int32(len(m.places)), append(m.places, nil)
		}
		m.places[m.letters[c]] = append(m.places[m.letters[c]], int32(m.length))
		m.length++
	}
	m.runs = make([]run, m.length+1)
	return m
}

// ratio returns a likeness from 0 to 1, or 0 for any that is under floor.
func (m *matcher) ratio(ctx context.Context, other string, floor float64) (float64, error) {
	length := utf8.RuneCountInString(other)
	share := func(common int) float64 { return 2 * float64(common) / float64(length+m.length) }
	if err := m.spend(ctx, length); err != nil || share(min(length, m.length)) < floor {
		return 0, err
	}

	// No more can match in order than match in any order.
	text, used, unordered := make([]int32, 0, length), make([]int, len(m.places)), 0
	for _, c := range other {
		letter := m.letters[c]
		if text = append(text, letter); used[letter] < len(m.places[letter]) {
			used[letter]++
			unordered++
		}
	}
	if share(unordered) < floor {
		return 0, nil
	}

	// possible counts what has matched, and all that still could.
	room := func(b block) int { return min(b.to-b.from, b.targetTo-b.targetFrom) }
	pending := []block{{0, length, 0, m.length}}
	possible := room(pending[0])
	for len(pending) > 0 {
		within := pending[len(pending)-1]
		pending, possible = pending[:len(pending)-1], possible-room(within)
		common, err := m.longest(ctx, text, within)
		if err != nil {
			return 0, err
		}
		if room(common) > 0 {
			before := block{within.from, common.from, within.targetFrom, common.targetFrom}
			after := block{common.to, within.to, common.targetTo, within.targetTo}
			pending, possible = append(pending, before, after), possible+room(before)+room(common)+room(after)
		}
		if share(possible) < floor {
			return 0, nil
		}
	}
	return share(possible), nil
}

// longest finds a block's longest common run: of several, the first in text, then in the target.
func (m *matcher) longest(ctx context.Context, text []int32, within block) (best block, err error) {
	m.row++
	for i := within.from; i < within.to; i++ {
		m.row++
		places := m.places[text[i]]
		first, _ := slices.BinarySearch(places, int32(within.targetFrom))
		end, _ := slices.BinarySearch(places, int32(within.targetTo))
		if err := m.spend(ctx, 1+end-first); err != nil {
			return block{}, err
		}
		// Going backwards reads each run of the last row before this row replaces it.
		for _, j := range slices.Backward(places[first:end]) {
			length := 1
			if earlier := m.runs[j]; earlier.row == m.row-1 {
				length += earlier.length
			}
			m.runs[j+1] = run{m.row, length}
			if longest := best.to - best.from; length > longest || length == longest && best.to == i+1 {
				best = block{i + 1 - length, i + 1, int(j) + 1 - length, int(j) + 1}
			}
		}
	}
	return best, nil
}

func (m *matcher) spend(ctx context.Context, steps int) error {
	if m.stepsLeft -= int64(steps); m.stepsLeft < 0 {
		return errTooManySteps
	}
	return ctx.Err()
}
