// Package syntax outlines source files in eight languages.
//
// Tree-sitter is C, and the text may be hostile, so it runs only in a confined child
// process. The child answers with a bare tree of ranges. This process checks that tree,
// and takes every name and value from its own copy of the text.
package syntax

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"strings"
	"time"
)

// The limits on one file.
const (
	MaxBytes = 4 << 20
	MaxDepth = 2000
	MaxTime  = 10 * time.Second
	maxNodes = 2_000_000
	// maxAllocated bounds all that tree-sitter asks for, freed or not.
	maxAllocated = 512 << 20
)

// The reasons why a file has no outline. Each concerns that file alone.
var (
	ErrUnsupported = errors.New("it is not Go, Python, JavaScript, TypeScript, Java, Rust, Ruby or C")
	ErrNotText     = errors.New("it holds NUL bytes; save it as UTF-8")
	ErrLimit       = errors.New("it is over a limit of the parser")
	ErrCrashed     = errors.New("the parser's process failed")
)

var errClosed = errors.New("the parser is closed")

// idleTime is how long an unused child stays. A run spends most of its life waiting for a model.
const idleTime = 250 * time.Millisecond

// children has a place for each living child of all this process's parsers. More
// would take memory, and parse no faster.
var children = make(chan struct{}, max(8, runtime.GOMAXPROCS(0)))

// Parser outlines files, one at a time. It is safe for concurrent use.
type Parser struct {
	cache   *cache
	timeout time.Duration
	// idle ends the child once it has been unused for patience.
	idle     *time.Timer
	patience time.Duration
	// turn is a lock that a context can stop waiting for. It guards the fields below.
	turn   chan struct{}
	child  *child
	closed bool
}

// NewParser starts nothing until the parser is used.
func NewParser() *Parser {
	p := &Parser{cache: newCache(cacheBytes), timeout: MaxTime, patience: idleTime, turn: make(chan struct{}, 1)}
	p.idle = time.AfterFunc(math.MaxInt64, p.rest)
	return p
}

// rest leaves a parser that is in use alone. That use sets the timer again.
func (p *Parser) rest() {
	select {
	case p.turn <- struct{}{}:
		p.dropChild()
		<-p.turn
	default:
	}
}

// Close waits for the file in hand, and ends the child process.
func (p *Parser) Close() {
	p.turn <- struct{}{}
	defer func() { <-p.turn }()
	p.closed = true
	p.idle.Stop()
	p.dropChild()
}

// Rest ends the child process and forgets the outlines, unless a file is in hand. The parser can still be used.
func (p *Parser) Rest() {
	select {
	case p.turn <- struct{}{}:
		defer func() { <-p.turn }()
		p.dropChild()
		p.cache.forgetOutlines()
	default:
	}
}

// Outline parses a file. A syntax error is no error here: see [Outline.Errors].
// The outline is shared with other callers, and must not be changed.
func (p *Parser) Outline(ctx context.Context, language Language, text string) (*Outline, error) {
	switch {
	case !language.known():
		return nil, ErrUnsupported
	case len(text) > MaxBytes:
		return nil, fmt.Errorf("%w: %d MiB", ErrLimit, MaxBytes>>20)
	}
	file := content{language, text}
	if known, found := p.cache.get(file); found {
		return known.outline, known.err
	}
	select {
	case p.turn <- struct{}{}:
		defer func() {
			<-p.turn
			p.idle.Reset(p.patience)
		}()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if known, found := p.cache.get(file); found {
		return known.outline, known.err
	}
	outline, err := p.outline(ctx, language, text)
	// A file that used up its time would do so again for each claim about it.
	if err == nil || errors.Is(err, ErrLimit) {
		p.cache.add(file, outcome{outline, err, time.Now()})
	}
	return outline, err
}

func (p *Parser) outline(ctx context.Context, language Language, text string) (*Outline, error) {
	if strings.Contains(text, "\x00") {
		return nil, ErrNotText
	}
	text = strings.TrimPrefix(text, "\uFEFF")
	o := newOutliner(language, strings.ToValidUTF8(strings.ReplaceAll(text, "\r\n", "\n"), "\uFFFD"))
	if language == C {
		o.tree.text = o.preprocessC()
	}
	if err := p.parse(ctx, language, o.tree); err != nil {
		return nil, err
	}
	return o.finish()
}

// parse fills in a tree's nodes. A child that fails in any way is never used again.
func (p *Parser) parse(ctx context.Context, language Language, into *tree) (err error) {
	if p.closed {
		return errClosed
	} else if ctx.Err() != nil {
		return ctx.Err()
	}
	if p.child == nil || p.child.hasEnded() {
		p.dropChild()
		select {
		case children <- struct{}{}:
		case <-ctx.Done():
			return ctx.Err()
		}
		if p.child, err = startChild(); err != nil {
			<-children
			return fmt.Errorf("%w: %w", ErrCrashed, err)
		}
	}
	ctx, cancel := context.WithTimeoutCause(ctx, p.timeout, fmt.Errorf("%w: %v", ErrLimit, p.timeout))
	defer cancel()
	if err = p.child.parse(ctx, language, into); err != nil {
		p.dropChild()
	}
	return err
}

func (p *Parser) dropChild() {
	if p.child != nil {
		p.child.stop()
		p.child = nil
		<-children
	}
}
