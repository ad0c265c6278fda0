package suggest

import (
	"cmp"
	"context"
	"errors"
	"math"
	"strings"

	"assay/internal/command"
	"assay/internal/command/reading"
	"assay/internal/diff"
	"assay/internal/evidence"
	"assay/internal/report"
	"assay/internal/secret"
)

const (
	titleBytes  = 200
	reasonBytes = 1500
)

var (
	errNoReplacement = errors.New("no replacement given")
	errNotOnHead     = errors.New("it quotes no line of the file as it now is")
	errAmbiguous     = errors.New("the quote is in several places")
	errInexact       = errors.New("the replacement does not apply exactly")
	errBreaksSyntax  = errors.New("the replacement breaks the file's syntax")
)

// placer finds the lines that each proposal is for.
type placer struct {
	session *reading.Session
	secrets *secret.Scanner
	index   *evidence.Index
	checker *evidence.Checker
	accept  func(*report.Suggestion, *diff.File) error
	masked  map[*diff.File][]string
}

func newPlacer(job command.Job, session *reading.Session, parts []reading.Part[Answer], accept func(*report.Suggestion, *diff.File) error) placer {
	sent := map[*diff.File]bool{}
	for _, part := range parts {
		for _, file := range part.Files {
			sent[file] = true
		}
	}
	return placer{
		session: session, secrets: job.Secrets, accept: accept, masked: map[*diff.File][]string{},
		index: evidence.NewIndex(job.Change, sent), checker: &evidence.Checker{Parser: job.Parser},
	}
}

// placeAll records those that it drops.
func (p placer) placeAll(ctx context.Context, proposals []proposal) (placed []report.Suggestion) {
	clean := p.session.Clean
	for _, offer := range proposals {
		s := report.Suggestion{
			Path: clean(offer.Path, titleBytes), Title: clean(string(offer.Title), titleBytes),
			Reason: clean(string(offer.Reason), reasonBytes), Category: clean(string(offer.Category), titleBytes), Score: offer.Score.value,
		}
		if err := p.place(ctx, &s, offer); err != nil {
			drop(p.session.Report, s, err)
		} else {
			placed = append(placed, s)
		}
	}
	return placed
}

func (p placer) place(ctx context.Context, s *report.Suggestion, offer proposal) error {
	found, err := p.anchor(offer)
	if err != nil {
		return err
	}
	file := p.index.File(found.Path)
	s.Path, s.Line, s.EndLine = found.Path, found.Line, found.EndLine
	s.Present = between(diff.SplitLines(file.New), s.Line, s.EndLine)
	if edited, whole := reindent(s.Present, offer.Quote, *offer.Replacement); whole {
		found.Replacement = &edited
	}
	if p.holdsSecret(ctx, *s, file) {
		return errSecret
	}
	if found.Replacement == nil {
		return errInexact
	}
	s.Replacement = *found.Replacement
	if err := sound(*s, file); err != nil {
		return err
	}
	if masked, err := p.secrets.Redact(ctx, s.Replacement); err != nil || masked != s.Replacement {
		return errSecret
	}
	if p.checker.TryReplacement(ctx, &found, file) != nil {
		return errBreaksSyntax
	}
	s.Checked = found.Checked
	return p.accept(s, file)
}

func (p placer) anchor(offer proposal) (report.Finding, error) {
	switch {
	case offer.Replacement == nil:
		return report.Finding{}, errNoReplacement
	case offer.Path == "":
		return report.Finding{}, evidence.ErrUnknownFile
	}
	claim := evidence.Claim{Path: offer.Path, Quote: offer.Quote, NearLine: offer.NearLine, Replacement: offer.Replacement}
	found, err := p.index.Anchor(claim)
	if err != nil {
		return found, err
	}
	if found.Side != report.Head || found.Line == 0 {
		return found, errNotOnHead
	}
	// With no hint the first of equal places wins, and with this one the last does.
	claim.NearLine = cmp.Or(claim.NearLine, math.MaxInt32)
	if last, _ := p.index.Anchor(claim); last.Line != found.Line {
		return found, errAmbiguous
	}
	return found, nil
}

// holdsSecret scans the whole file, since only its hunks were scanned before, and a
// line from the middle of a key would not be recognised alone.
func (p placer) holdsSecret(ctx context.Context, s report.Suggestion, file *diff.File) bool {
	if _, scanned := p.masked[file]; !scanned {
		// A scan that fails gives no text, which matches nothing.
		masked, _ := p.secrets.Redact(ctx, file.New)
		p.masked[file] = diff.SplitLines(masked)
	}
	return between(p.masked[file], s.Line, s.EndLine) != s.Present ||
		between(diff.SplitLines(p.session.Written(file).New), s.Line, s.EndLine) != s.Present
}

// between joins the lines from first to last. It is empty if they are not all there.
func between(lines []string, first, last int) string {
	if first < 1 || last < first || last > len(lines) {
		return ""
	}
	return strings.Join(lines[first-1:last], "\n")
}
