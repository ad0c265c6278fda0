// Package tool is what a model may look up during a deep review. Every call and every
// result passes through [Box.Call], which records, bounds and masks.
package tool

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"assay/internal/audit"
	"assay/internal/background"
	"assay/internal/lookup"
	"assay/internal/model"
	"assay/internal/safetext"
	"assay/internal/secret"
)

const (
	// maxArgumentBytes is as much as the record keeps of one text, so nothing runs that it cannot show.
	maxArgumentBytes = 1024
	maxResultBytes   = 16_000
	maxCallTime      = time.Minute
)

// Options say what a Box can reach. Repo and Secrets are required.
type Options struct {
	Repo *lookup.Repo
	// Issues is nil outside a pull request, and Extra without MCP.
	Issues  *background.Issues
	Extra   Extra
	Secrets *secret.Scanner
	// Record is called before each call runs, for one call at a time. Without it, none runs.
	Record func(audit.ToolCall) error
}

// Box is a [model.Toolbox]. It is safe for concurrent use.
type Box struct {
	options Options
	entries []entry

	recording  sync.Mutex
	extraCalls atomic.Int64
}

var _ model.Toolbox = (*Box)(nil)

type entry struct {
	model.Tool
	run func(b *Box, ctx context.Context, arguments string) (string, error)
}

func builtIn() []entry {
	return []entry{grepRepo(), gitShow(), listFiles(), findSymbol(), findReferences(), readIssue()}
}

// IsBuiltIn reports whether a name is taken, even in a run that lacks that tool.
func IsBuiltIn(name string) bool {
	return slices.ContainsFunc(builtIn(), func(e entry) bool { return strings.EqualFold(e.Name, name) })
}

// New returns a Box.
func New(options Options) *Box {
	b := &Box{options: options, entries: builtIn()}
	if options.Issues == nil {
		b.entries = slices.DeleteFunc(b.entries, func(e entry) bool { return e.Name == readIssue().Name })
	}
	if options.Extra != nil {
		b.addExtra()
	}
	return b
}

// Tools implements [model.Toolbox].
func (b *Box) Tools() []model.Tool {
	tools := make([]model.Tool, len(b.entries))
	for i, e := range b.entries {
		tools[i] = e.Tool
	}
	return tools
}

// Call implements [model.Toolbox].
func (b *Box) Call(ctx context.Context, call model.ToolCall) string {
	ctx, cancel := context.WithTimeoutCause(ctx, maxCallTime, fmt.Errorf("the call took over %v", maxCallTime))
	defer cancel()
	text, err := b.run(ctx, call)
	if err != nil {
		text = "ERROR: " + err.Error()
	}
	// Masking is bounded by the size of the text, and is owed to a call that timed out too.
	if text, err = b.options.Secrets.Screen(context.WithoutCancel(ctx), text); err != nil {
		return "ERROR: the result could not be checked for secrets"
	}
	return safetext.Clip(safetext.Reveal(text), maxResultBytes)
}

func (b *Box) run(ctx context.Context, call model.ToolCall) (string, error) {
	if b.record(ctx, call) != nil {
		return "", errors.New("the call could not be recorded, so it was not made")
	}
	i := slices.IndexFunc(b.entries, func(e entry) bool { return e.Name == call.Name })
	switch {
	case i < 0:
		return "", errors.New("there is no such tool")
	case len(call.Arguments) > maxArgumentBytes:
		return "", fmt.Errorf("the arguments are over %d bytes; shorten them", maxArgumentBytes)
	}
	return b.entries[i].run(b, ctx, call.Arguments)
}

func (b *Box) record(ctx context.Context, call model.ToolCall) error {
	name, err := b.recordable(ctx, call.Name)
	arguments, other := b.recordable(ctx, call.Arguments)
	if err != nil || other != nil || b.options.Record == nil {
		return errors.Join(err, other, errors.New("there is no record"))
	}
	b.recording.Lock()
	defer b.recording.Unlock()
	return b.options.Record(audit.ToolCall{Name: name, Arguments: arguments})
}

// recordable withholds a secret that masking would not know in the form that it has.
func (b *Box) recordable(ctx context.Context, text string) (string, error) {
	if len(text) > maxArgumentBytes {
		return fmt.Sprintf("(%d bytes, refused)", len(text)), nil
	}
	masked, err := b.options.Secrets.Screen(ctx, text)
	if err != nil {
		return "", err
	}
	if disguised, err := b.holdsSecret(ctx, masked); err != nil || disguised {
		return "(withheld: it holds a disguised secret)", err
	}
	return masked, nil
}

// mask is for the text of the repository and the forge.
func (b *Box) mask(ctx context.Context, text string) (string, error) {
	return b.options.Secrets.Redact(ctx, text)
}
