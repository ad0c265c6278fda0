package secret

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"assay/internal/diff"
)

// A Scanner finds credentials and masks them. It is safe for concurrent use.
type Scanner struct {
	masker *Masker
}

// NewScanner returns a Scanner that masks what masker knows, and teaches it
// the values that it finds, but for doubtful ones that are made of words.
func NewScanner(masker *Masker) *Scanner {
	return &Scanner{masker: masker}
}

// Redact masks the credentials in text. On an error it returns no text.
func (s *Scanner) Redact(ctx context.Context, text string) (string, error) {
	search, err := s.newSearch()
	if err != nil {
		return "", err
	}
	if err := search.prose(ctx, text); err != nil {
		return "", fmt.Errorf("scanning for credentials: %w", err)
	}
	return search.mask(text), nil
}

// Scrubbed is what [Scanner.Scrub] took out of a change.
type Scrubbed struct {
	// Written is the change as its author wrote it, with its files in the same order.
	// The author can choose what is masked, so decisions are made on this. It is never shown.
	Written *diff.Change
	Leaks   []Leak
}

// Scrub masks, in place, the credentials in a change's paths, hunks and messages,
// and the same values in its whole files. Paths that differed still do. After an
// error the change is not masked and must not be shown.
func (s *Scanner) Scrub(ctx context.Context, change *diff.Change) (Scrubbed, error) {
	search, err := s.newSearch()
	if err != nil {
		return Scrubbed{}, err
	}
	// All is searched before any is masked: a value found late may also stand,
	// with nothing to give it away, in an earlier file.
	if err := search.change(ctx, change); err != nil {
		return Scrubbed{}, err
	}

	written := *change
	written.Files, written.Commits = make([]*diff.File, len(change.Files)), slices.Clone(change.Commits)
	result, names := Scrubbed{Written: &written}, search.maskNames(change.Files)
	for i, file := range change.Files {
		if err := ctx.Err(); err != nil {
			return Scrubbed{}, err
		}
		written.Files[i] = new(*file)
		result.Leaks = append(result.Leaks, search.maskFile(file, names)...)
	}
	for _, message := range Messages(change) {
		result.Leaks = append(result.Leaks, search.maskMessage(message)...)
	}
	return result, nil
}

// Message is one of the texts that come with a change, outside its files.
type Message struct {
	// Where names it for a reader: "title", "description" or "commit 1a2b3c4".
	Where string
	Text  *string
}

// Messages lists a change's title, description and commit messages.
func Messages(change *diff.Change) []Message {
	messages := []Message{{"title", &change.Title}, {"description", &change.Description}}
	for i := range change.Commits {
		commit := &change.Commits[i]
		messages = append(messages, Message{fmt.Sprintf("commit %.7s", commit.ID), &commit.Message})
	}
	return messages
}

func (s *Scanner) newSearch() (*search, error) {
	rules, err := loadCatalogue()
	return &search{rules: rules, masker: s.masker, found: map[string]credential{}, ofBase: map[string]bool{}, pinned: map[string][]span{}}, err
}

func (s *search) prose(ctx context.Context, text string) error {
	if err := s.scanKeys(text); err != nil {
		return err
	}
	return s.scan(ctx, "", text)
}

func (s *search) change(ctx context.Context, change *diff.Change) error {
	for _, file := range change.Files {
		if err := s.file(ctx, file); err != nil {
			return fmt.Errorf("scanning %q for credentials: %w", s.mask(file.Path), err)
		}
	}
	for _, message := range Messages(change) {
		if err := s.prose(ctx, *message.Text); err != nil {
			return fmt.Errorf("scanning the %s for credentials: %w", message.Where, err)
		}
	}
	return nil
}

func (s *search) file(ctx context.Context, file *diff.File) error {
	before, after := []string{strings.Join(wholeHeadings(file), "\n")}, []string(nil)
	for _, hunk := range file.Hunks {
		before, after = append(before, side(hunk, diff.Remove)), append(after, side(hunk, diff.Add))
	}
	if err := s.version(ctx, file.Path, file.New, after); err != nil {
		return err
	}
	s.onBase = true
	defer func() { s.onBase = false }()
	return s.version(ctx, file.OldPath, file.Old, before)
}

// version scans one side of a file: its name, its whole text for keys, and the parts that a diff shows.
func (s *search) version(ctx context.Context, path, whole string, parts []string) error {
	if err := s.scanName(ctx, path); err != nil {
		return err
	}
	if err := s.scanKeys(whole); err != nil {
		return err
	}
	for _, text := range parts {
		if err := s.scan(ctx, path, text); err != nil {
			return err
		}
	}
	return nil
}

// side returns a hunk's context and its lines of one sign, as they stand in the
// file. The base side is empty when the head side already shows all of it.
func side(hunk diff.Hunk, op diff.Op) string {
	lines := make([]string, 0, len(hunk.Lines))
	needed := op == diff.Add
	for _, line := range hunk.Lines {
		if line.Op == op || line.Op == diff.Keep {
			lines = append(lines, line.Text)
			needed = needed || line.Op == op
		}
	}
	if !needed {
		return ""
	}
	return strings.Join(lines, "\n")
}

// wholeHeadings returns each hunk's heading with the rest of its line. Git cuts
// a heading at 80 bytes, and no rule would know the half of a token left in it.
func wholeHeadings(file *diff.File) []string {
	const mayBeCut, enough = 72, 2 * pieceSize
	headings := make([]string, len(file.Hunks))
	rest := file.Old
	for i, hunk := range file.Hunks {
		headings[i] = hunk.Heading
		if len(hunk.Heading) < mayBeCut {
			continue
		}
		at := strings.Index(rest, hunk.Heading)
		if at < 0 {
			rest = ""
			continue
		}
		rest = rest[at:]
		tail, _, _ := strings.Cut(rest[len(hunk.Heading):min(len(hunk.Heading)+enough, len(rest))], "\n")
		headings[i] += tail
	}
	return headings
}
