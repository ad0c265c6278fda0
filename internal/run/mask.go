package run

import (
	"context"

	"assay/internal/secret"
)

// redactor masks a text, and learns the credentials that it finds there.
func (r Runner) redactor(ctx context.Context) func(string) string {
	return orWithheld(ctx, secret.NewScanner(r.Masker).Redact)
}

// orWithheld withholds a text that scan fails on.
func orWithheld(ctx context.Context, scan func(context.Context, string) (string, error)) func(string) string {
	return func(text string) string {
		masked, err := scan(ctx, text)
		if err != nil {
			return secret.Placeholder
		}
		return masked
	}
}
