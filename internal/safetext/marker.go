package safetext

import (
	"encoding/base64"
	"strings"
)

// Marker hides data in a comment under a name. No untrusted text can form one,
// because every other constructor breaks up "<!--".
func Marker(name constant, data []byte) Markdown {
	return Markdown{MarkerStart(name) + base64.StdEncoding.EncodeToString(data) + " -->"}
}

// MarkerStart is how every marker of that name begins.
func MarkerStart(name constant) string { return "<!-- " + string(name) + " " }

// ReadMarker returns the data of the first marker of that name in a posted body.
func ReadMarker(name constant, body string) (data []byte, found bool) {
	_, rest, opened := strings.Cut(body, MarkerStart(name))
	encoded, _, closed := strings.Cut(rest, " -->")
	data, err := base64.StdEncoding.DecodeString(encoded)
	return data, opened && closed && err == nil
}
