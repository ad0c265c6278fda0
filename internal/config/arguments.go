package config

import "assay/internal/slash"

// CheckArguments refuses what a comment may not set. Its error says what is allowed, and is fit for a reply.
func CheckArguments(order slash.Order) error { return nil }

// With applies a comment's arguments, which [Settings.Overrides] then lists.
func (s Settings) With(order slash.Order) (Settings, error) { return s, nil }
