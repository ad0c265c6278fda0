package cli

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"assay/internal/action"
	"assay/internal/config"
	"assay/internal/report"
	"assay/internal/report/render"
	"assay/internal/run"
	"assay/internal/safetext"
	"assay/internal/secret"
)

// console sends results to standard output, and all else to standard error.
type console struct {
	out, err *os.File
	masker   *secret.Masker
	colour   bool
	// live is set when a line of standard error can be redrawn.
	live bool
	// structured, once set, takes every line of the log.
	structured *slog.Logger

	mu      sync.Mutex
	status  string
	since   time.Time
	redraws *time.Timer
}

func newConsole(env config.Env, masker *secret.Masker) *console {
	escapes := env["NO_COLOR"] == "" && env["TERM"] != "dumb"
	return &console{
		out: os.Stdout, err: os.Stderr, masker: masker,
		colour: escapes && term.IsTerminal(int(os.Stdout.Fd())),
		live:   escapes && term.IsTerminal(int(os.Stderr.Fd())),
	}
}

func (c *console) show(format render.Format, r *report.Report) error {
	c.endProgress()
	width, _, _ := term.GetSize(int(c.out.Fd())) // Without a terminal it is 0, as wanted.
	return render.Write(c.out, format, r, render.Options{Colour: c.colour, Width: max(width, 0), Version: Version()})
}

// showResult shows a terminal's one command. A dry run is shown as a review's is.
func (c *console) showResult(format render.Format, result run.Result) error {
	if result.Report != nil {
		return c.show(format, result.Report)
	}
	for _, output := range result.Outputs {
		if format == render.JSON || output.Report.Preview != nil {
			return c.show(format, output.Report)
		}
		text := safetext.Terminal(output.Text)
		if format == render.Markdown {
			text = output.Markdown.String()
		}
		c.endProgress()
		if _, err := fmt.Fprintln(c.out, strings.TrimRight(text, "\n")); err != nil {
			return err
		}
	}
	return nil
}

func (c *console) structure() { c.structured = action.NewLog(c.err, c.masker.Mask) }

func (c *console) log(text string)  { c.logAt(slog.LevelWarn, text) }
func (c *console) fail(text string) { c.logAt(slog.LevelError, text) }

// logAt writes one line, whatever the text holds.
func (c *console) logAt(level slog.Level, text string) {
	if c.structured != nil {
		c.structured.Log(context.Background(), level, text)
		return
	}
	c.logLines(safetext.TerminalLine(c.masker.Mask(text)))
}

func (c *console) logLines(text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.erase()
	fmt.Fprintln(c.err, "assay: "+safetext.Terminal(c.masker.Mask(text)))
}

// progress keeps one line up to date on a terminal, and elsewhere writes it once.
func (c *console) progress(model string, done, total int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	first := c.status == ""
	c.status = fmt.Sprintf("waiting for %s: %d of %d calls done", safetext.TerminalLine(safetext.Clip(model, 30)), done, total)
	switch {
	case first && c.live:
		c.since, c.redraws = time.Now(), time.AfterFunc(0, c.redraw)
	case first:
		fmt.Fprintln(c.err, "assay: "+c.status)
	}
}

func (c *console) redraw() {
	const frames, interval = `|/-\`, 120 * time.Millisecond
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.redraws == nil {
		return
	}
	waited := time.Since(c.since)
	c.erase()
	fmt.Fprintf(c.err, "%c %s (%s)", frames[int(waited/interval)%len(frames)], c.status, waited.Truncate(time.Second))
	c.redraws.Reset(interval)
}

func (c *console) endProgress() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.erase()
	c.status, c.redraws = "", nil
}

func (c *console) erase() {
	if c.redraws != nil {
		fmt.Fprint(c.err, "\r\x1b[K")
	}
}
