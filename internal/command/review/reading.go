package review

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"assay/internal/budget"
	"assay/internal/diff"
	"assay/internal/model"
	"assay/internal/report"
)

// mostCutShort is how often a group is halved in the hope of a shorter answer.
const mostCutShort = 2

// reading takes a change through a model, riskiest group first. Only the calls run
// in parallel; all else happens on the goroutine that called run.
type reading struct {
	job     Job
	report  *report.Report
	layout  layout
	extras  extras
	written originals
	// scanned holds the files whose private keys the masker has been shown.
	scanned map[string]bool

	files []*diff.File
	rank  map[*diff.File]int
	queue []group
	done  []outcome
	// unread holds the reason for each file that was not read whole.
	unread map[*diff.File]string
	// spent is set once the ceiling has refused a piece too small to split.
	spent bool
}

// outcome is how one call ended.
type outcome struct {
	group    group
	answer   answer
	err      error
	stats    model.Stats
	hadTools bool
}

func newReading(job Job, guides []guide, written originals, files []*diff.File, r *report.Report) *reading {
	rd := &reading{
		job: job, report: r, layout: newLayout(job, guides, job.Settings.Model.ContextTokens),
		written: written, scanned: map[string]bool{}, files: files, rank: map[*diff.File]int{}, unread: map[*diff.File]string{},
	}
	var all group
	for i, file := range files {
		rd.rank[file], all.pieces = i, append(all.pieces, wholeFile(file))
	}
	if rd.layout.diffBytes < leastDiffBytes {
		rd.giveUp(all, errors.New("the model's window leaves no room for the change: raise ASSAY_CONTEXT_TOKENS"))
		return rd
	}
	rd.queue = pack(all.pieces, rd.layout, job.Settings.Model.Parallel)
	rd.queueSecondOpinion()
	rd.extras = rd.afford()
	return rd
}

// run reads every group, or records why not. Its only error is the context's.
func (rd *reading) run(ctx context.Context) error {
	parallel := rd.job.Settings.Model.Parallel
	ended := make(chan outcome, parallel)
	for flying := 0; flying > 0 || len(rd.queue) > 0 && ctx.Err() == nil; {
		if rd.job.Progress != nil {
			rd.job.Progress(len(rd.done), len(rd.done)+flying+len(rd.queue))
		}
		// An outcome may shrink the groups still waiting, so it is heard first.
		if len(ended) > 0 || flying == parallel || len(rd.queue) == 0 || ctx.Err() != nil {
			rd.settle(<-ended)
			flying--
		} else if rd.startNext(ctx, ended) {
			flying++
		}
	}

	rd.report.Usage = rd.job.Model.Usage()
	rd.account()
	return ctx.Err()
}

// startNext waits for room in the budget, and reports whether a call began.
func (rd *reading) startNext(ctx context.Context, ended chan<- outcome) bool {
	g := rd.queue[0]
	rd.queue = rd.queue[1:]
	around := rd.surround(ctx, g)
	request, local := rd.layout.request(g, around)
	request = rd.equip(request)
	g.enriched = around.text != "" || request.Toolbox != nil
	call, err := rd.readerOf(g).Begin(ctx, request)
	if err != nil {
		if !errors.Is(err, budget.ErrCeiling) || !rd.shed(g) && !rd.cheapen(g) {
			rd.giveUp(g, err)
		}
		return false
	}

	rd.layout.everywhere.record(rd.report)
	local.record(rd.report)
	go func() {
		o := outcome{group: g, hadTools: request.Toolbox != nil}
		o.err = call.Finish(ctx, o.answer.decode)
		o.stats = call.Stats()
		ended <- o
	}()
	return true
}

// cheapen puts a group back in smaller parts, so that what room is left goes to it
// and not to a less risky file. It reports false when that cannot help.
func (rd *reading) cheapen(g group) bool {
	smaller := g.halves()
	if smaller == nil && !rd.spent {
		smaller = g.parts()
		rd.spent = smaller == nil
	}
	rd.requeue(smaller)
	return smaller != nil
}

func (rd *reading) settle(o outcome) {
	tooLong, isTooLong := errors.AsType[*model.TooLongError](o.err)
	switch {
	case o.err == nil:
		if rd.done = append(rd.done, o); o.stats.ToolsRefused {
			rd.report.Note("the model or its server refused tools, so it read the change without them")
		}
		rd.escalate(o)
	case isTooLong && tooLong.Excess != model.AnswerCut && rd.shed(o.group):
	case isTooLong && tooLong.Excess == model.AnswerCut && o.group.cutShort < mostCutShort && len(o.group.pieces) > 1:
		o.group.cutShort++
		rd.requeue(o.group.halves())
	case isTooLong && tooLong.Excess != model.AnswerCut && o.group.reader == nil && rd.shrink(o.group, tooLong.Window):
	case rd.escalate(o):
	default:
		rd.giveUp(o.group, o.err)
	}
}

// shrink repacks a group that did not fit, and all that wait, for a smaller window.
// It reports false when no smaller prompt is possible.
func (rd *reading) shrink(g group, window int64) bool {
	if g.window == rd.layout.window {
		if window <= 0 || window >= g.window {
			request, _ := rd.layout.request(g, surroundings{})
			window = min(rd.job.Model.Quote(request).EstimatedTokens+request.MaxOutputTokens, g.window) * 2 / 3
		}
		smaller := newLayout(rd.job, rd.layout.guides, window)
		if smaller.diffBytes < leastDiffBytes {
			return false
		}
		rd.layout = smaller
		rd.report.Note(fmt.Sprintf("the model's window is under the %d tokens of ASSAY_CONTEXT_TOKENS, so the change was split further",
			rd.job.Settings.Model.ContextTokens))
	}

	pieces := slices.Clone(g.pieces)
	var forOthers []group
	for _, waiting := range rd.queue {
		if waiting.reader != nil {
			forOthers = append(forOthers, waiting)
		} else {
			pieces = append(pieces, waiting.pieces...)
		}
	}
	slices.SortStableFunc(pieces, func(a, b piece) int { return rd.rank[a.file] - rd.rank[b.file] })
	rd.queue = append(pack(pieces, rd.layout, rd.job.Settings.Model.Parallel), forOthers...)
	return true
}

func (rd *reading) requeue(groups []group) { rd.queue = slices.Insert(rd.queue, 0, groups...) }

func (rd *reading) giveUp(g group, err error) {
	reason, failure := "the model gave no usable answer", err.Error()
	if errors.Is(err, budget.ErrCeiling) {
		reason = budget.ErrCeiling.Error()
		failure += ": raise ASSAY_MAX_TOKENS_PER_RUN or ASSAY_MAX_COST_PER_RUN, or review a smaller change"
	}
	if g.again {
		rd.report.Fail("a further reading failed: " + failure)
		if rd.job.Unfinished != nil {
			rd.job.Unfinished(g.files())
		}
		return
	}
	rd.report.Fail(failure)
	for _, file := range g.files() {
		rd.unread[file] = reason
	}
}

// answered holds the files of which a call read at least a part.
func (rd *reading) answered() map[*diff.File]bool {
	answered := map[*diff.File]bool{}
	for _, o := range rd.done {
		for _, file := range o.group.files() {
			answered[file] = true
		}
	}
	return answered
}

// account calls a file reviewed only if a call read it, and none of its parts failed.
func (rd *reading) account() {
	answered := rd.answered()
	for _, file := range rd.files {
		status, reason := report.Unread, rd.unread[file]
		if reason == "" && answered[file] {
			status, reason = report.Reviewed, "read by the rules and the model"
		}
		cover(rd.report, []*diff.File{file}, status, reason)
	}
}

// answers come in order of risk, whichever call ended first.
func (rd *reading) answers() []answer {
	slices.SortStableFunc(rd.done, func(a, b outcome) int {
		return rd.rank[a.group.pieces[0].file] - rd.rank[b.group.pieces[0].file]
	})
	answers := make([]answer, len(rd.done))
	for i, o := range rd.done {
		answers[i] = o.answer
	}
	return answers
}
