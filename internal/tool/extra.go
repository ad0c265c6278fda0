package tool

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"assay/internal/model"
	"assay/internal/safetext"
)

const (
	maxExtraCalls       = 50
	maxDescriptionBytes = 1024
)

// Extra is tools that run elsewhere. It is no [model.Toolbox], so that a model can reach
// it only through a Box's guards.
type Extra interface {
	Tools() []model.Tool
	// Send takes a JSON object, and gives text of a bounded size.
	Send(ctx context.Context, name string, arguments json.RawMessage) (string, error)
}

func (b *Box) addExtra() {
	ctx := context.Background()
	for _, tool := range b.options.Extra.Tools() {
		description, err := b.mask(ctx, tool.Description)
		schema, other := b.mask(ctx, string(tool.Parameters))
		if err != nil || other != nil || IsBuiltIn(tool.Name) || !json.Valid([]byte(schema)) {
			continue
		}
		tool.Description, tool.Parameters = safetext.Clip(safetext.Reveal(description), maxDescriptionBytes), json.RawMessage(schema)
		b.entries = append(b.entries, entry{tool, func(b *Box, ctx context.Context, arguments string) (string, error) {
			return b.send(ctx, tool.Name, arguments)
		}})
	}
}

func (b *Box) send(ctx context.Context, name, arguments string) (string, error) {
	arguments, err := parseObject(arguments)
	if err != nil {
		return "", err
	}
	if held, err := b.holdsSecret(ctx, arguments); err != nil {
		return "", err
	} else if held {
		return "", errors.New("the arguments seem to hold a secret, so they were not sent")
	}
	if b.extraCalls.Add(1) > maxExtraCalls {
		return "", fmt.Errorf("a review makes at most %d calls to outside tools", maxExtraCalls)
	}
	return b.options.Extra.Send(ctx, name, json.RawMessage(arguments))
}
