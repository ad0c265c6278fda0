package github

import (
	"errors"

	"assay/internal/forge"
	"assay/internal/forge/rest"
)

// position is where GitHub says that a comment on the diff sits, now and when its thread began.
type position struct {
	Path              string `json:"path"`
	Subject           string `json:"subject_type"`
	Side              string `json:"side"`
	StartSide         string `json:"start_side"`
	Commit            string `json:"commit_id"`
	StartLine         int    `json:"start_line"`
	Line              int    `json:"line"`
	OriginalCommit    string `json:"original_commit_id"`
	OriginalStartLine int    `json:"original_start_line"`
	OriginalLine      int    `json:"original_line"`
}

func (p position) place() (forge.Place, error) {
	if p.Path == "" {
		return forge.Place{}, errors.New("it does not say which file the comment is on")
	}
	commit, start, end := p.Commit, p.StartLine, p.Line
	// An outdated comment has no line in the present diff.
	if end == 0 && p.OriginalLine > 0 {
		commit, start, end = p.OriginalCommit, p.OriginalStartLine, p.OriginalLine
	}
	place := forge.Place{Path: p.Path, Commit: commit}
	// A comment on a whole file may still name line 1.
	if p.Subject != "file" && end > 0 {
		place.Removed, place.Line, place.EndLine = p.Side == "LEFT", end, end
		// A start on the other side counts in another file, so only the end is kept.
		if p.StartSide == p.Side && 0 < start && start < end {
			place.Line = start
		}
	}
	return place, rest.CheckCommit(commit)
}
