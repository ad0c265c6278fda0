package safetext

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"
)

// JSONMarker hides JSON in a comment of three lines, for scripts that read it as it stands. No
// value changes, but in a string all except words and plain punctuation is escaped, so that none
// can end the comment or form a mention, link, command or marker. What is not JSON gives nothing.
func JSONMarker(name constant, encoded []byte) Markdown {
	var compact bytes.Buffer
	if json.Compact(&compact, encoded) != nil {
		return Markdown{}
	}
	var out strings.Builder
	inString, escaped, inWord := false, false, false
	for _, r := range compact.String() {
		wordly := (unicode.IsLetter(r) || unicode.IsDigit(r)) && !hidden(r)
		syntax := !inString || escaped && r != '/' || r == '"' || r == '\\'
		switch {
		case syntax, wordly, strings.ContainsRune(" .,;'_()=+?", r), inWord && (r == '/' || r == '-'):
			out.WriteRune(r)
		case escaped:
			out.WriteString("u002f")
		default:
			for _, unit := range utf16.AppendRune(nil, r) {
				fmt.Fprintf(&out, `\u%04x`, unit)
			}
		}
		inString, escaped, inWord = inString != (r == '"' && !escaped), r == '\\' && !escaped, wordly && !syntax
	}
	return Markdown{"<!-- " + string(name) + "\n" + out.String() + "\n-->"}
}
