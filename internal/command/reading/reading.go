package reading

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"assay/internal/budget"
	"assay/internal/command"
	"assay/internal/diff"
	"assay/internal/model"
	"assay/internal/report"
)

// mostCutShort is how often a group is halved in the hope of a shorter answer.
const mostCutShort = 2

// reading takes a change through a model, riskiest group first. Only the calls run
// in parallel; all else happens on the goroutine that called run.
type reading[A any] struct {
	*Session
	task Task[A]
	// job is the session's, without what the task has no use for.
	job    command.Job
	report *report.Report
	layout layout
	extras extras
	// scanned holds the files whose private keys the masker has been shown.
	scanned map[string]bool

	files []*diff.File
	rank  map[*diff.File]int
	queue []group
	done  []Outcome[A]
	// unread holds the reason for each file that was not read whole.
	unread map[*diff.File]string
	// spent is set once the ceiling has refused a piece too small to split.
	spent bool
}

// Outcome is how one call ended.
type Outcome[A any] struct {
	Answer   A
	Err      error
	Stats    model.Stats
	HadTools bool

	group group
}

// plan packs files into calls.
func (rd *reading[A]) plan(files []*diff.File) {
	rd.files = files
	var all group
	for i, file := range files {
		rd.rank[file], all.pieces = i, append(all.pieces, wholeFile(file))
	}
	if rd.layout.diffBytes < leastDiffBytes {
		rd.giveUp(all, errors.New("the model's window leaves no room for the change: raise ASSAY_CONTEXT_TOKENS"))
		return
	}
	rd.queue = pack(all.pieces, rd.layout, rd.job.Settings.Model.Parallel)
	if rd.task.Second != nil {
		// It comes last, so that it takes no room from a first reading.
		for _, g := range slices.Clone(rd.queue) {
			g.reader, g.again = rd.task.Second, true
			rd.queue = append(rd.queue, g)
		}
	}
	rd.extras = rd.afford()
}

// run reads every group, or records why not. Its only error is the context's.
func (rd *reading[A]) run(ctx context.Context) error {
	parallel := rd.job.Settings.Model.Parallel
	ended := make(chan Outcome[A], parallel)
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

	rd.account()
	return ctx.Err()
}

// startNext waits for room in the budget, and reports whether a call began.
func (rd *reading[A]) startNext(ctx context.Context, ended chan<- Outcome[A]) bool {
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
		o := Outcome[A]{group: g, HadTools: request.Toolbox != nil}
		o.Err = call.Finish(ctx, rd.task.into(&o.Answer))
		o.Stats = call.Stats()
		ended <- o
	}()
	return true
}

// cheapen puts a group back in smaller parts, so that what room is left goes to it
// and not to a less risky file. It reports false when that cannot help.
func (rd *reading[A]) cheapen(g group) bool {
	smaller := g.halves()
	if smaller == nil && !rd.spent {
		smaller = g.parts()
		rd.spent = smaller == nil
	}
	rd.requeue(smaller)
	return smaller != nil
}

func (rd *reading[A]) settle(o Outcome[A]) {
	tooLong, isTooLong := errors.AsType[*model.TooLongError](o.Err)
	switch {
	case o.Err == nil:
		if rd.done = append(rd.done, o); o.Stats.ToolsRefused {
			rd.report.Note("the model or its server refused tools, so it read the change without them")
		}
		rd.escalate(o)
	case isTooLong && tooLong.Excess != model.AnswerCut && rd.shed(o.group):
	case isTooLong && tooLong.Excess == model.AnswerCut && o.group.cutShort < mostCutShort && len(o.group.pieces) > 1:
		o.group.cutShort++
		rd.requeue(o.group.halves())
	case isTooLong && tooLong.Excess != model.AnswerCut && o.group.reader == nil && rd.shrink(o.group, tooLong.Window):
	case budget.Oversize(o.Err) && (rd.shed(o.group) || rd.cheapen(o.group)):
	case rd.escalate(o):
	default:
		rd.giveUp(o.group, o.Err)
	}
}

// shrink repacks a group that did not fit, and all that wait, for a smaller window.
// It reports false when no smaller prompt is possible.
func (rd *reading[A]) shrink(g group, window int64) bool {
	if g.window == rd.layout.window {
		if window <= 0 || window >= g.window {
			request, _ := rd.layout.request(g, surroundings{})
			window = min(rd.job.Model.Quote(request).EstimatedTokens+request.MaxOutputTokens, g.window) * 2 / 3
		}
		smaller := newLayout(rd.job, rd.layout.frame, rd.layout.guides, window)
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

func (rd *reading[A]) requeue(groups []group) { rd.queue = slices.Insert(rd.queue, 0, groups...) }

func (rd *reading[A]) giveUp(g group, err error) {
	reason, failure := "the model gave no usable answer", err.Error()
	if refusal, refused := errors.AsType[*budget.Refusal](err); refused {
		reason = refusal.Reason
	} else if errors.Is(err, budget.ErrCeiling) {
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

// escalate has another model read a group, if the task wants that after such an outcome,
// and reports whether it will.
func (rd *reading[A]) escalate(o Outcome[A]) bool {
	if rd.task.Escalate == nil || o.group.reader != nil || errors.Is(o.Err, budget.ErrCeiling) {
		return false
	}
	if o.group.reader, o.group.again = rd.task.Escalate(o), o.Err == nil; o.group.reader != nil {
		rd.queue = append(rd.queue, o.group)
	}
	return o.group.reader != nil
}

func (rd *reading[A]) readerOf(g group) *model.Client { return cmp.Or(g.reader, rd.job.Model) }

// account calls a file reviewed only if a call read it, and none of its parts failed.
func (rd *reading[A]) account() {
	answered := map[*diff.File]bool{}
	for _, o := range rd.done {
		for _, file := range o.group.files() {
			answered[file] = true
		}
	}
	for _, file := range rd.files {
		status, reason := report.Unread, rd.unread[file]
		if reason == "" && answered[file] {
			status, reason = report.Reviewed, rd.words.read
		}
		rd.cover([]*diff.File{file}, status, reason)
	}
}

// parts come in order of risk, whichever call ended first.
func (rd *reading[A]) parts() (parts []Part[A]) {
	slices.SortStableFunc(rd.done, func(a, b Outcome[A]) int {
		return rd.rank[a.group.pieces[0].file] - rd.rank[b.group.pieces[0].file]
	})
	for _, o := range rd.done {
		parts = append(parts, Part[A]{o.Answer, o.group.files()})
	}
	return parts
}
