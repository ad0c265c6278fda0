package publish

import (
	"context"
	"errors"
	"slices"
	"strings"

	"assay/internal/audit"
	"assay/internal/command"
	"assay/internal/safetext"
	"assay/internal/trust"
)

func labelWrites(labels command.Labelling) []audit.Write {
	if len(labels.Chosen) == 0 {
		return nil
	}
	return []audit.Write{addLabelsAction.entry(strings.Join(labels.Chosen, ", "), safetext.Markdown{})}
}

// label never touches a label that vouches, overrides or merges, whatever set a
// repository has configured. With a person's token, it would count as that person's.
func (p *Publisher) label(ctx context.Context, labels command.Labelling, borne []string) (err error) {
	reserved := func(label string) bool {
		return slices.ContainsFunc(append([]string{automerge}, p.GateLabels...), func(name string) bool { return strings.EqualFold(name, strings.TrimSpace(label)) })
	}
	added := slices.DeleteFunc(slices.Clone(labels.Chosen), func(label string) bool {
		return reserved(label) || trust.HasName(borne, label)
	})
	if len(added) > 0 {
		err = p.write(addLabelsAction, strings.Join(added, ", "), safetext.Markdown{}, func() error { return p.writer.AddLabels(ctx, p.Number, added) })
	}
	for _, label := range borne {
		if trust.HasName(labels.Among, label) && !trust.HasName(labels.Chosen, label) && !reserved(label) {
			err = errors.Join(err, p.write(dropLabelAction, label, safetext.Markdown{}, func() error { return p.writer.RemoveLabel(ctx, p.Number, label) }))
		}
	}
	return err
}
