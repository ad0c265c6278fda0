package action

import (
	"io"
	"log/slog"

	"assay/internal/safetext"
)

// NewLog writes JSON lines that hold no credential and that a runner cannot take
// for commands.
func NewLog(w io.Writer, mask func(string) string) *slog.Logger {
	return slog.New(slog.NewJSONHandler(w, &slog.HandlerOptions{
		ReplaceAttr: func(_ []string, attr slog.Attr) slog.Attr {
			if kind := attr.Value.Kind(); kind == slog.KindString || kind == slog.KindAny {
				attr.Value = slog.StringValue(safetext.TerminalLine(mask(attr.Value.String())))
			}
			return attr
		},
	}))
}
