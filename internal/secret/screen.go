package secret

import "context"

// Screen is [Scanner.Redact] for text that a model can choose, and learns nothing from it.
// A model could otherwise plant a guess at a secret's start, and watch what gets masked.
func (s *Scanner) Screen(ctx context.Context, text string) (string, error) {
	return NewScanner(NewMasker()).Redact(ctx, s.masker.Mask(text))
}

// OrWithheld withholds a text that scan fails on.
func OrWithheld(ctx context.Context, scan func(context.Context, string) (string, error)) func(string) string {
	return func(text string) string {
		masked, err := scan(ctx, text)
		if err != nil {
			return Placeholder
		}
		return masked
	}
}
