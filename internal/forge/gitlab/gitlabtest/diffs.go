package gitlabtest

import (
	"crypto/sha1"
	"fmt"
	"slices"
	"strings"
	"time"
)

// A version is a merge request's diff at one time.
type version struct {
	id                int64
	base, start, head string
	at                time.Time
}

func (m *MergeRequest) newest() version { return m.versions[len(m.versions)-1] }

func (m *MergeRequest) head() string { return m.newest().head }

func (m *MergeRequest) ref() string { return fmt.Sprintf("refs/merge-requests/%d/head", m.Number) }

func (m *MergeRequest) addVersion(head string) {
	p := m.s.Project
	start := p.Tip(m.target)
	p.Git.Git("update-ref", m.ref(), head)
	m.updatedAt = m.s.tick()
	m.versions = append(m.versions, version{m.s.nextID(), p.Git.Git("merge-base", start, head), start, head, m.updatedAt})
}

func (s *Server) listVersions(c *call) answer {
	return page(c, reversed(c.merge.versions), func(v version) object {
		return object{
			"id": v.id, "merge_request_id": c.merge.id, "state": "collected", "created_at": v.at,
			"base_commit_sha": v.base, "start_commit_sha": v.start, "head_commit_sha": v.head,
		}
	})
}

type changedFile struct {
	// status is git's letter.
	status           byte
	oldPath, newPath string
}

func (s *Server) diff(v version, options ...string) string {
	return s.Project.Git.Git(append([]string{"--literal-pathspecs", "diff", "--find-renames", v.base, v.head}, options...)...)
}

func (s *Server) changedFiles(v version) (files []changedFile) {
	for rest := strings.Split(s.diff(v, "--name-status", "-z"), "\x00"); len(rest) > 1; {
		names := 1
		if rest[0][0] == 'R' {
			names = 2
		}
		files, rest = append(files, changedFile{rest[0][0], rest[1], rest[names]}), rest[names+1:]
	}
	return files
}

// hunks is a file's diff without its heading.
func (s *Server) hunks(v version, f changedFile, context int) string {
	if _, hunks, ok := strings.Cut(s.diff(v, fmt.Sprint("--unified=", context), "--", f.oldPath, f.newPath), "\n@@"); ok {
		return "@@" + hunks + "\n"
	}
	return ""
}

// Collapse makes the API give an empty diff for a file, as it does for a large one.
func (m *MergeRequest) Collapse(path string) {
	defer m.s.lock()()
	m.collapsed = append(m.collapsed, path)
}

func (s *Server) listDiffs(c *call) answer {
	v := c.merge.newest()
	return page(c, s.changedFiles(v), func(f changedFile) object {
		shown := object{
			"old_path": f.oldPath, "new_path": f.newPath, "diff": "",
			"new_file": f.status == 'A', "deleted_file": f.status == 'D', "renamed_file": f.status == 'R',
		}
		if !slices.Contains(c.merge.collapsed, f.newPath) {
			shown["diff"] = s.hunks(v, f, 3)
		}
		return shown
	})
}

// Position is where on a diff a thread sits. An added line has no OldLine, and a removed one no NewLine.
type Position struct {
	Type    string     `json:"position_type"`
	Base    string     `json:"base_sha"`
	Start   string     `json:"start_sha"`
	Head    string     `json:"head_sha"`
	OldPath string     `json:"old_path"`
	NewPath string     `json:"new_path"`
	OldLine int        `json:"old_line,omitempty"`
	NewLine int        `json:"new_line,omitempty"`
	Range   *LineRange `json:"line_range"`
}

// LineRange is the lines that a thread shows as its own.
type LineRange struct {
	Start RangeEnd `json:"start"`
	End   RangeEnd `json:"end"`
}

// RangeEnd is one end of a [LineRange].
type RangeEnd struct {
	Code    string `json:"line_code"`
	Type    string `json:"type,omitempty"`
	OldLine int    `json:"old_line,omitempty"`
	NewLine int    `json:"new_line,omitempty"`
}

// lines lists every line of both sides of a file. A line's code counts both sides, even where it is on one.
func (s *Server) lines(v version, f changedFile) (lines []RangeEnd) {
	const wholeFile = 1 << 24
	oldLine, newLine := 1, 1
	switch f.status {
	case 'A':
		oldLine = 0
	case 'D':
		newLine = 0
	}
	for text := range strings.Lines(s.hunks(v, f, wholeFile)) {
		line := RangeEnd{Code: fmt.Sprintf("%x_%d_%d", sha1.Sum([]byte(f.newPath)), oldLine, newLine)}
		if text[0] == ' ' || text[0] == '-' {
			line.OldLine, oldLine = oldLine, oldLine+1
		}
		if text[0] == ' ' || text[0] == '+' {
			line.NewLine, newLine = newLine, newLine+1
		}
		if line.OldLine+line.NewLine > 0 {
			lines = append(lines, line)
		}
	}
	return lines
}

// holds is stricter than GitLab, which takes some wrong commits, paths and ranges, and then shows the thread nowhere.
func (m *MergeRequest) holds(p Position) bool {
	at := slices.IndexFunc(m.versions, func(v version) bool { return v.base == p.Base && v.start == p.Start && v.head == p.Head })
	if at < 0 || p.Type != "text" {
		return false
	}
	for _, f := range m.s.changedFiles(m.versions[at]) {
		if f.oldPath != p.OldPath || f.newPath != p.NewPath {
			continue
		}
		lines := m.s.lines(m.versions[at], f)
		line := slices.IndexFunc(lines, func(l RangeEnd) bool { return l.OldLine == p.OldLine && l.NewLine == p.NewLine })
		if line < 0 || p.Range == nil {
			return line >= 0
		}
		return lines[line].Code == p.Range.End.Code &&
			slices.ContainsFunc(lines[:line+1], func(l RangeEnd) bool { return l.Code == p.Range.Start.Code })
	}
	return false
}
