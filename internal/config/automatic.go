package config

import (
	"assay/internal/forge"
	"assay/internal/slash"
)

// Automatic returns the commands that an event starts unasked. If there is none, it says why.
func (s Settings) Automatic(event forge.Event, pr forge.PullRequest) (orders []slash.Order, skipped string) {
	return []slash.Order{{Name: slash.Review}}, ""
}
