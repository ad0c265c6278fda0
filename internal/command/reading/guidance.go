package reading

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"assay/internal/command"
	"assay/internal/config"
	"assay/internal/diff"
	"assay/internal/evidence"
	"assay/internal/git"
	"assay/internal/report"
	"assay/internal/safetext"
)

const maxGuideBytes = 256 << 10

// guide is one piece of the maintainers' instructions.
type guide struct {
	// file is where it came from, and text is ready for a prompt.
	file, text string
	// applies is nil for a guide about the whole repository.
	applies func(*diff.File) bool
}

// loadGuidance reads, from the policy commit alone, the guides that bear on files. Those
// from outside the repository come last, and so are the first to be shed.
func loadGuidance(ctx context.Context, job command.Job, written originals, files []*diff.File, r *report.Report) ([]guide, error) {
	paths := make([]string, len(files))
	for i, file := range files {
		paths[i] = written[file].Path
	}
	folders := guideFolders(paths)

	var candidates []string
	for _, folder := range folders {
		candidates = append(candidates, guideNames(folder, job.Settings.Repo)...)
	}
	if err := job.Policy.Prefetch(ctx, candidates); err != nil {
		return nil, fmt.Errorf("fetch the guidance files: %w", err)
	}

	var guides []guide
	clean := NewCleaner(ctx, job.Secrets)
	for _, folder := range folders {
		guides = append(guides, guidesIn(folder, job, written, clean, r)...)
	}
	for _, instruction := range job.Settings.Repo.Instructions {
		if slices.ContainsFunc(paths, instruction.Paths.Match) {
			heading := "## For paths that match " + strings.Join(instruction.Paths, ", ")
			applies := func(file *diff.File) bool { return instruction.Paths.Match(written[file].Path) }
			guides = append(guides, guide{config.RepoFile, heading + "\n\n" + instruction.Text, applies})
		}
	}
	for _, g := range job.Guides {
		guides = append(guides, guide{file: clean.Redact(g.Name), text: "## From " + evidence.QuotePath(g.Name) + "\n\n" + g.Text})
	}
	for i := range guides {
		guides[i].text = "\n" + safetext.Reveal(clean.Redact(guides[i].text)) + "\n"
	}
	return guides, clean.Err()
}

func guideFolders(paths []string) []string {
	shallow := make([]string, len(paths))
	for i, name := range paths {
		parts := strings.SplitAfterN(name, "/", policyDepth+1)
		shallow[i] = strings.TrimSuffix(name, parts[len(parts)-1])
	}
	return git.Folders(shallow)
}

func guideNames(folder string, repo config.Repo) (names []string) {
	for _, name := range repo.Guidance {
		if folder == "." || !strings.Contains(name, "/") {
			names = append(names, path.Join(folder, name))
		}
	}
	return names
}

func guidesIn(folder string, job command.Job, written originals, clean *Cleaner, r *report.Report) []guide {
	var guides []guide
	var seen []string
	for _, name := range guideNames(folder, job.Settings.Repo) {
		content, err := job.Policy.ReadFile(name, maxGuideBytes)
		_, tooLarge := errors.AsType[*git.TooLargeError](err)
		content = strings.TrimSpace(strings.TrimPrefix(diff.Clean(content), "\uFEFF"))
		switch {
		case errors.Is(err, fs.ErrNotExist):
		case tooLarge:
			r.Note(fmt.Sprintf("the guidance in %s was left out, being over %d KiB", clean.Redact(name), maxGuideBytes>>10))
		case err != nil:
			r.Fail(clean.Redact(fmt.Sprintf("the guidance in %s could not be read: %v", name, err)))
		case content != "" && !slices.Contains(seen, content):
			seen = append(seen, content)
			g := guide{file: clean.Redact(name), text: "## From " + evidence.QuotePath(name) + "\n\n" + content}
			if folder != "." {
				g.applies = func(file *diff.File) bool { return strings.HasPrefix(written[file].Path, folder+"/") }
			}
			guides = append(guides, g)
		}
	}
	return guides
}

// selection is the guidance that one part of a prompt holds.
type selection struct {
	text       string
	used, shed []string
}

// choose takes each wanted guide that fits in room bytes, and sheds the others whole.
func choose(guides []guide, room int, wanted func(guide) bool) selection {
	var s selection
	for _, g := range guides {
		switch {
		case !wanted(g):
		case len(s.text)+len(g.text) > room:
			s.shed = append(s.shed, g.file)
		default:
			s.text, s.used = s.text+g.text, append(s.used, g.file)
		}
	}
	return s
}

// record names in the report what a call was given, and what it had no room for.
func (s selection) record(r *report.Report) {
	for _, file := range s.used {
		if !slices.Contains(r.Guidance, file) {
			r.Guidance = append(r.Guidance, file)
		}
	}
	for _, file := range s.shed {
		r.Note("guidance in " + file + " was left out to keep room for the change; shorten it, or raise ASSAY_CONTEXT_TOKENS")
	}
}
