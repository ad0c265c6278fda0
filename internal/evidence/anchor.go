// Package evidence decides which of a model's findings may be reported. A model
// quotes code and offers checks; this package finds the lines and runs the checks.
package evidence

import (
	"errors"
	"strconv"
	"strings"

	"assay/internal/diff"
	"assay/internal/report"
	"assay/internal/safetext"
	"assay/internal/secret"
)

// Claim is a finding as a model gave it. Nothing in it has been checked.
type Claim struct {
	// Path is empty for a claim about a commit message, title or description.
	Path     string          `json:"path"`
	Quote    string          `json:"quote"`
	Severity report.Severity `json:"severity"`
	Title    string          `json:"title"`
	Body     string          `json:"body"`
	// NearLine only chooses between places that hold the same quote.
	NearLine    Hint                      `json:"near_line"`
	Replacement *string                   `json:"replacement"`
	Evidence    Optional[report.Evidence] `json:"evidence"`
	Security    Flag                      `json:"security"`
	Steering    Flag                      `json:"steering"`
}

// Hint is a line number that a model offered, or 0.
type Hint int

// UnmarshalJSON takes anything, since a bad hint must not cost a good finding.
func (h *Hint) UnmarshalJSON(raw []byte) error {
	if n, err := strconv.Atoi(strings.Trim(string(raw), `"`)); err == nil && n > 0 {
		*h = Hint(n)
	}
	return nil
}

// Flag is a yes or no that a model offered.
type Flag bool

// UnmarshalJSON takes anything, as a Hint does.
func (f *Flag) UnmarshalJSON(raw []byte) error {
	*f = Flag(strings.EqualFold(strings.Trim(string(raw), `"`), "true"))
	return nil
}

// The reasons for dropping a claim.
var (
	ErrNoQuote     = errors.New("no quote given")
	ErrUnknownFile = errors.New("file not in the change")
	ErrNotSent     = errors.New("file not sent to the model")
	ErrQuoteAbsent = errors.New("quote not in the file")
)

// Index finds quotes in one change. It is not safe for concurrent use.
type Index struct {
	change *diff.Change
	byName map[string]*diff.File
	sent   map[*diff.File]bool
	texts  map[*diff.File]*fileTexts
}

// NewIndex indexes a change's files as they are asked for. Only those that were sent
// can be quoted, or a model could guess at a line and have the report show it.
func NewIndex(change *diff.Change, sent map[*diff.File]bool) *Index {
	index := &Index{change: change, sent: sent, byName: map[string]*diff.File{}, texts: map[*diff.File]*fileTexts{}}
	// Later passes overwrite earlier ones, so that a file's real name always wins.
	for _, file := range change.Files {
		index.byName[file.OldPath] = file
		index.byName[QuotePath(file.Path)] = file
		index.byName[strings.Trim(QuotePath(file.Path), `"`)] = file
	}
	for _, file := range change.Files {
		index.byName[file.Path] = file
	}
	delete(index.byName, "")
	return index
}

// QuotePath is how a prompt shows a path: on one line, with nothing hidden.
func QuotePath(path string) string { return safetext.Reveal(strconv.Quote(path)) }

// File finds a changed file by a name that a model gave it.
func (x *Index) File(name string) *diff.File {
	for _, prefix := range []string{"", "./", "/", "a/", "b/"} {
		if file := x.byName[strings.TrimPrefix(name, prefix)]; file != nil {
			return file
		}
	}
	return nil
}

// Anchor turns a claim into a finding at the lines that it quotes. An error is the
// reason for dropping it.
func (x *Index) Anchor(claim Claim) (report.Finding, error) {
	finding := report.Finding{Source: report.FromModel, Severity: claim.Severity, Title: claim.Title, Body: claim.Body, Side: report.Head}
	finding.Security, finding.Steering = bool(claim.Security), bool(claim.Steering)
	if squeeze(claim.Quote) == "" {
		return finding, ErrNoQuote
	}
	if claim.Path == "" {
		return x.anchorInMessages(finding, claim)
	}
	file := x.File(claim.Path)
	if file == nil {
		return finding, ErrUnknownFile
	}
	if !x.sent[file] {
		return finding, ErrNotSent
	}
	finding.Path = file.Path

	if x.texts[file] == nil {
		x.texts[file] = newFileTexts(file)
	}
	if found, ok := x.texts[file].find(claim); ok && len(file.Hunks) > 0 {
		found.place(&finding)
		finding.Replacement = found.replacement(claim)
		finding.Checked = []string{"the quoted lines are in the file"}
		return finding, nil
	}
	// A rename or a change of mode has no line to quote.
	if x.File(claim.Quote) == file {
		if file.Kind == diff.Deleted {
			finding.Side = report.Base
		}
		finding.Checked = []string{"the file is in the change"}
		return finding, nil
	}
	return finding, ErrQuoteAbsent
}

func (x *Index) anchorInMessages(finding report.Finding, claim Claim) (report.Finding, error) {
	for _, message := range secret.Messages(x.change) {
		if found, ok := newText(report.Head, numbered(*message.Text)).find(claim.Quote, 0); ok {
			found.place(&finding)
			finding.Where = message.Where
			finding.Checked = []string{"the quoted words are there"}
			return finding, nil
		}
	}
	return finding, ErrQuoteAbsent
}
