// Package prompt puts untrusted text into a prompt, between delimiters that it cannot close.
package prompt

import (
	"crypto/sha256"
	"encoding/hex"
	"io"
	"strings"
)

// Mark hashes all of a prompt's untrusted text. To close its block early, that text
// would have to hold its own hash.
func Mark(untrusted ...string) string {
	hash := sha256.New()
	for _, text := range untrusted {
		_, _ = io.WriteString(hash, text) // A hash never fails.
	}
	return hex.EncodeToString(hash.Sum(nil)[:12])
}

// Block delimits text that went into the mark.
func Block(name, mark, untrusted string) string {
	return "<<<" + name + " " + mark + "\n" + strings.TrimSuffix(untrusted, "\n") + "\n" + mark + ">>>\n\n"
}
