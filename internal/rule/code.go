package rule

import (
	"context"
	"fmt"
	"iter"
	"strings"

	"assay/internal/diff"
	"assay/internal/lookup"
	"assay/internal/report"
	"assay/internal/secret"
	"assay/internal/syntax"
)

const (
	// maxCodeFiles and maxCodeBytes bound what one rule parses in one review.
	maxCodeFiles = 300
	maxCodeBytes = 4 << 20
	// maxNamed is how many places a finding or a note lists.
	maxNamed = 5
)

var errSpent = fmt.Errorf("it parses at most %d files or %d MiB in a review", maxCodeFiles, maxCodeBytes>>20)

// survey is one rule's work on the source of a whole change.
type survey struct {
	repo     *lookup.Repo
	secrets  *secret.Scanner
	subjects []*subject
	found    map[*subject]*tally
	// files and bytes count what has been parsed.
	files, bytes int
	// gaps are what the rule could not check, by cause.
	gaps []gap
}

type gap struct {
	cause string
	what  []string
}

func (v *survey) emit(s *subject, f report.Finding) {
	if v.found[s] == nil {
		v.found[s] = &tally{}
	}
	v.found[s].add(f)
}

func (v *survey) parse(ctx context.Context, path, text string) (*syntax.Outline, error) {
	if v.files == maxCodeFiles || v.bytes+len(text) > maxCodeBytes {
		return nil, errSpent
	}
	v.files, v.bytes = v.files+1, v.bytes+len(text)
	return v.repo.Parse(ctx, path, text)
}

// miss records that something, already masked, went unchecked.
func (v *survey) miss(what string, cause error) {
	for i, known := range v.gaps {
		if known.cause == cause.Error() {
			v.gaps[i].what = append(v.gaps[i].what, what)
			return
		}
	}
	v.gaps = append(v.gaps, gap{cause.Error(), []string{what}})
}

func (v *survey) notes(ctx context.Context, id ID) (notes []string) {
	for _, g := range v.gaps {
		notes = append(notes, fmt.Sprintf("the rule %s did not check %s: %s", id, listed(g.what), v.mask(ctx, g.cause)))
	}
	return notes
}

func listed(items []string) string {
	if len(items) > maxNamed {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:maxNamed], ", "), len(items)-maxNamed)
	}
	return strings.Join(items, ", ")
}

// mask is for text from outside the diff, which nothing has scanned yet.
func (v *survey) mask(ctx context.Context, text string) string {
	masked, err := v.secrets.Redact(ctx, text)
	if err != nil {
		return secret.Placeholder
	}
	return masked
}

// oldLanguage is that of a file whose source the change edits or deletes, and else unknown.
func (s *subject) oldLanguage() syntax.Language {
	if s.file == nil || s.file.Content != diff.Text || len(s.hunks) == 0 || !isFile(s.file.OldMode) {
		return syntax.Unknown
	}
	return syntax.LanguageOf(s.file.OldPath)
}

func isFile(mode diff.Mode) bool { return mode == diff.Regular || mode == diff.Executable }

// words yields each name in a line, and its offset.
func words(line string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for start, end := 0, 0; start < len(line); start = end + 1 {
			end = start
			for end < len(line) && lookup.IsNameByte(line[end]) {
				end++
			}
			if end > start && !yield(start, line[start:end]) {
				return
			}
		}
	}
}

func hasWord(text, word string) bool {
	_, _, found := lookup.Word(text, word)
	return found
}
