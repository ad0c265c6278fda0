package secret

import (
	"encoding/base64"
	"encoding/hex"
	"net/url"
	"slices"
	"strings"

	"assay/internal/lazy"
)

// pieceSize bounds one comparison: a longer spelling is matched piece by piece.
const pieceSize = 512

var percentEscape = lazy.Regexp(`%[0-9A-F]{2}`)

// spellings lists the texts that give value away. None holds a line break.
func spellings(value string) []string {
	value = strings.TrimSpace(value)
	var whole []string
	for line := range strings.Lines(value) {
		// A PEM block's first and last lines are the same for every key.
		if line = strings.TrimSpace(line); !strings.HasPrefix(line, "-----") || line == value {
			whole = append(whole, line)
		}
	}
	digits := hex.EncodeToString([]byte(value))
	whole = append(whole, digits, strings.ToUpper(digits))
	query := url.QueryEscape(value)
	for _, escaped := range []string{query, strings.ReplaceAll(query, "+", "%20"), url.PathEscape(value)} {
		if escaped != value {
			whole = append(whole, escaped, percentEscape().ReplaceAllStringFunc(escaped, strings.ToLower))
		}
	}
	for shift := range 3 {
		whole = append(whole, base64Core(base64.RawStdEncoding, value, shift), base64Core(base64.RawURLEncoding, value, shift))
	}

	var pieces []string
	for _, text := range whole {
		for len(text) >= 2*pieceSize {
			pieces = append(pieces, text[:pieceSize])
			text = text[pieceSize:]
		}
		if len(text) >= shortest {
			pieces = append(pieces, text)
		}
	}
	slices.Sort(pieces)
	return slices.Compact(pieces)
}

// base64Core returns the characters that value alone decides when it is encoded
// after shift other bytes.
func base64Core(encoding *base64.Encoding, value string, shift int) string {
	encoded := encoding.EncodeToString(append(make([]byte, shift), value...))
	return encoded[(shift*8+5)/6 : (shift+len(value))*8/6]
}
