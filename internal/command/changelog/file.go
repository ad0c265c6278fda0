package changelog

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"assay/internal/command/reading"
	"assay/internal/diff"
	"assay/internal/lazy"
	"assay/internal/patch"
	"assay/internal/report"
)

// These bound the top of a changelog, which shows its style and takes the entry.
const (
	topLines = 60
	topBytes = 6000
)

// file is the changelog at the head. It has no lines if there is none yet.
type file struct {
	path  string
	lines []string
}

// find takes the first changelog by name, at the root or else in the manual's folder.
func find(guard patch.Guard) (file, error) {
	for _, folder := range []string{".", "docs", "doc"} {
		info, err := fs.Lstat(guard.Head, folder)
		if errors.Is(err, fs.ErrNotExist) || err == nil && !info.IsDir() || folder != "." && guard.Repo.Ignore.Match(folder) {
			continue
		}
		entries, err := fs.ReadDir(guard.Head, folder)
		if err != nil {
			return file{}, err
		}
		for _, entry := range entries {
			name := path.Join(folder, entry.Name())
			if entry.IsDir() || !patch.IsChangelog(name) {
				continue
			}
			if guard.Repo.Ignore.Match(name) {
				return file{}, fmt.Errorf("`%s` is ignored", name)
			}
			text, err := guard.Text(patch.Changelog, name)
			return file{name, diff.SplitLines(text)}, err
		}
	}
	return file{path: patch.NewChangelog}, nil
}

func (f file) top(s *reading.Session) string {
	return s.Clean(strings.Join(f.lines[:min(len(f.lines), topLines)], "\n"), topBytes)
}

var (
	listItem   = lazy.Regexp(`^\s*[-*+] `)
	underline  = lazy.Regexp(`^(?:={3,}|-{3,}|~{3,}|\^{3,})\s*$`)
	release    = lazy.Regexp(`(?i)^(?:#+ |=+ )?\W{0,2}(?:(?:version|release) |v)?\d+[.-]\d`)
	unreleased = lazy.Regexp(`(?i)^(?:#+ |=+ )?\W{0,2}unreleased\W*$`)
)

// place counts the lines that stay above the entry.
func (f file) place(after string) int {
	top := f.lines[:min(len(f.lines), topLines)]
	first := slices.IndexFunc(top, func(line string) bool {
		return release().MatchString(line) || unreleased().MatchString(line) || listItem().MatchString(line) || strings.HasPrefix(line, "## ")
	})
	at := slices.IndexFunc(top, func(line string) bool { return line != "" && strings.TrimSpace(line) == strings.TrimSpace(after) })
	switch {
	case at >= 0:
	case first < 0:
		return len(top)
	case !unreleased().MatchString(top[first]):
		return first
	default:
		at = first
	}
	at++
	for at < len(f.lines) && (strings.TrimSpace(f.lines[at]) == "" || underline().MatchString(f.lines[at])) {
		at++
	}
	return at
}

// adding sets the entry apart with blank lines, unless it joins a list.
func (f file) adding(entry, after string) report.Patch {
	at, lines := f.place(after), strings.Split(entry, "\n")
	text := entry + "\n"
	if at > 0 && strings.TrimSpace(f.lines[at-1]) != "" {
		continuesList := listItem().MatchString(lines[0]) && (listItem().MatchString(f.lines[at-1]) || at < len(f.lines) && listItem().MatchString(f.lines[at]))
		if !continuesList {
			text = "\n" + text
		}
	}
	if at < len(f.lines) && (!listItem().MatchString(f.lines[at]) || !slices.ContainsFunc(lines, listItem().MatchString)) {
		text += "\n"
	}
	return report.Patch{Edits: []report.Edit{{Path: f.path, Line: at + 1, New: text}}}
}
