package warrantcmd

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"assay/internal/lazy"
	"assay/internal/safetext"
	"assay/internal/secret"
)

// redactor withholds a text that it cannot scan.
func redactor(ctx context.Context, maskKnown func(string) string) func(string) string {
	// An interrupted command must still be able to say so.
	ctx, scanner := context.WithoutCancel(ctx), secret.NewScanner(secret.NewMasker())
	return func(text string) string {
		text = maskKnown(text)
		// A checker says NAME != value, where the scanner knows a credential by NAME = value.
		if assigned := strings.ReplaceAll(text, " != ", " = "); assigned != text {
			if _, err := scanner.Redact(ctx, assigned); err != nil {
				return secret.Placeholder
			}
		}
		masked, err := scanner.Redact(ctx, text)
		if err != nil {
			return secret.Placeholder
		}
		return masked
	}
}

// format scans each argument alone, since neighbouring columns can look like a key and its value.
func (a *app) format(format string, args []any) string {
	shown := make([]any, len(args))
	for i, arg := range args {
		switch arg := arg.(type) {
		case string, error, fmt.Stringer:
			shown[i] = a.redact(fmt.Sprint(arg))
		default:
			shown[i] = arg
		}
	}
	return safetext.TerminalLine(a.Mask(fmt.Sprintf(format, shown...)))
}

// line prints one line of results, whatever its arguments hold.
func (a *app) line(format string, args ...any) { fmt.Fprintln(a.Out, a.format(format, args)) }

// warn prints one line on standard error.
func (a *app) warn(format string, args ...any) { fmt.Fprintln(a.Err, "assay: "+a.format(format, args)) }

var jsonString = lazy.Regexp(`"(?:[^"\\]|\\.)*"`)

// printJSON prints a value on one line. Each string is scanned as it reads, without its escapes.
func (a *app) printJSON(value any) error {
	text, err := encodeJSON(value)
	if err != nil {
		return err
	}
	text = jsonString().ReplaceAllStringFunc(text, func(quoted string) string {
		var plain string
		_ = json.Unmarshal([]byte(quoted), &plain) // It has just been encoded.
		if shown := a.redact(plain); shown != plain {
			quoted, _ = encodeJSON(shown) // A string always can be.
		}
		return quoted
	})
	_, err = fmt.Fprint(a.Out, safetext.JSON(text+"\n"))
	return err
}

func encodeJSON(value any) (string, error) {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return strings.TrimSuffix(text.String(), "\n"), err
}
