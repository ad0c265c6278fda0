package safetext

import (
	"encoding/base64"
	"regexp"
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

// Posted is the body of Assay's own comment, less the markers of those names, for writing
// back to that same comment. Its links and other markers stay live, so it is for no other
// text. A body that an edit has left with an open block is shown as code.
func Posted(body string, without ...constant) Markdown {
	body = Terminal(body)
	for _, name := range without {
		body = regexp.MustCompile(regexp.QuoteMeta(MarkerStart(name))+`[^<>\n]*-->\n{0,2}`).ReplaceAllString(body, "")
	}
	// A removal joins what stood on either side, which may then act.
	body = Terminal(body)
	for _, name := range without {
		// What is left of a damaged marker must not be read in place of a new one.
		start := MarkerStart(name)
		body = strings.ReplaceAll(body, start, `<\`+start[1:])
	}
	body = strings.Trim(strings.ReplaceAll("\n"+body, "\n/", "\n /"), "\n")
	if !closed(body) {
		return CodeBlock("", body)
	}
	return Markdown{body}
}
