package text

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"assay/internal/check"
)

// fuzzyRatio is how like a span its replacement must be, under [check.Snapshot.Fuzzy].
const fuzzyRatio = 0.90

// maxFuzzyBytes bounds the span of a fuzzy search, whose index is many times its size.
const maxFuzzyBytes = 256 << 10

// spanHolds checks that what a read-set entry captured is still in its file.
type spanHolds struct {
	target
	entry       check.Support
	first, last int
}

func parseSpan(id string, spec check.Spec) (check.Program, error) {
	i := slices.IndexFunc(spec.Supports, func(s check.Support) bool { return s.ID == id })
	if i < 0 {
		return nil, fmt.Errorf("support entry not found: list %.40q in the claim's supports", id)
	}
	p := spanHolds{entry: spec.Supports[i]}
	var err error
	if p.target, err = parseTarget(p.entry.URI); err == nil && p.entry.Selector != "" {
		p.first, p.last, err = check.ParseSelector(p.entry.Selector)
	}
	return p, err
}

func (p spanHolds) Run(ctx context.Context, in *check.Snapshot) check.Result {
	name := in.Locate(p.clean)
	hash, err := fromFile(ctx, in, name, p.entry.Selector, check.Hash)
	if err != nil {
		return check.Unreadable(name, err)
	}
	if hash == p.entry.Hash {
		return check.Result{Status: check.Pass, Relocated: name != p.clean, Place: check.Place{Path: name, Line: p.first, EndLine: p.last}}
	}

	original, err := p.original(ctx, in)
	if err != nil {
		return check.Errored("original_unreachable: %v", err)
	}
	if hash, _ := check.Hash(strings.NewReader(original), ""); hash != p.entry.Hash {
		return check.Errored("capture_inconsistent: the span was not committed when it was captured")
	}
	// The file is decoded just as the span was.
	everyLine := ""
	if p.entry.Selector != "" {
		everyLine = fmt.Sprintf("L1-%d", math.MaxInt32)
	}
	text, err := fromFile(ctx, in, name, everyLine, spanText)
	if err != nil {
		return check.Unreadable(name, err)
	}
	return p.search(ctx, name, text, original, in.Fuzzy)
}

func (p spanHolds) original(ctx context.Context, in *check.Snapshot) (string, error) {
	if p.entry.Version == "" || in.At == nil {
		return "", errors.New("no commit is known to hold the span")
	}
	then, err := in.At(ctx, p.entry.Version)
	if err != nil {
		return "", err
	}
	return fromFile(ctx, &check.Snapshot{Files: then}, p.clean, p.entry.Selector, spanText)
}

func (p spanHolds) search(ctx context.Context, name, text, original string, fuzzy bool) check.Result {
	relocated := func(how string, start, end int) check.Result {
		return check.Result{Status: check.Pass, Detail: how, Relocated: true, Place: check.PlaceOf(name, text, start, end)}
	}
	trimmed := strings.TrimSpace(original)
	if at := strings.Index(text, trimmed); at >= 0 && trimmed != "" {
		return relocated("anchor_moved", at, at+len(trimmed))
	}
	if fuzzy && trimmed != "" {
		if start, end, err := similarLines(ctx, text, original); err != nil {
			return check.Errored("c2lite_unfinished: %v", err)
		} else if end > 0 {
			return relocated("c2lite", start, end)
		}
	}
	lines := check.PlaceOf(name, text, 0, len(text)).EndLine
	return check.Failed(check.Place{Path: name, Line: min(p.first, lines), EndLine: min(p.last, lines)}, "span_changed_or_removed")
}

// similarLines finds the first run of as many lines as the original that is much like it. Its end is 0 for none.
func similarLines(ctx context.Context, text, original string) (start, end int, err error) {
	if len(original) > maxFuzzyBytes {
		return 0, 0, fmt.Errorf("the span is over the limit of %d KiB", maxFuzzyBytes>>10)
	}
	likeness := newMatcher(original, math.MaxInt64)
	short := strings.Count(original, "\n")
	end = -1
	for line := range strings.SplitSeq(text, "\n") {
		if end += 1 + len(line); short > 0 {
			short--
			continue
		}
		if ratio, err := likeness.ratio(ctx, text[start:end], fuzzyRatio); ratio > 0 || err != nil {
			return start, end, err
		}
		start += strings.IndexByte(text[start:], '\n') + 1
	}
	return 0, 0, nil
}

func fromFile(ctx context.Context, in *check.Snapshot, name, selector string, read func(io.Reader, string) (string, error)) (string, error) {
	file, err := in.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return read(check.Interruptible(ctx, file), selector)
}

func spanText(r io.Reader, selector string) (string, error) {
	span, err := check.Span(r, selector)
	if err != nil {
		return "", err
	}
	return check.ReadText(span)
}
