package reading

import (
	"context"
	"strings"

	"assay/internal/safetext"
	"assay/internal/secret"
)

// Cleaner masks credentials. After its first error it gives only empty texts.
type Cleaner struct {
	ctx     context.Context
	secrets *secret.Scanner
	err     error
}

// NewCleaner returns a cleaner that works until ctx ends.
func NewCleaner(ctx context.Context, secrets *secret.Scanner) *Cleaner {
	return &Cleaner{ctx: ctx, secrets: secrets}
}

// Redact masks a text, and changes nothing else.
func (c *Cleaner) Redact(text string) string {
	if c.err != nil || text == "" {
		return ""
	}
	if text, c.err = c.secrets.Redact(c.ctx, text); c.err != nil {
		return ""
	}
	return text
}

// Text masks before it shortens, since half a credential would not be recognised.
func (c *Cleaner) Text(text string, limit int) string {
	return safetext.Clip(strings.TrimSpace(c.Redact(text)), limit)
}

// Err is the first error.
func (c *Cleaner) Err() error { return c.err }
