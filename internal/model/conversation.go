package model

import (
	"context"
	"errors"
	"slices"
	"time"

	"assay/internal/budget"
)

// conversation is a call's work with one model. The call's room always covers the last
// turn, which has no tools; a turn with tools takes spare room besides. So whatever
// runs out, an answer can still be asked for, and nobody waits while holding room.
type conversation struct {
	call  *Call
	route *route
	// tools is emptied once the model must answer.
	tools []Tool
	// deadline is zero when time is not bounded.
	deadline time.Time
	window   int64

	turns   []Turn
	lookups []lookup
	// ran holds the identity of each call that was run.
	ran map[string]bool
	// note says why the last answer could not be used.
	note  string
	stats Stats
}

func (call *Call) converse(r *route) *conversation {
	req := call.req
	cv := &conversation{call: call, route: r, window: req.Window, ran: map[string]bool{}}
	if req.Toolbox != nil && req.MaxTurns > 1 {
		cv.tools = req.Toolbox.Tools()
	}
	if req.MaxTime > 0 {
		cv.deadline = time.Now().Add(req.MaxTime)
	}
	return cv
}

// next gives the request to send, with its worst case reserved.
func (cv *conversation) next(ctx context.Context) (Request, error) {
	call := cv.call
	err := call.reserve(ctx, cv.route, cv.last(cv.lookups))
	for errors.Is(err, budget.ErrCeiling) && cv.shed() {
		err = call.reserve(ctx, cv.route, cv.last(cv.lookups))
	}
	if err != nil || len(cv.tools) == 0 {
		return cv.last(cv.lookups), err
	}

	req := call.req
	req.tools, req.turns = cv.tools, cv.turns
	if cv.route.refusesTools.Load() {
		cv.tools, cv.stats.ToolsRefused = nil, true
		return cv.last(cv.lookups), nil
	}
	inTime := cv.deadline.IsZero() || time.Now().Before(cv.deadline)
	if inTime && len(cv.turns)+1 < req.MaxTurns && cv.fits(req) && cv.secure(cv.lookups) {
		if call.spare = call.client.opts.Budget.ReserveSpare(worstCase(req), cv.route.Price); call.spare != nil {
			return req, nil
		}
	}
	cv.cutShort()
	return cv.last(cv.lookups), nil
}

// last is the turn without tools. It is a new request that quotes the lookups, because
// Ollama ignores tool_choice, and Anthropic refuses earlier thinking once the tools
// have changed. The note joins the prompt, because Ollama drops earlier messages.
func (cv *conversation) last(lookups []lookup) Request {
	req := cv.call.req
	req.Prompt += recap(lookups) + cv.note
	return req
}

// secure makes room for a last turn with these lookups, and with a note.
func (cv *conversation) secure(lookups []lookup) bool {
	worst := worstCase(cv.last(lookups))
	worst.Input += mostNoteBytes
	worst.CacheWrite = worst.Input
	return cv.call.room.Grow(worst)
}

func (cv *conversation) fits(req Request) bool {
	return cv.window <= 0 || windowTokens(req) <= cv.window
}

func (cv *conversation) cutShort() { cv.tools, cv.stats.Capped = nil, true }

// takeIn runs a reply's calls, and keeps as much of each result as the last turn has
// room for.
func (cv *conversation) takeIn(ctx context.Context, resp Response) {
	found := cv.run(ctx, resp.Calls)
	for limit := mostResultBytes; limit >= leastResultBytes; limit /= 2 {
		found = clipped(found, limit)
		if all := slices.Concat(cv.lookups, found); cv.fits(cv.last(all)) && cv.secure(all) {
			cv.lookups, cv.turns = all, append(cv.turns, newTurn(resp, found, cv.call.req.MaxOutputTokens))
			return
		}
	}
	cv.cutShort()
}

// shed shortens the results, and in the end drops them. It reports false when there are none.
func (cv *conversation) shed() bool {
	if len(cv.lookups) == 0 {
		return false
	}
	limit := 0
	for _, l := range cv.lookups {
		limit = max(limit, len(l.result)/4)
	}
	if limit < leastResultBytes {
		cv.lookups = nil
	} else {
		cv.lookups = clipped(cv.lookups, limit)
	}
	cv.cutShort()
	return true
}

// retreat reports whether a failure may be the fault of the tools or their results, and
// if so leaves less of them for the next attempt.
func (cv *conversation) retreat(sent Request, f *Failure) bool {
	switch {
	case f.TooLong != nil:
		return f.TooLong.Excess != AnswerCut && cv.narrow(sent, f.TooLong.Window)
	case len(sent.tools) == 0:
		return false
	case len(sent.turns) > 0 && (f.Kind == Rejected || f.Kind == Permanent):
		cv.cutShort()
	case f.NoTools || f.Kind == Rejected && f.Free:
		cv.tools, cv.stats.ToolsRefused = nil, true
	default:
		return false
	}
	return true
}

// narrow fits the last turn to a window that proved too small. A first turn is left to
// the caller, who can split it.
func (cv *conversation) narrow(sent Request, window int64) bool {
	if len(cv.lookups) == 0 && len(sent.turns) == 0 {
		return false
	}
	cv.cutShort()
	if len(sent.turns) == 0 {
		cv.shed()
	}
	if window > 0 {
		cv.window = window
	}
	for len(cv.lookups) > 0 && !cv.fits(cv.last(cv.lookups)) {
		cv.shed()
	}
	return true
}
