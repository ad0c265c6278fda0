// Package suggest turns a model's proposals into edits that apply exactly, and shows them.
package suggest

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"assay/internal/command"
	"assay/internal/command/reading"
	"assay/internal/diff"
	"assay/internal/report"
)

// Search is one command's way of asking for suggestions.
type Search struct {
	// Task's Check is supplied here.
	Task reading.Task[Answer]
	// Accept is the command's own test of an exact edit, which it may reword. Its error
	// is the reason for dropping the suggestion.
	Accept func(*report.Suggestion, *diff.File) error
	// PerCall, if above 0, keeps only the best of each answer.
	PerCall int
}

var (
	errOverlaps = errors.New("it overlaps another suggestion")
	errSurplus  = errors.New("over the number of suggestions asked for")
)

// Run reads the change, and gives a concluded report whose suggestions are ranked.
func (s Search) Run(ctx context.Context, job command.Job) (*report.Report, error) {
	session, err := reading.Begin(ctx, job, s.Task.Command)
	if err != nil {
		return nil, err
	}
	s.Task.Check = check
	parts, err := reading.Read(ctx, session, s.Task)
	if err != nil {
		return nil, err
	}

	r := session.Report
	placer := newPlacer(job, session, parts, s.Accept)
	var all []report.Suggestion
	for _, part := range parts {
		best := apart(r, placer.placeAll(ctx, part.Answer.Suggestions))
		if s.PerCall > 0 && len(best) > s.PerCall {
			for _, surplus := range best[s.PerCall:] {
				drop(r, surplus, errSurplus)
			}
			best = best[:s.PerCall]
		}
		all = append(all, best...)
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	r.Suggestions = apart(r, all)
	return session.Finish()
}

// Editable reports whether a file has lines at the head that an edit could replace.
func Editable(file *diff.File) bool { return file.Mode == diff.Regular || file.Mode == diff.Executable }

func drop(r *report.Report, s report.Suggestion, why error) {
	r.Dropped = append(r.Dropped, report.Dropped{Title: s.Title, Path: s.Path, Reason: why.Error()})
}

// apart ranks suggestions, and drops each that shares a line with a better one.
func apart(r *report.Report, all []report.Suggestion) (kept []report.Suggestion) {
	byPath := map[string][]report.Suggestion{}
	for _, s := range ranked(all) {
		if overlaps(s, byPath[s.Path]) {
			drop(r, s, errOverlaps)
			continue
		}
		kept, byPath[s.Path] = append(kept, s), append(byPath[s.Path], s)
	}
	return kept
}

func overlaps(s report.Suggestion, others []report.Suggestion) bool {
	return slices.ContainsFunc(others, func(other report.Suggestion) bool {
		return other.Path == s.Path && other.Line <= s.EndLine && s.Line <= other.EndLine
	})
}

// ranked puts the highest scores first, and last the suggestions that have none.
func ranked(all []report.Suggestion) []report.Suggestion {
	rank := func(s report.Suggestion) int {
		if score, given := Score(s); given {
			return score
		}
		return -1
	}
	return slices.SortedStableFunc(slices.Values(all), func(a, b report.Suggestion) int { return cmp.Compare(rank(b), rank(a)) })
}

// Score is a suggestion's score, if it has one on the scale.
func Score(s report.Suggestion) (score int, given bool) {
	if s.Score == nil || *s.Score < 0 || *s.Score > topScore {
		return 0, false
	}
	return *s.Score, true
}
