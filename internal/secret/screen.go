package secret

import "context"

// Screen is [Scanner.Redact] for text that a model can choose, and learns nothing from it.
// A model could otherwise plant a guess at a secret's start, and watch what gets masked.
func (s *Scanner) Screen(ctx context.Context, text string) (string, error) {
	return NewScanner(NewMasker()).Redact(ctx, s.masker.Mask(text))
}
