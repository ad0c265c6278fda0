package run

import (
	"context"

	"assay/internal/secret"
)

// redactor masks a text, and learns the credentials that it finds there.
func (r Runner) redactor(ctx context.Context) func(string) string {
	return secret.OrWithheld(ctx, secret.NewScanner(r.Masker).Redact)
}
