package secret

import (
	"context"
	"fmt"
	"strings"

	"assay/internal/diff"
)

// A Scanner finds credentials and masks them. It is safe for concurrent use.
type Scanner struct {
	masker *Masker
}

// NewScanner returns a Scanner that masks what masker knows, and teaches it
// every value that it finds.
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
	return s.masker.Mask(text), nil
}

// Scrub masks, in place, the credentials in a change's hunks and messages, and
// the same values in its whole files. It returns those that the change
// introduces. After an error the change is not masked and must not be shown.
func (s *Scanner) Scrub(ctx context.Context, change *diff.Change) ([]Leak, error) {
	search, err := s.newSearch()
	if err != nil {
		return nil, err
	}
	// All is searched before any is masked: a value found late may also stand,
	// with nothing to give it away, in an earlier file.
	for _, file := range change.Files {
		if err := search.file(ctx, file); err != nil {
			return nil, fmt.Errorf("scanning %q for credentials: %w", file.Path, err)
		}
	}
	messages := Messages(change)
	for _, message := range messages {
		if err := search.prose(ctx, *message.Text); err != nil {
			return nil, fmt.Errorf("scanning the %s for credentials: %w", message.Where, err)
		}
	}

	var leaks []Leak
	for _, file := range change.Files {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		leaks = append(leaks, search.maskFile(file)...)
	}
	for _, message := range messages {
		leaks = append(leaks, search.maskMessage(message)...)
	}
	return leaks, nil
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
	return &search{rules: rules, masker: s.masker, found: map[string]credential{}}, err
}

func (s *search) prose(ctx context.Context, text string) error {
	if err := s.scanKeys(text); err != nil {
		return err
	}
	return s.scan(ctx, "", text)
}

func (s *search) file(ctx context.Context, file *diff.File) error {
	if len(file.Hunks) == 0 {
		return nil
	}
	for _, whole := range []string{file.New, file.Old} {
		if err := s.scanKeys(whole); err != nil {
			return err
		}
	}
	texts := []string{strings.Join(wholeHeadings(file), "\n")}
	for _, hunk := range file.Hunks {
		texts = append(texts, side(hunk, diff.Add), side(hunk, diff.Remove))
	}
	for _, text := range texts {
		if err := s.scan(ctx, file.Path, text); err != nil {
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
