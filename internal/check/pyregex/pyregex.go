// Package pyregex searches text with a pattern in the syntax of Python 3.11's re module.
//
// The engine speaks .NET's dialect, which reads many of the same patterns differently. So
// a pattern is parsed here, and rewritten in constructs on which the two agree.
package pyregex

import (
	"context"
	"errors"
	"fmt"
	"time"
	"unicode/utf8"

	"github.com/dlclark/regexp2/v2"
)

// MaxLength is the longest pattern, in characters.
const MaxLength = 500

// maxBacktrack bounds the engine's stack, in machine words.
const maxBacktrack = 4 << 20

// ErrTooComplex means that a search needed more memory than it may have.
var ErrTooComplex = errors.New("the search has too much to backtrack over; repeat a class such as [\\s\\S], not a group")

// Regexp is a valid pattern. It is safe for concurrent use.
type Regexp struct {
	translated string
	captures   int
}

// Compile checks a pattern. With multiline, ^ and $ match at each line.
func Compile(pattern string, multiline bool) (*Regexp, error) {
	if utf8.RuneCountInString(pattern) > MaxLength {
		return nil, fmt.Errorf("the pattern is over the limit of %d characters", MaxLength)
	}
	// Only a group that is referred to captures, and it takes one pass to find those.
	referred := map[int]bool{}
	translated, err := translate(pattern, multiline, referred)
	if err == nil && len(referred) > 0 {
		translated, err = translate(pattern, multiline, referred)
	}
	if err != nil {
		return nil, err
	}
	return &Regexp{translated: translated, captures: len(referred)}, nil
}

// Find returns the byte offsets of the first match. Its error is ctx's, or [ErrTooComplex].
func (r *Regexp) Find(ctx context.Context, text string) (start, end int, found bool, err error) {
	type outcome struct {
		matches [][]int
		err     error
	}
	done := make(chan outcome, 1)
	go func() {
		matches, err := r.search(ctx, text)
		done <- outcome{matches, err}
	}()
	select {
	case <-ctx.Done():
		return 0, 0, false, ctx.Err()
	case got := <-done:
		if got.err != nil || len(got.matches) == 0 {
			return 0, 0, false, got.err
		}
		return got.matches[0][0], got.matches[0][1], true, nil
	}
}

func (r *Regexp) search(ctx context.Context, text string) (matches [][]int, err error) {
	defer func() {
		if crash := recover(); crash != nil {
			err = fmt.Errorf("the regex engine failed: %.200v", crash)
		}
	}()
	engine, err := regexp2.Compile(r.translated, regexp2.OptionMaxBacktrackingStackSize(maxBacktrack/(1+r.captures)))
	if err != nil {
		return nil, err
	}
	// The engine can be given a time but cannot be cancelled. Trying in growing slices
	// stops a search that nobody waits for any more.
	for slice := time.Second; ctx.Err() == nil; slice *= 4 {
		engine.MatchTimeout = slice
		if deadline, ok := ctx.Deadline(); ok {
			engine.MatchTimeout = min(slice, time.Until(deadline))
		}
		matches, err = engine.FindAllStringIndex(text, 1)
		if errors.Is(err, regexp2.ErrBacktrackingStackLimit) {
			return nil, ErrTooComplex
		} else if !errors.Is(err, regexp2.ErrMatchTimeout) {
			return matches, err
		}
	}
	return nil, ctx.Err()
}
