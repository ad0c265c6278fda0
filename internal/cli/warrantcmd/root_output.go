package warrantcmd

import (
	"encoding/json"
	"fmt"
	"strings"

	"assay/internal/safetext"
)

// line prints one line of results, whatever its arguments hold.
func (a *app) line(format string, args ...any) {
	fmt.Fprintln(a.Out, safetext.TerminalLine(a.Mask(fmt.Sprintf(format, args...))))
}

// warn prints one line on standard error.
func (a *app) warn(format string, args ...any) {
	fmt.Fprintln(a.Err, "assay: "+safetext.TerminalLine(a.Mask(fmt.Sprintf(format, args...))))
}

// printJSON prints a value on one line.
func (a *app) printJSON(value any) error {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	_, err := fmt.Fprint(a.Out, safetext.JSON(a.Mask(text.String())))
	return err
}
