package tool

import (
	"context"
	"encoding/base64"
	"encoding/hex"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

const (
	// maxLayers is how many encodings deep a secret is looked for.
	maxLayers = 3
	// shortestSecret is the least that masking takes for one.
	shortestSecret = 8
)

// holdsSecret looks at arguments as they stand, and as their receiver could decode them.
func (b *Box) holdsSecret(ctx context.Context, arguments string) (bool, error) {
	keys, values := stringsOf(arguments)
	readings := slices.Concat([]string{arguments, strings.Join(values, "")}, keys, values)
	readings = append(readings, strings.Map(withoutSpacing, readings[1]))
	seen := map[string]bool{}
	for layer, start := 0, 0; layer < maxLayers; layer++ {
		end := len(readings)
		for _, text := range readings[start:end] {
			if !seen[text] {
				seen[text], readings = true, append(readings, decodings(text)...)
			}
		}
		start = end
	}
	// The semicolon keeps one reading from giving a name to the next one's value.
	all := strings.Join(readings, "\n;\n")
	masked, err := b.options.Secrets.Screen(ctx, all)
	return masked != all, err
}

// stringsOf unescapes the strings of JSON, as far as it is valid.
func stringsOf(arguments string) (keys, values []string) {
	decoder := jsontext.NewDecoder(strings.NewReader(arguments))
	for {
		token, err := decoder.ReadToken()
		if err != nil {
			return keys, values
		}
		if kind, read := decoder.StackIndex(decoder.StackDepth()); token.Kind() == '"' && kind == '{' && read%2 == 1 {
			keys = append(keys, token.String())
		} else if token.Kind() == '"' {
			values = append(values, token.String())
		}
	}
}

func withoutSpacing(r rune) rune {
	if r > unicode.MaxASCII || r <= ' ' {
		return -1
	}
	return r
}

var encoded = sync.OnceValue(func() (runs struct{ percent, hex, base64 *regexp.Regexp }) {
	runs.percent = regexp.MustCompile(`%[[:xdigit:]]{2}`)
	runs.hex = regexp.MustCompile(`[[:xdigit:]]{16,}`)
	runs.base64 = regexp.MustCompile(`[\w+/-]{11,}`)
	return runs
})

var toStandardBase64 = strings.NewReplacer("-", "+", "_", "/")

// decodings lists the text in what percent-encoding, hexadecimal and base64 could hide,
// wherever in a run the encoding starts.
func decodings(text string) (found []string) {
	if unescaped := encoded().percent.ReplaceAllStringFunc(text, func(escape string) string { return fromHex(escape[1:]) }); unescaped != text {
		found = append(found, unescaped)
	}
	for _, run := range encoded().hex.FindAllString(text, -1) {
		found = slices.Concat(found, legible(fromHex(run)), legible(fromHex(run[1:])))
	}
	for _, run := range encoded().base64.FindAllString(text, -1) {
		for shift := range 4 {
			decoded, _ := base64.RawStdEncoding.DecodeString(toStandardBase64.Replace(run[shift:])) // What came before a stray end counts.
			found = append(found, legible(string(decoded))...)
		}
	}
	return found
}

func fromHex(digits string) string {
	decoded, _ := hex.DecodeString(digits) // What came before an odd digit counts.
	return string(decoded)
}

// legible returns the stretches of printable ASCII that could hold a secret.
func legible(decoded string) []string {
	stretches := strings.FieldsFunc(decoded, func(r rune) bool { return r >= utf8.RuneSelf || !unicode.IsPrint(r) && !unicode.IsSpace(r) })
	return slices.DeleteFunc(stretches, func(text string) bool { return len(text) < shortestSecret })
}
