package publish

import (
	"context"

	"assay/internal/audit"
)

// Offer is a patch that waits for approval.
type Offer struct{}

func (o Offer) writes() []audit.Write { return nil }

func (p *Publisher) offer(ctx context.Context, offer Offer) error { return nil }
