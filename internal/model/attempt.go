package model

import (
	"context"
	"errors"
	"strings"

	"assay/internal/budget"
)

// attempt sends req once, in the room that is already reserved, and pays for it. Without
// a failure, either accept took the answer or the response wants tools. With an error,
// the ledger had no room and nothing was sent.
func (cv *conversation) attempt(ctx context.Context, req Request, accept func(string) error) (Response, *Failure, error) {
	defer cv.call.releaseSpare()
	settle, err := cv.call.client.hold(ctx, cv.route, req)
	if err != nil {
		return Response{}, nil, err
	}
	resp, charged, f := cv.send(ctx, req)
	if settle(charged); f != nil {
		return resp, f, nil
	}

	// Some servers give the reason "stop" for a reply that calls tools.
	if len(req.tools) > 0 && len(resp.Calls) > 0 && (resp.Stop == Finished || resp.Stop == WantsTools) {
		resp.Stop = WantsTools
		return resp, nil, nil
	}
	return resp, judge(resp, accept), nil
}

// send is the only way to a provider. It charges the run's budget, and says how much.
func (cv *conversation) send(ctx context.Context, req Request) (Response, budget.Tokens, *Failure) {
	call, r := cv.call, cv.route
	ctx, cancel := context.WithTimeout(ctx, call.client.opts.Timeout)
	defer cancel()
	resp, err := r.Provider.Complete(ctx, req)
	if err != nil {
		f, ok := errors.AsType[*Failure](err)
		if !ok {
			f = &Failure{Message: "the call failed: see the log", Detail: err.Error()}
		}
		if f.Free {
			return resp, budget.Tokens{}, f
		}
		return resp, call.settle(r, worstCase(req), worstCase(req), false), f
	}
	r.answered()
	cv.stats.Turns++

	if !resp.Used.Plausible() {
		return resp, call.settle(r, worstCase(req), worstCase(req), true), nil
	}
	if window, cut := wasCut(req, resp); cut {
		return resp, call.settle(r, resp.Used, resp.Used, true), tooLong(PromptCut, window)
	}
	return resp, call.settle(r, resp.Used, believed(req, resp), true), nil
}

// settle charges a turn with tools to its spare room, and any other to the call's own. It gives the charge.
func (call *Call) settle(r *route, reported, charged budget.Tokens, answered bool) budget.Tokens {
	if call.spare != nil {
		call.spare.Settle(charged)
	} else {
		call.room.Settle(charged)
		call.room = nil
	}
	call.client.record(r, reported, answered)
	return charged
}

// judge offers an answer to accept if the model finished it.
func judge(resp Response, accept func(string) error) *Failure {
	answer, err := withoutThinking(resp.Text)
	empty := err == nil && strings.TrimSpace(answer) == ""
	switch {
	case resp.Stop == Declined:
		return &Failure{Message: "the model or its content filter declined to answer: try another ASSAY_MODEL"}
	case resp.Stop == WindowFull:
		return tooLong(Overflow, 0)
	case len(resp.Calls) > 0 && resp.Stop != Interrupted:
		return &Failure{
			Kind:    unusable,
			Message: "the model called a tool when it had to answer: try a more capable ASSAY_MODEL",
			Detail:  "it called a tool, and no more tools can be called",
		}
	case resp.Stop == Interrupted || resp.Stop == WantsTools:
		return &Failure{Kind: Transient, Message: "the model stopped before its answer was complete: try again, or try another ASSAY_MODEL"}
	case empty:
		return &Failure{
			Kind:    unusable,
			Message: "the model gave no answer, or only its thinking: raise ASSAY_MAX_OUTPUT_TOKENS or try another ASSAY_MODEL",
			Detail:  "no answer followed the thinking, so think more briefly",
		}
	case resp.Stop == OutputLimit:
		return tooLong(AnswerCut, 0)
	case err == nil:
		err = accept(answer)
	}
	if err != nil {
		return &Failure{Kind: unusable, Message: "the model's answer was unusable: try a more capable ASSAY_MODEL", Detail: err.Error()}
	}
	return nil
}

func tooLong(excess Excess, window int64) *Failure {
	err := &TooLongError{Excess: excess, Window: window}
	return &Failure{Message: err.Error(), TooLong: err}
}
