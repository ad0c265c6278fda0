package background

import (
	"context"
	"slices"
	"strings"

	"assay/internal/forge"
	"assay/internal/safetext"
)

const (
	maxLogs       = 4
	maxLogBytes   = 2400
	maxNamesBytes = 600
)

func (g *gathering) checks(ctx context.Context, pr forge.PullRequest) {
	runs, err := g.reader.CheckRuns(ctx, pr.Head)
	if err != nil {
		g.lacks("the results of CI", err)
		return
	}
	var failed, passed []string
	for _, run := range runs {
		switch {
		case slices.Contains(g.OwnChecks, run.Name):
		case run.Passed:
			passed = append(passed, run.Name)
		case run.Failed:
			if failed = append(failed, run.Name); len(failed) <= maxLogs {
				g.failure(ctx, run)
			}
		}
	}
	if len(failed) > 0 {
		g.add(ctx, "the checks that failed on the head", strings.Join(failed, "\n"), safetext.Clip, maxNamesBytes)
	}
	if len(passed) > 0 {
		g.add(ctx, "the checks that passed on the head", strings.Join(passed, "\n"), safetext.Clip, maxNamesBytes)
	}
	g.notes = slices.Compact(g.notes)
}

func (g *gathering) failure(ctx context.Context, run forge.CheckRun) {
	if run.HasLog {
		log, err := g.reader.JobLog(ctx, run.ID)
		if err == nil {
			g.add(ctx, "the log of the failing check "+run.Name, log, tail, maxLogBytes)
			return
		}
		g.lacks("a failing check's log", err)
	}
	if run.Summary != "" {
		g.add(ctx, "the summary of the failing check "+run.Name, run.Summary, safetext.Clip, maxLogBytes)
	}
}

// tail keeps at most the last limit bytes, from the start of a line if that costs little.
func tail(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	kept := text[len(text)-limit:]
	if _, lines, _ := strings.Cut(kept, "\n"); len(lines) > limit/2 {
		kept = lines
	}
	return "(the start is cut)\n" + strings.ToValidUTF8(kept, "")
}
