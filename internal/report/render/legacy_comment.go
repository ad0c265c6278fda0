package render

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"

	"assay/internal/report"
	"assay/internal/safetext"
)

// LegacyRoom is the most characters that the two pieces of [LegacyReview] have together.
const LegacyRoom = 6000

// LegacyReview gives what scripts written for PR-Agent look for at the start and the end of a review's comment.
func LegacyReview(r *report.Report, incremental bool) (opening, closing safetext.Markdown) {
	opening = safetext.Trusted("## PR Reviewer Guide 🔍\n\n<!-- pr-agent:review:full -->")
	if incremental {
		opening = safetext.Trusted("## Incremental PR Reviewer Guide 🔍\n\n<!-- pr-agent:review:incremental -->")
	}
	// Scripts hold a merge for as long as a finding is active, so those go last.
	const most = 60
	sizes := []legacySize{{most, 20, 20, 400}, {most, 20, 20, 0}, {most, 0, 3, 0}}
	for active := min(most, len(r.Findings)); active > 0; active = active * 3 / 4 {
		sizes = append(sizes, legacySize{active: active})
	}
	for _, size := range append(sizes, legacySize{}) {
		if closing = size.marker(r); opening.Len()+closing.Len() <= LegacyRoom {
			break
		}
	}
	return opening, closing
}

type legacyState struct {
	Version  int             `json:"schema_version"`
	Findings []legacyFinding `json:"findings"`
	LastRun  struct {
		Complete bool     `json:"complete"`
		Kind     string   `json:"kind"`
		Head     string   `json:"head_sha"`
		Excluded []string `json:"excluded_files"`
	} `json:"last_run"`
}

type legacyFinding struct {
	ID    string `json:"finding_id"`
	State string `json:"state"`
	Path  string `json:"path"`
	Body  string `json:"body"`
	Start int    `json:"line_start,omitempty"`
	End   int    `json:"line_end,omitempty"`
}

// legacySize is how much of each list, and of a finding's body, the marker holds.
type legacySize struct{ active, resolved, excluded, bodyBytes int }

func (size legacySize) marker(r *report.Report) safetext.Markdown {
	state := legacyState{Version: 1, Findings: []legacyFinding{}}
	active, missing := first(r.Findings, size.active)
	for _, f := range active {
		state.Findings = append(state.Findings, size.finding(f, "ACTIVE"))
	}
	resolved, _ := first(r.Resolved, size.resolved)
	for _, closed := range resolved {
		state.Findings = append(state.Findings, size.finding(closed.Finding, "RESOLVED"))
	}

	run, excluded := &state.LastRun, slices.Concat(withStatus(r, report.Unread), withStatus(r, report.RulesOnly))
	run.Kind, run.Head, run.Excluded = "partial", safetext.Clip(r.Subject.Head, briefBytes), []string{}
	if run.Complete = finished(r) && len(excluded) == 0 && missing == 0; run.Complete {
		run.Kind = "full"
	}
	excluded, _ = first(excluded, size.excluded)
	for _, file := range excluded {
		run.Excluded = append(run.Excluded, file.Path)
	}
	encoded, _ := json.Marshal(state) // It holds nothing that can fail.
	return safetext.JSONMarker("pr-agent-review-state:v1", encoded)
}

func (size legacySize) finding(f report.Finding, state string) legacyFinding {
	// A finding's own id follows its code, so new wording does not make a new finding.
	sum := sha256.Sum256([]byte(cmp.Or(f.ID, place(f)+"|"+f.Title)))
	body := safetext.Clip(f.Title, briefBytes)
	if size.bodyBytes > 0 && f.Body != "" {
		body += "\n\n" + safetext.Clip(f.Body, size.bodyBytes)
	}
	out := legacyFinding{ID: hex.EncodeToString(sum[:6]), State: state, Path: safetext.Clip(cmp.Or(f.Path, f.Where), legacyPathBytes), Body: body}
	if onHead(f) {
		out.Start, out.End = f.Line, lastLine(f)
	}
	return out
}
